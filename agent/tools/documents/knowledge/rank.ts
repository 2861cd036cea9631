import { isPair } from '../../../text/language/words.js';
import { termsIn } from './passages.js';
import type { Entry, Passage } from './shelf.js';

// The usual constants of BM25.
const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;
/** One Chinese character of a longer word says much less than two do. */
const CHARACTER_WEIGHT = 0.3;

export interface Match extends Omit<Passage, 'terms'> {
  source: string;
  score: number;
}

interface Candidate extends Omit<Match, 'score'> {
  length: number;
  /** How often it holds each of the query's terms. */
  counts: number[];
}

/** The passages that hold a term of the query, best first by BM25. It reads each entry once. */
export async function rank(query: string, entries: AsyncIterable<Entry>): Promise<Match[]> {
  const wanted = [...new Set(termsIn(query))];
  const candidates: Candidate[] = [];
  let passageCount = 0;
  let totalLength = 0;

  for await (const { source, passages } of entries) {
    for (const { terms, ...passage } of passages) {
      passageCount++;
      totalLength += terms.length;
      const counts = wanted.map((term) => countOf(` ${term} `, terms));
      if (counts.some(Boolean)) {
        candidates.push({ ...passage, source, counts, length: terms.length });
      }
    }
  }

  const weights = wanted.map((term, index) => {
    const holders = candidates.filter(({ counts }) => counts[index]).length;
    const rarity = Math.log(1 + (passageCount - holders + 0.5) / (holders + 0.5));
    const isInPair = wanted.some((pair) => pair !== term && isPair(pair) && pair.includes(term));
    return isInPair ? rarity * CHARACTER_WEIGHT : rarity;
  });
  const matches = candidates.map(({ counts, length, ...match }) => {
    const relativeLength = (length * passageCount) / totalLength;
    const damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * relativeLength);
    const parts = counts.map((count, index) => ((weights[index] ?? 0) * count) / (count + damping));
    return { ...match, score: parts.reduce((sum, part) => sum + part) };
  });
  return matches.sort((left, right) => right.score - left.score);
}

function countOf(term: string, terms: string): number {
  let count = 0;
  for (let at = terms.indexOf(term); at >= 0; at = terms.indexOf(term, at + 1)) count++;
  return count;
}
