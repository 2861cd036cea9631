import { normalise } from '../../../agent/text/words.js';
import { probabilityOf } from '../language/classifiers.js';
import { STANDING_KINDS, standingKindOf, type StandingKind } from '../language/standing.js';
import { isFirstPerson } from '../language/statement.js';
import { nameKey, type IndexedRecord } from './indexed-record.js';
import { speakerKey } from './terms.js';
import { byScore, TopHits } from './top-hits.js';
import type { Entry, Hit } from './types.js';

/** People chat about food and health all the time, so a turn must be a clearer case than a fact. */
const MIN_PROBABILITY = { fact: 0.4, turn: 0.6 };
/** Added to the classifier's probability. */
const CUE_WORTH = 0.4;
/** A long text that touches on such a matter is seldom a statement of it. */
const MAX_TOKENS = 150;
const MAX_OF_A_KIND = 100;
const ASSISTANT = speakerKey(nameKey('assistant'));
/** Of two that are as likely, the shorter leaves room for more. */
const COST_PER_TOKEN = 0.005;

/** For each better one of its kind, so that fifty diets leave room for one illness. */
const COST_PER_RIVAL = 0.015;

export interface Standing {
  kind: StandingKind | 'declared';
  byWords: number;
  byMeaning: number;
}

/** The records that may be standing facts, by slot. */
export class StandingFacts {
  constructor(readonly bySlot = new Map<number, Standing>()) {}

  readWords({ text, attribute, isStanding }: Entry, record: IndexedRecord): void {
    if (isStanding) return this.keep(record, 'declared', 0, 0);
    if (!mayBeStanding(record)) return;
    const said = normalise(attribute ? `${text}. ${attribute.replaceAll('_', ' ')}` : text);
    const kind = standingKindOf(said);
    const isOwn = !record.conversation || kind === 'instruction' || isFirstPerson(said);
    if (kind && isOwn) this.keep(record, kind, CUE_WORTH, 0);
  }

  readVector(record: IndexedRecord, vector: ArrayLike<number>, model: string | undefined): void {
    const known = this.bySlot.get(record.slot);
    if (!known && !mayBeStanding(record)) return;
    const chances = STANDING_KINDS.map((kind) => probabilityOf(kind, vector, model) ?? 0);
    const byMeaning = Math.max(...chances);
    if (known) known.byMeaning = byMeaning;
    else if (byMeaning >= MIN_PROBABILITY[record.conversation ? 'turn' : 'fact']) {
      const kind = STANDING_KINDS[chances.indexOf(byMeaning)]!;
      this.keep(record, kind, 0, byMeaning);
    }
  }

  /** The declared ones, and then the likeliest. */
  best(bonusOf: (slot: number) => number): Hit[] {
    const tops = new Map(
      ['declared', ...STANDING_KINDS].map((kind) => [kind, new TopHits(MAX_OF_A_KIND)]),
    );
    this.bySlot.forEach(({ kind, byWords, byMeaning }, slot) => {
      tops.get(kind)!.offer(slot, byWords + byMeaning + bonusOf(slot));
    });
    const [declared = [], ...kinds] = [...tops.values()].map((top) => top.sorted());
    const others = kinds.flatMap((hits) =>
      hits.map(({ slot, score }, rank) => ({ slot, score: score - COST_PER_RIVAL * rank })),
    );
    return [...declared, ...others.sort(byScore)];
  }

  private keep(
    record: IndexedRecord,
    kind: Standing['kind'],
    worth: number,
    byMeaning: number,
  ): void {
    const byWords = worth - COST_PER_TOKEN * record.tokens;
    this.bySlot.set(record.slot, { kind, byWords, byMeaning });
  }
}

function mayBeStanding({ tokens, speaker }: IndexedRecord): boolean {
  return tokens <= MAX_TOKENS && speaker?.text !== ASSISTANT;
}
