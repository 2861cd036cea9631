import { GROUPS } from './synonyms.js';
import {
  keyOf,
  pairEndingAt,
  stemOf,
  termsOf,
  wordsOf,
  type Word,
} from '../../../agent/text/terms.js';

/** Terms that must all be present. */
export type Phrase = string[];

const MAX_PHRASE_WORDS = 4;
const MIN_ROOT_CHARS = 3;
const MIN_PART_CHARS = 4;
/** What the stemmer leaves on: allergi-c, lead-er, act-or, art-ist. */
const ENDINGS = ['i', 'er', 'or', 'ist', 'ship', 'hood'];

let table: Map<string, Phrase[]> | undefined;

function readGroups(): Map<string, Phrase[]> {
  const phrases = new Map<string, Phrase[]>();
  for (const line of GROUPS.trim().split('\n')) {
    const [same = [], narrower = []] = line.split('>').map((side) => side.split(',').map(wordsOf));
    for (const key of new Set(same.map(keyOf))) {
      const others = [...same, ...narrower].filter((words) => keyOf(words) !== key);
      phrases.set(key, [...(phrases.get(key) ?? []), ...others.map(phraseOf)]);
    }
  }
  return phrases;
}

function phraseOf(words: Word[]): Phrase {
  const pairs = words.flatMap((_, index) => pairEndingAt(words, index) ?? []);
  return pairs.length > 0 ? pairs : termsOf(words);
}

/** "Code name" may be held as "codename", and the other way round. */
function compoundForms(words: Word[], index: number): Phrase[] {
  const [before, word, next] = [words[index - 1], words[index]!, words[index + 1]];
  if (word.isCharacter || word.isCapitalised) return [];
  const { spelling } = word;
  const forms: string[][] = [];
  if (before && word.isJoined) forms.push([before.spelling + spelling]);
  if (next?.isJoined) forms.push([spelling + next.spelling]);
  for (let cut = MIN_PART_CHARS; cut <= spelling.length - MIN_PART_CHARS; cut++) {
    forms.push([spelling.slice(0, cut), spelling.slice(cut)]);
  }
  return forms.map((form) => form.map(stemOf));
}

function derivedForms({ term, spelling, isCharacter, isCapitalised }: Word): Phrase[] {
  if (isCharacter || isCapitalised || term.length < MIN_ROOT_CHARS) return [];
  const forms = ENDINGS.map((end) =>
    term.endsWith(end) ? term.slice(0, -end.length) : term + end,
  );
  // Short words keep their "ment", and lose their "y": pai, payment.
  forms.push(
    stemOf(spelling.replace(/(?:ment)?s?$/, (end) => (end.startsWith('m') ? '' : 'ment'))),
  );
  return forms.filter((form) => form.length >= MIN_ROOT_CHARS).map((form) => [form]);
}

export function isInThesaurus(word: Word): boolean {
  table ??= readGroups();
  return table.has(word.term);
}

/** For each word, the other phrases that can stand for it, or for a phrase that it is part of. */
export function alternativesOf(words: Word[]): Phrase[][] {
  table ??= readGroups();
  const alternatives = words.map((word, index) => [
    ...derivedForms(word),
    ...compoundForms(words, index),
  ]);

  for (let start = 0; start < words.length;) {
    let span = words.slice(start, start + MAX_PHRASE_WORDS);
    while (span.length > 1 && !table.has(keyOf(span))) span = span.slice(0, -1);
    const phrases = table.get(keyOf(span)) ?? [];
    for (const found of alternatives.slice(start, start + span.length)) found.push(...phrases);
    start += span.length;
  }
  return alternatives;
}
