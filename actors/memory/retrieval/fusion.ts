// Search in two steps. The first needs no vector, so it can run while the query is being embedded.
import type { Catalog } from './catalog.js';
import type { IndexedRecord } from './indexed-record.js';
import { cleanQuery, readQuery, type Query } from './query.js';
import { factorOf, rank, rankWithRelatedTerms } from './rank.js';
import type { Hit } from './types.js';

/**
 * Added for each standard deviation by which a record is nearer in meaning than the rest. A turn
 * leans on its words and on its neighbours, and a fact has only itself.
 */
const MEANING = { turn: 0.25, neighbour: 0.06, fact: 0.6 };
/** A record far down by its words rises only if it is among the nearest, which are added anyway. */
const KEPT_PER_DEPTH = 1.5;
export const NEIGHBOUR_DISTANCES = [-2, -1, 1, 2];

export interface SearchOptions {
  /** How many records are chosen by their words, and as many by their meaning. */
  depth: number;
  /** The records that may be found by the rare words of the best hits alone. */
  mayBeRelated: (record: IndexedRecord) => boolean;
}

export interface WordSearch {
  query: Query;
  depth: number;
  hits: Hit[];
}

export function searchByWords(catalog: Catalog, text: string, options: SearchOptions): WordSearch {
  const { depth, mayBeRelated } = options;
  const query = readQuery(catalog, cleanQuery(text));
  const ranked = rank(catalog, query, { depth });
  const hits = rankWithRelatedTerms(catalog, query, ranked, { depth, accepts: mayBeRelated });
  return { query, depth, hits: hits.slice(0, KEPT_PER_DEPTH * depth) };
}

/** Each record's score by words and meaning. It leaves out those that were removed meanwhile. */
export function fuse(
  catalog: Catalog,
  { query, depth, hits }: WordSearch,
  vector: ArrayLike<number> | undefined,
): Map<number, number> {
  const scores = new Map<number, number>();
  for (const { slot, score } of hits) if (catalog.records[slot]) scores.set(slot, score);
  const similarity = catalog.vectors.compare(vector, depth);
  if (!similarity?.spread) return scores;

  const lent = new Map<number, number>();
  for (const { slot, score } of similarity.nearest) {
    if (!scores.has(slot)) scores.set(slot, 0);
    for (const distance of NEIGHBOUR_DISTANCES) {
      const other = catalog.neighbour(catalog.records[slot]!, distance)?.slot;
      if (other !== undefined) lent.set(other, (lent.get(other) ?? 0) + MEANING.neighbour * score);
    }
  }
  scores.forEach((score, slot) => {
    const record = catalog.records[slot]!;
    const own = MEANING[record.conversation ? 'turn' : 'fact'] * similarity.of(slot);
    const meaning = (own + (lent.get(slot) ?? 0)) / similarity.spread;
    scores.set(slot, score + meaning * (record.conversation ? factorOf(record, query) : 1));
  });
  return scores;
}
