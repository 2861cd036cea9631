import { FILLERS, GENERIC_NOUNS, IDENTIFIERS, LIGHT_WORDS, QUALIFIERS } from './lexicon.js';
import { keyOf, pairEndingAt, wordsOf, type Word } from '../../../agent/text/terms.js';

/** By spelling, since stems would confuse "person" with "personal" and "likely" with "like". */
function inflected(list: string[], endings = ['ed']): Set<string> {
  return new Set(
    list.flatMap((word) => [word, `${word}s`, ...endings.map((end) => word.replace(/e?$/, end))]),
  );
}

const fillers = inflected(FILLERS);
const lightWords = inflected(LIGHT_WORDS, ['ed', 'ing']);
const identifiers = inflected(IDENTIFIERS);
const generics = inflected(GENERIC_NOUNS);
const qualifiers = new Set(QUALIFIERS.map((word) => keyOf(wordsOf(word)).replaceAll(' ', '')));

/** "Will" and "May" are fillers only when they are not written as names. */
export function isFiller(word: Word): boolean {
  return fillers.has(word.spelling) && !word.isCapitalised && !word.isOwner;
}

export function isLight(word: Word): boolean {
  return lightWords.has(word.spelling);
}

export function isGeneric(word: Word): boolean {
  return generics.has(word.spelling);
}

export function isIdentifier(word: Word): boolean {
  return identifiers.has(word.spelling);
}

/** The terms among these words that say whose a fact is, or that it is past. */
export function qualifiersIn(words: Word[]): string[] {
  const terms = words.flatMap((word, index) => [word.term, pairEndingAt(words, index) ?? '']);
  return terms.filter((term) => qualifiers.has(term));
}
