import { stemmer } from 'stemmer';
import { fingerprint } from '../../protocol/codec.js';
import { normalise, splitWords, UNSPACED } from '../../agent/text/words.js';

const CHARACTER = String.raw`[${UNSPACED}\p{sc=Hangul}]`;
const CHARACTERS = new RegExp(CHARACTER, 'gu');
const OVERLAPPING_PAIRS = new RegExp(`(?=(${CHARACTER}{2}))`, 'gu');

/** Fewer than a search leaves out: "not", "before" and "after" tell two rules apart. */
const FUNCTION_WORDS = new Set(
  splitWords(`a an the of in on at to for from by with as and or but that this these those which
  what who whom whose it its is are was were be been has have had do does did there their they i`),
);

export function plainWordsOf(text: string): string[] {
  return splitWords(normalise(text));
}

export function stemsOf(text: string): string[] {
  return plainWordsOf(text).map((word) => stemmer(word));
}

/** What a text is about: its words that carry meaning, and its pairs of Chinese characters. */
export function subjectsOf(text: string): string[] {
  const plain = normalise(text);
  const words = splitWords(plain.replace(CHARACTERS, ' '));
  const pairs = [...plain.matchAll(OVERLAPPING_PAIRS)].map(([, pair = '']) => pair);
  return [...new Set([...words.filter((word) => !FUNCTION_WORDS.has(word)), ...pairs])];
}

export function topicsOf(text: string): Set<string> {
  return new Set(subjectsOf(text).map((subject) => stemmer(subject)));
}

export function countShared(left: Set<string>, right: Set<string>): number {
  let shared = 0;
  for (const topic of left) if (right.has(topic)) shared++;
  return shared;
}

/**
 * The same for questions that differ only in case, accents, spacing or punctuation.
 * Rules store it in place of the question, so it must not follow a change to `splitWords`.
 */
export function hashOfQuestion(question: string): string {
  const unaccented = question.normalize('NFKD').replace(/[\u0300-\u036f]/g, '');
  const words = unaccented
    .toLowerCase()
    .replace(/\p{sc=Han}/gu, ' $& ')
    .match(/[\p{L}\p{M}\p{N}]+/gu);
  return fingerprint(words?.join(' ') ?? '');
}
