// Chooses the records for a prompt, in the order in which they should be given room.
import type { Catalog } from './catalog.js';
import { fuse, NEIGHBOUR_DISTANCES, type WordSearch } from './fusion.js';
import { has, type IndexedRecord } from './indexed-record.js';
import { TopHits } from './top-hits.js';
import type { Hit } from './types.js';

/** About as many records as a prompt can hold. */
export const SELECTION_DEPTH = 200;
const MAX_RANKED = 600;
/** These go ahead of the standing facts, for a user who allows only a few records. */
const LEADING_HITS = 2;
/** The most of the room that standing facts take. Turns are less surely standing than facts are. */
const STANDING_SHARE = { all: 0.35, turns: 0.08 };
/** Of many standing facts, those that the search also found are kept first. */
const RELEVANCE_BONUS = 1;
/** A turn is understood with those around it, which get this much of its score. */
const NEIGHBOUR_SHARE = 0.3;
/** A long record must score higher than a short one, since it takes the room of several. */
const LENGTH = { power: 0.3, freeTokens: 20 };
/** A record is cut to this if the whole memory does not fit. */
export const MAX_RECORD_TOKENS = 600;
/** Sizes here are estimates, so a little more is chosen than will fit. */
const SURPLUS = 1.05;
const MAX_PASSED_OVER = 2000;

interface Reading {
  byWords: WordSearch;
  vector: ArrayLike<number> | undefined;
}

export interface SelectionOptions {
  /** The ways to read the message. Their results take turns. Small talk has none. */
  readings: Reading[];
  /** The probe's records, which go first. */
  answers: Hit[];
  maxTokens: number;
  requiresEvidence: boolean;
}

export interface Selected extends Hit {
  isStanding: boolean;
}

/** Best first, with scores up to 1. */
function rankForPrompt(catalog: Catalog, { byWords, vector }: Reading): Hit[] {
  const scores = fuse(catalog, byWords, vector);
  const best = new TopHits(SELECTION_DEPTH);
  scores.forEach((score, slot) => best.offer(slot, score));
  const helped = new Set<number>();
  for (const { slot, score } of best.sorted()) {
    for (const distance of NEIGHBOUR_DISTANCES) {
      const other = catalog.neighbour(catalog.records[slot]!, distance)?.slot;
      if (other === undefined || helped.has(other)) continue;
      helped.add(other);
      scores.set(other, (scores.get(other) ?? 0) + NEIGHBOUR_SHARE * score);
    }
  }
  const weighed = new TopHits(MAX_RANKED);
  scores.forEach((score, slot) => {
    const tokens = Math.max(sizeOf(catalog.records[slot]!), LENGTH.freeTokens);
    weighed.offer(slot, score / tokens ** LENGTH.power);
  });
  const hits = weighed.sorted();
  return hits.map(({ slot, score }) => ({ slot, score: score / (hits[0]!.score || 1) }));
}

function interleave(lists: Hit[][]): Hit[] {
  const hits: Hit[] = [];
  for (let rank = 0; lists.some((list) => rank < list.length); rank++) {
    for (const list of lists) if (rank < list.length) hits.push(list[rank]!);
  }
  return hits;
}

function sizeOf({ tokens }: IndexedRecord): number {
  return Math.min(tokens, MAX_RECORD_TOKENS);
}

function standingFacts(
  catalog: Catalog,
  found: Map<number, number>,
  maxTokens: number,
  accepts: (record: IndexedRecord) => boolean,
): Hit[] {
  const room = { all: STANDING_SHARE.all * maxTokens, turns: STANDING_SHARE.turns * maxTokens };
  const best = catalog.standing.best((slot) => RELEVANCE_BONUS * (found.get(slot) ?? 0));
  return catalog.recordsAt(best).flatMap((record) => {
    const size = sizeOf(record);
    const fits = size <= room.all && (!record.conversation || size <= room.turns);
    if (!fits || !accepts(record)) return [];
    room.all -= size;
    if (record.conversation) room.turns -= size;
    return { slot: record.slot, score: found.get(record.slot) ?? 0 };
  });
}

/** The probe's answers, the standing facts, the best of the search, and the newest if room is left. */
export function select(catalog: Catalog, options: SelectionOptions): Selected[] {
  const { readings, answers, maxTokens, requiresEvidence } = options;
  const accepts = (record: IndexedRecord): boolean =>
    !requiresEvidence || has(record, 'hasEvidence');
  const hits = interleave(readings.map((reading) => rankForPrompt(catalog, reading)));
  const found = new Map(hits.toReversed().map(({ slot, score }) => [slot, score]));
  const standing = standingFacts(catalog, found, maxTokens, accepts);
  const standingSlots = new Set(standing.map(({ slot }) => slot));

  const chosen = new Map<number, Selected>();
  let room = SURPLUS * maxTokens;
  function take({ slot, score }: Hit): void {
    const record = catalog.records[slot];
    if (!record || room <= 0 || chosen.has(slot) || !accepts(record)) return;
    chosen.set(slot, { slot, score, isStanding: standingSlots.has(slot) });
    room -= sizeOf(record) + 0.5;
  }
  for (const list of [answers, hits.slice(0, LEADING_HITS), standing, hits]) list.forEach(take);
  let left = readings.length > 0 ? MAX_PASSED_OVER : 0;
  for (const { slot } of catalog.newestFirst()) {
    if (room <= 0 || left-- === 0) break;
    take({ slot, score: 0 });
  }
  return [...chosen.values()];
}
