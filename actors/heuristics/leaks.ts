import { stemmer } from 'stemmer';
import { normalise } from '../../agent/text/words.js';
import { plainWordsOf } from './terms.js';

const POWERS = new Map([
  ['thousand', 3],
  ['million', 6],
  ['billion', 9],
  ['trillion', 12],
]);

const UNITS = `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
  fifteen sixteen seventeen eighteen nineteen`.split(/\s+/);
const TENS = 'twenty thirty forty fifty sixty seventy eighty ninety'.split(' ');
const BELOW_HUNDRED = new Map([
  ...UNITS.map((word, value) => [word, value] as const),
  ...TENS.flatMap((tens, index) =>
    UNITS.slice(0, 10).map(
      (unit, value) => [value ? `${tens} ${unit}` : tens, 20 + index * 10 + value] as const,
    ),
  ),
]);
const MULTIPLIERS = [...[...POWERS].reverse(), ['hundred', 2] as const];
const IRREGULAR_ORDINALS = new Map(
  Object.entries({
    first: 'one',
    second: 'two',
    third: 'three',
    fifth: 'five',
    eighth: 'eight',
    ninth: 'nine',
    twelfth: 'twelve',
  }),
);
const LIST_SEPARATOR = /[;、\n]|,(?!\d{3}\b)|(?<!\d),|\s(?:and|&)\s/;
const ARTICLES = ['the', 'a', 'an'];

const DIGITS = /(?:\d+(?:\.\d+)?|(?<![\p{L}\d])\.\d+)(?:e[+-]?\d{1,3})?/gu;
const THOUSANDS_SEPARATOR = /(?<=\d)[,_' ](?=\d{3}(?!\d))/g;
const DECIMAL_COMMA = /(?<=\d),(?=\d)/g;
const SCALED = /(?<![\d.])(\d+(?:\.\d+)?) ?(thousand|million|billion|trillion|万|亿)/g;
const MAX_WORDS_IN_A_NUMBER = 8;

const HAN_DIGITS = '零一二三四五六七八九';
const HAN_POWERS = new Map(Object.entries({ 十: 1, 百: 2, 千: 3, 万: 4, 亿: 8 }));
const HAN_NUMBER = /[零〇一二两三四五六七八九十百千万亿]{1,40}/g;

/**
 * Returns a test of whether a text gives one of the answers away: whole, as one item of a list, or
 * as a number in any form. Only whole words count, so "no" is not in "know", nor "3" in "2023".
 * In doubt it says yes, since a lost rule costs little.
 */
export function leakTest(answers: string[]): (text: string) => boolean {
  const parts = answers.flatMap((answer) => [answer, ...fold(answer).split(LIST_SEPARATOR)]);
  const phrases = parts.map(withoutArticle).filter((words) => words.length > 0);
  const spellings = new Set(phrases.flatMap((words) => [words, stems(words)].map(joined)));
  const symbols = parts
    .filter((part) => part.trim() !== '' && plainWordsOf(part).length === 0)
    .map((part) => fold(part).trim());
  const numbers = new Set(answers.flatMap(numbersIn));

  return (text) => {
    const words = plainWordsOf(text);
    return (
      hasRunIn(spellings, words) ||
      hasRunIn(spellings, stems(words)) ||
      symbols.some((symbol) => fold(text).includes(symbol)) ||
      numbersIn(text).some((number) => numbers.has(number))
    );
  };
}

function fold(text: string): string {
  return normalise(text).toLowerCase();
}

function withoutArticle(text: string): string[] {
  const words = plainWordsOf(text);
  return words.length > 1 && ARTICLES.includes(words[0] ?? '') ? words.slice(1) : words;
}

function stems(words: string[]): string[] {
  return words.map((word) => stemmer(word));
}

/** With no spaces, as the scorer compares: "sea gull" is "seagull". */
function joined(words: string[]): string {
  return words.join('');
}

/** Whether some neighbouring words spell one of these. A rule is short, so all runs can be tried. */
function hasRunIn(spellings: Set<string>, words: string[]): boolean {
  return words.some((_, start) => {
    let run = '';
    return words.slice(start).some((word) => spellings.has((run += word)));
  });
}

/** Every reading of every number, without its sign: "1,250" may be 1250, 1.25, or 1 and 250. */
function numbersIn(text: string): number[] {
  const folded = fold(text);
  const readings = [
    folded,
    folded.replace(THOUSANDS_SEPARATOR, ''),
    folded.replace(DECIMAL_COMMA, '.'),
  ];
  const scaled = [...folded.matchAll(SCALED)].map(([, digits, scale = '']) =>
    Number(`${digits}e${POWERS.get(scale) ?? HAN_POWERS.get(scale)}`),
  );
  return [
    ...readings.flatMap((reading) => reading.match(DIGITS) ?? []).map(Number),
    ...scaled,
    ...numbersInWords(plainWordsOf(text)),
    ...(folded.match(HAN_NUMBER) ?? []).map(valueOfHan),
  ];
}

function numbersInWords(words: string[]): number[] {
  return words.flatMap((word, start) => {
    if (valueOfPhrase(word) === undefined) return [];
    const following = words.slice(start, start + MAX_WORDS_IN_A_NUMBER);
    return following.flatMap(
      (_, last) => valueOfPhrase(following.slice(0, last + 1).join(' ')) ?? [],
    );
  });
}

function valueOfPhrase(phrase: string): number | undefined {
  return valueOfWords(phrase) ?? valueOfOrdinal(phrase);
}

/** Reads "two hundred and six". Words that are not one number, such as "nine eleven", give none. */
function valueOfWords(text: string): number | undefined {
  return valueOf(text.toLowerCase().split(/[ -]/));
}

function valueOf(words: string[], multipliers = MULTIPLIERS): number | undefined {
  const [multiplier, ...smaller] = multipliers;
  if (!multiplier) return BELOW_HUNDRED.get(words.join(' '));
  const [name, power] = multiplier;
  const place = words.indexOf(name);
  if (place < 0) return valueOf(words, smaller);

  const times = valueOf(words.slice(0, place), smaller);
  const after = words.slice(words[place + 1] === 'and' ? place + 2 : place + 1);
  const rest = place === words.length - 1 ? 0 : valueOf(after, smaller);
  return times === undefined || rest === undefined ? undefined : times * 10 ** power + rest;
}

/** Reads "21st" and "twenty-first". */
function valueOfOrdinal(text: string): number | undefined {
  if (/^\d{1,9}(?:st|nd|rd|th)$/.test(text)) return parseInt(text, 10);
  const words = text.toLowerCase().split(/[ -]/);
  const last = words.pop() ?? '';
  const cardinal = IRREGULAR_ORDINALS.get(last) ?? last.replace(/ieth$/, 'y').replace(/th$/, '');
  return cardinal === last ? undefined : valueOf([...words, cardinal]);
}

/** Reads 三百零五 and 二〇二四 alike. */
function valueOfHan(numeral: string): number {
  for (const [character, power] of [...HAN_POWERS].reverse()) {
    const place = numeral.lastIndexOf(character);
    if (place < 0) continue;
    const times = place === 0 ? 1 : valueOfHan(numeral.slice(0, place));
    return times * 10 ** power + valueOfHan(numeral.slice(place + 1));
  }
  const digits = [...numeral.replaceAll('〇', '零').replaceAll('两', '二')];
  return Number(digits.map((digit) => HAN_DIGITS.indexOf(digit)).join(''));
}
