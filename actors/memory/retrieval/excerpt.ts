import { termsOf, wordsOf } from '../../../agent/text/terms.js';
import { normalise } from '../../../agent/text/words.js';
import { countTokens, splitByTokens } from '../tokens.js';
import { cleanQuery } from './query.js';

/** An excerpt is this many chunks in a row, so that a match has text on both sides. */
const CHUNKS = 4;
export const ELLIPSIS = '…';

/** The part of a long text that has most of the query's words, the rarer ones counting more. */
export function excerptOf(text: string, query: string, maxTokens: number): string {
  if (countTokens(text) <= maxTokens) return text;
  const wanted = new Set(termsOf(wordsOf(cleanQuery(query))));
  const chunks = splitByTokens(text, Math.ceil(maxTokens / CHUNKS), Infinity);
  const found = chunks.map(
    (chunk) => new Set(termsOf(wordsOf(normalise(chunk))).filter((term) => wanted.has(term))),
  );
  const counts = new Map<string, number>();
  for (const term of found.flatMap((terms) => [...terms])) {
    counts.set(term, (counts.get(term) ?? 0) + 1);
  }
  const scores = found.map((terms) => [...terms].reduce((sum, t) => sum + 1 / counts.get(t)!, 0));
  const best = scores.indexOf(Math.max(...scores));
  const start = Math.max(0, Math.min(best - 1, chunks.length - CHUNKS));
  const [before, after] = [start > 0, start + CHUNKS < chunks.length];
  const part = chunks.slice(start, start + CHUNKS).join('');
  return `${before ? ELLIPSIS : ''}${part.trim()}${after ? ELLIPSIS : ''}`;
}
