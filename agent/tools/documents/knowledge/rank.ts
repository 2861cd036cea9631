import MiniSearch from 'minisearch';
import { isPair } from '../../../text/terms.js';
import { termsIn } from './passages.js';
import type { Entry, Passage } from './store.js';

/** The usual constants of BM25. */
const BM25 = { k: 1.2, b: 0.75, d: 0 };
/** One Chinese character of a longer word says much less than two do. */
const CHARACTER_WEIGHT = 0.3;

export interface Match extends Omit<Passage, 'terms'> {
  source: string;
  score: number;
}

/** The passages that hold a term of the query, best first by BM25. It reads each entry once. */
export async function rank(query: string, entries: AsyncIterable<Entry>): Promise<Match[]> {
  const wanted = new Set(termsIn(query));
  // The index serves one query, so it takes only that query's terms, and each passage's length.
  const index = new MiniSearch({
    fields: ['terms'],
    tokenize: (terms) => terms.split(' '),
    processTerm: (term) => wanted.has(term) && term,
  });
  const found = new Map<number, Omit<Match, 'score'>>();
  for await (const { source, passages } of entries) {
    for (const { terms, ...passage } of passages) {
      const id = index.documentCount;
      index.add({ id, terms });
      if ([...wanted].some((term) => terms.includes(` ${term} `))) {
        found.set(id, { ...passage, source });
      }
    }
  }

  const inPairs = new Set([...wanted].filter(isPair).flatMap((pair) => [...pair]));
  const boostTerm = (term: string): number => (inPairs.has(term) ? CHARACTER_WEIGHT : 1);
  const results = index.search([...wanted].join(' '), { bm25: BM25, boostTerm });
  // MiniSearch multiplies by the number of terms found, so common words would outweigh a rare one.
  const matches = results.map(({ id, score, queryTerms }) => ({
    ...found.get(id as number)!,
    score: score / queryTerms.length,
  }));
  return matches.sort((left, right) => right.score - left.score);
}
