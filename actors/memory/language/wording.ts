// Compares two wordings of a fact, and finds a value in a text.
import { stemmer } from 'stemmer';
import { getOrCreate } from '../../../agent/get-or-create.js';
import { LETTER, UNSPACED } from '../../../agent/text/words.js';
import { countCues, QUALIFIERS } from './cues.js';
import type { Fact } from './statement.js';

/** Stands for a value that was taken out of a text. */
export const GAP = '…';
const GAP_IN_LIST = /…(?:[,、和]| and| or)|(?:[,、和] ?|and |or )…/g;

/** "AB+" is not "AB-", nor "C++" "C". */
const SIGNED = String.raw`[A-Za-z]{1,2}(?:[+#]+|(?<=[A-Z])-)(?![A-Za-z\d])`;
/** Korean joins endings to its words, so each syllable counts alone. An emoji can be a value too. */
const WORD = new RegExp(
  String.raw`${SIGNED}|[${UNSPACED}\p{sc=Hangul}\p{So}]|(?:(?!\p{sc=Hangul})${LETTER})+`,
  'gu',
);

export interface Span {
  start: number;
  end: number;
}

function wordsOf(text: string): (Span & { word: string })[] {
  return [...text.matchAll(WORD)].map(({ 0: word, index }) => ({
    word: word.normalize('NFKC').toLowerCase(),
    start: index,
    end: index + word.length,
  }));
}

/** A model asked to copy "в Москву" still writes "Москва". */
function stemOf({ word }: { word: string }): string {
  return stemmer(word).replace(/(?<=\p{sc=Cyrillic}{3})[аеиоуыьюяй]{1,2}$/u, '');
}

/** Returns where a text has a phrase, in any letter case or inflection, but not inside a word. */
export function finderIn(text: string): (phrase: string) => Span[] {
  const words = wordsOf(text);
  const stems = words.map(stemOf);
  const places = new Map<string, number[]>();
  stems.forEach((stem, index) => getOrCreate(places, stem, () => []).push(index));
  return (phrase) => {
    const wanted = wordsOf(phrase).map(stemOf);
    return (places.get(wanted[0] ?? '') ?? [])
      .filter((index) => wanted.every((stem, at) => stems[index + at] === stem))
      .map((index) => ({
        start: words[index]?.start ?? 0,
        end: words[index + wanted.length - 1]?.end ?? 0,
      }));
  };
}

export function holds(text: string, phrase: string): boolean {
  return finderIn(text)(phrase).length > 0;
}

/** Puts a gap for each mention of the values, except within a mention of what is to be `kept`. */
export function without(text: string, values: readonly string[], kept = ''): string {
  const find = finderIn(text);
  const safe = find(kept);
  const spans = values
    .flatMap(find)
    .filter((span) => !safe.some(({ start, end }) => span.start < end && start < span.end))
    .sort((left, right) => left.start - right.start);
  let [result, from] = ['', 0];
  for (const { start, end } of spans) {
    if (start >= from) result += text.slice(from, start) + GAP;
    from = Math.max(from, end);
  }
  return result + text.slice(from);
}

/** The words by which what the user said may differ from a sentence about them. */
const FRAME = new Set(
  wordsOf(
    'i m ve my mine me we our the a an user s it am is are has have do does of in on at to for ' +
      'as and or their named called also too now still just really actually currently please ' +
      'remember that oh well 我们用户戶的是在有为叫也',
  ).map(({ word }) => word),
);

/** The words that carry a text's meaning, in order. "Lives" is "live", but "lived" is not. */
export function contentWordsOf(text: string): string[] {
  return wordsOf(text.replace(/n['’]t\b/gi, ' not'))
    .filter(({ word }) => !FRAME.has(word))
    .map(({ word }) => (word.endsWith('ed') ? word : stemmer(word)));
}

/** The words that carry meaning in `text`, and that `known` lacks. */
export function wordsBeyond(text: string, known: string): string[] {
  const words = new Set(contentWordsOf(known));
  return contentWordsOf(text).filter((word) => !words.has(word));
}

/** Whether `sentence` has all of `said` in order, and no other words but those of the fact. */
export function saysTheSame(sentence: string, said: string, fact: Fact): boolean {
  // A value can leave a list unnoticed, but not "I prefer … to coffee".
  if (said.replace(GAP_IN_LIST, '').includes(GAP)) return false;
  const [own, spoken] = [contentWordsOf(sentence), contentWordsOf(said)];
  const labels = new Set(contentWordsOf(`${fact.entity} ${fact.attribute}`));
  let matched = 0;
  for (const word of own) {
    if (word === spoken[matched]) matched++;
    else if (!labels.has(word)) return false;
  }
  return matched === spoken.length && haveSameCues(sentence, said);
}

/** What a text that only names its attribute and value says already. */
const PLAIN_VERBS = contentWordsOf('live work take use own');

/** Whether a new text for the same value tells nothing new. In doubt it does, so none is lost. */
export function restates(text: string, old: Fact & { text: string }): boolean {
  const fields = contentWordsOf(`${old.entity} ${old.attribute} ${old.value}`);
  const oldWords = contentWordsOf(old.text);
  const named = new Set(fields);
  const isBare = oldWords.every((word) => named.has(word));
  const known = new Set([...fields, ...oldWords, ...(isBare ? PLAIN_VERBS : [])]);
  return contentWordsOf(text).every((word) => known.has(word)) && haveSameCues(text, old.text);
}

function haveSameCues(left: string, right: string): boolean {
  return QUALIFIERS.every((kind) => countCues(left, kind) === countCues(right, kind));
}
