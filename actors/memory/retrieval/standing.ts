import { normalise } from '../../../agent/text/words.js';
import { probabilityOf } from '../language/classifiers.js';
import {
  MAX_STANDING_CHARS,
  STANDING_KINDS,
  standingKindOf,
  type StandingKind,
} from '../language/standing.js';
import { isFirstPerson } from '../language/statement.js';
import type { IndexedRecord } from './indexed-record.js';
import { TopHits } from './top-hits.js';
import type { Entry, Hit } from './types.js';

/** People chat about food and health all the time, so a turn must be a clearer case than a fact. */
const MIN_PROBABILITY = { fact: 0.4, turn: 0.6 };
/** Added to the classifier's probability. A record that was written as standing beats any other. */
const WORTH = { cue: 0.4, declared: 3 };
const MAX_TOKENS = MAX_STANDING_CHARS / 4;
const MAX_OF_A_KIND = 48;
/** Of two that are as likely, the shorter leaves room for more. */
const COST_PER_TOKEN = 0.005;

export interface Standing {
  kind: StandingKind | 'declared';
  byWords: number;
  byMeaning: number;
}

/** The records that may be standing facts, by slot. */
export class StandingFacts {
  constructor(readonly bySlot = new Map<number, Standing>()) {}

  readWords({ slot, text, attribute, speaker, conversation, isStanding }: Entry): void {
    if (isStanding) {
      this.bySlot.set(slot, { kind: 'declared', byWords: WORTH.declared, byMeaning: 0 });
      return;
    }
    if (text.length > MAX_STANDING_CHARS || speaker?.toLowerCase() === 'assistant') return;
    const said = normalise(attribute ? `${text}. ${attribute.replaceAll('_', ' ')}` : text);
    const kind = standingKindOf(said);
    const isOwn = !conversation || kind === 'instruction' || isFirstPerson(said);
    if (kind && isOwn) this.bySlot.set(slot, { kind, byWords: WORTH.cue, byMeaning: 0 });
  }

  readVector(record: IndexedRecord, vector: ArrayLike<number>, model: string | undefined): void {
    const known = this.bySlot.get(record.slot);
    if (!known && (record.tokens > MAX_TOKENS || record.speaker?.text === '~assist')) return;
    const chances = STANDING_KINDS.map((kind) => probabilityOf(kind, vector, model) ?? 0);
    const byMeaning = Math.max(...chances);
    if (known) known.byMeaning = byMeaning;
    else if (byMeaning >= MIN_PROBABILITY[record.conversation ? 'turn' : 'fact']) {
      const kind = STANDING_KINDS[chances.indexOf(byMeaning)]!;
      this.bySlot.set(record.slot, { kind, byWords: 0, byMeaning });
    }
  }

  /** The declared ones, and then each kind in turn, so that fifty diets leave room for one illness. */
  best(records: (IndexedRecord | undefined)[], bonusOf: (slot: number) => number): Hit[] {
    const tops = new Map(
      ['declared', ...STANDING_KINDS].map((kind) => [kind, new TopHits(MAX_OF_A_KIND)]),
    );
    this.bySlot.forEach(({ kind, byWords, byMeaning }, slot) => {
      const cost = COST_PER_TOKEN * records[slot]!.tokens;
      tops.get(kind)!.offer(slot, byWords + byMeaning + bonusOf(slot) - cost);
    });
    const [declared = [], ...kinds] = [...tops.values()].map((top) => top.sorted());
    const rounds = Array.from({ length: MAX_OF_A_KIND }, (_, rank) =>
      kinds.flatMap((hits) => hits[rank] ?? []),
    );
    return [...declared, ...rounds.flat()];
  }
}
