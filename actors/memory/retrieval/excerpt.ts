import { termsOf, wordsOf } from '../../../agent/text/terms.js';
import { normalise } from '../../../agent/text/words.js';
import { countTokens, splitByTokens } from '../tokens.js';
import { cleanQuery } from './query.js';

/** An excerpt is this many chunks in a row, so that a match has text on both sides. */
const CHUNKS = 4;
const ELLIPSIS = '…';

/** The part of a long text that best matches a query. Each later query only breaks ties. */
export function excerptOf(text: string, queries: string[], maxTokens: number): string {
  if (countTokens(text) <= maxTokens) return text;
  const chunks = splitByTokens(text, Math.ceil(maxTokens / CHUNKS), Infinity);
  const terms = chunks.map((chunk) => new Set(termsOf(wordsOf(normalise(chunk)))));
  let best = chunks.map((_, place) => place);
  for (const query of queries) {
    const scores = scoresOf(terms, query);
    const top = Math.max(...best.map((place) => scores[place]!));
    best = best.filter((place) => scores[place] === top);
  }
  const start = Math.max(0, Math.min(best[0]! - 1, chunks.length - CHUNKS));
  const [before, after] = [start > 0, start + CHUNKS < chunks.length];
  const part = chunks.slice(start, start + CHUNKS).join('');
  return `${before ? ELLIPSIS : ''}${part.trim()}${after ? ELLIPSIS : ''}`;
}

/** How many of the query's words each chunk has, the rarer ones counting more. */
function scoresOf(chunks: Set<string>[], query: string): number[] {
  const scores = chunks.map(() => 0);
  for (const term of new Set(termsOf(wordsOf(cleanQuery(query))))) {
    const places = [...chunks.keys()].filter((place) => chunks[place]!.has(term));
    for (const place of places) scores[place]! += 1 / places.length;
  }
  return scores;
}
