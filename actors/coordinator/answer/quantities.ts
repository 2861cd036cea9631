import type { Asked } from './asked.js';
import { isNumber, NUMBER, POWERS, rescale, valueOfOrdinal, valueOfWords } from './numerals.js';
import { isAskedUnit, isKnownUnit } from './units.js';
import { anyOf, contentWordsOf, wordsOf } from './words.js';

const MAX_QUANTITY_CHARS = 200;
const HEDGE = /^(?:(?:about|approximately|approx\.?|around|roughly|exactly|a total of) |[~≈] ?)/i;
const BEFORE_YEAR = /^in (?=\d{4}$)/i;
const ASIDE = / \([^()]*\p{L}[^()]*\)$/u;
const SPACED_THOUSANDS = /(?<![\d.,] ?)[1-9]\d{0,2}(?: \d{3})+(?! ?\d)/;
const LATEX_FRACTION = /^\\[dt]?frac\{(-?\d+)\}\{(\d+)\}$/;
const SCALE = [...POWERS.keys()].join('|');
const MEASURE = new RegExp(
  `^(?<before>[A-Z]{0,2}\\p{Sc}|[A-Z]{3})? ?(?<number>${NUMBER})` +
    `(?: (?<scale>${SCALE}))? ?(?<after>[\\p{L}\\p{Sc}%°℃℉].*)?$`,
  'u',
);
const SWISS_OR_LATEX_SEPARATOR = /(?<=\d)(?:\{,\}|\\,|['’])(?=\d{3}\b)/g;
const EQUATION = /^(?<left>[^=<>!,;]+)[=≈](?<right>[^=]+)$/;
const WANTS_EQUATION = anyOf(`
  equations? formula expression lines? statement assignment code setting asymptote axis plane
  identity inequality form notation string`);
/** Words after a number that change what it means, and so are more than a unit. */
const QUALIFIER = anyOf(`
  or and to not per half quarters? thirds? dozens? hundreds? thousands? \\w+illions? lakhs? crores?
  plus minus squared cubed pi k m bn am pm bce? ad ce`);

/** The number alone, if the text is a number with trimmings that the question has no use for. */
export function bareNumber(text: string, asked: Asked): string | undefined {
  if (text.length > MAX_QUANTITY_CHARS || asked.isLiteral) return undefined;
  const fraction = LATEX_FRACTION.exec(text);
  if (fraction) return `${fraction[1]}/${fraction[2]}`;

  const signed = text.replace(/[\u00a0\u2009\u202f]/g, ' ').replace(/^[−–](?=\d)/, '-');
  const value = rightOfEquation(signed, asked) ?? signed;
  const unstopped = value.replace(/(?<=\d)[.。]$/, '');
  if (isNumber(unstopped)) return rounded(unstopped, asked);
  if (asked.keepsNumberForm) return undefined;

  const number = numberInMeasure(value.replace(/\.$/, ''), asked);
  return number && rounded(number, asked);
}

function rightOfEquation(text: string, asked: Asked): string | undefined {
  const { left, right } = EQUATION.exec(text)?.groups ?? {};
  if (!left || !right || asked.keepsNumberForm) return undefined;
  const name = left.trim().toLowerCase();
  const isNamed = [`what is ${name}?`, `what is the value of ${name}`, 'solve'].some((request) =>
    asked.text.includes(request),
  );
  const mayWantValue = asked.isQuantity || anyOf('values?').test(asked.text);
  const wantsValue = isNamed || asked.isCount || (mayWantValue && !WANTS_EQUATION.test(asked.text));
  return wantsValue ? right.trim() : undefined;
}

function numberInMeasure(text: string, asked: Asked): string | undefined {
  const measure = asked.isQuantity ? inDigits(withoutTrimmings(text), asked) : text;
  const { before, number, scale, after } = MEASURE.exec(measure)?.groups ?? {};
  // Unless a quantity is plainly wanted, 88 Minutes may be a film.
  const mayBeName = asked.isQuotation || /^\p{Lu}\p{Ll}{2}/u.test(after ?? '');
  if (!number || (mayBeName && !asked.isQuantity)) return undefined;

  const units = [before, after].filter((unit) => unit !== undefined);
  if (!units.every((unit) => addsNothing(unit, asked))) return undefined;
  if (!scale) return number.replaceAll(',', '');
  const wantsItWorkedOut = asked.power > 0 || asked.isCount || asked.wantsDigits;
  return wantsItWorkedOut ? rescale(number, (POWERS.get(scale) ?? 0) - asked.power) : undefined;
}

function withoutTrimmings(text: string): string {
  return text
    .replace(HEDGE, '')
    .replace(BEFORE_YEAR, '')
    .replace(ASIDE, '')
    .replace(/^a (?=hundred|thousand|\w+illion)/i, 'one ')
    .replace(/(?<=\d) ?bn\b/, ' billion')
    .replace(SWISS_OR_LATEX_SEPARATOR, ',')
    .replace(SPACED_THOUSANDS, (digits) => digits.replaceAll(' ', ''));
}

/** Rewrites the number words at the start of the text, if the question wants a number. */
function inDigits(text: string, asked: Asked): string {
  const isPlainCount = asked.isCount && (asked.isBold || !asked.hasInstruction);
  if (!isPlainCount && !asked.wantsDigits) return text;
  const words = text.split(' ');
  for (let length = words.length; length > 0; length--) {
    const start = words.slice(0, length).join(' ');
    // "Two million" keeps its scale as a word, since the question may ask in millions.
    if (POWERS.has(words[length - 1] ?? '') && asked.power > 0) continue;
    const value = valueOfWords(start) ?? (asked.wantsDigits ? valueOfOrdinal(start) : undefined);
    if (value !== undefined) return [value, ...words.slice(length)].join(' ');
  }
  return text;
}

function addsNothing(unit: string, asked: Asked): boolean {
  if (isAskedUnit(unit, asked)) return true;
  return isKnownUnit(unit) ? asked.wantsDigits : isThingCounted(unit, asked);
}

function isThingCounted(unit: string, asked: Asked): boolean {
  const countsThings = asked.isCount || asked.wantsDigits || asked.contentWords.has('population');
  if (!countsThings || QUALIFIER.test(unit)) return false;
  if (!/^[\p{Ll} -]{3,}$/u.test(unit) || wordsOf(unit).some(isNumberWord)) return false;
  const isInQuestion = (word: string): boolean =>
    asked.contentWords.has(word) || asked.contentWords.has(`${word}s`);
  const words = contentWordsOf(unit.replace(/\b(?:in total|in all|altogether|times)$/, ''));
  return words.length === 1 || words.every(isInQuestion);
}

function isNumberWord(word: string): boolean {
  return valueOfWords(word) !== undefined;
}

function rounded(number: string, { decimals }: Asked): string {
  const places = number.split('.')[1]?.length ?? 0;
  return decimals !== undefined && places > decimals ? rescale(number, 0, decimals) : number;
}
