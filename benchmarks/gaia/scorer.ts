// The official scorer is Python, whose whitespace and number syntax differ from JavaScript's.

// eslint-disable-next-line no-control-regex -- Python's \s includes four separator controls.
const WHITESPACE = /[\p{White_Space}\x1c-\x1f]/gu;
const ASCII_PUNCTUATION = /[!-/:-@[-`{-~]/g;
const LIST_SEPARATOR = /[,;]/;
const NUMBER_DECORATION = /[$%,]/g;

const ONE_WORD = /^\p{White_Space}*(\P{White_Space}+)\p{White_Space}*$/u;
const DIGIT = /\p{Nd}/u;
const NON_ASCII_DIGITS = /(?![0-9])\p{Nd}/gu;
const UNDERSCORE_BETWEEN_DIGITS = /(?<=\d)_(?=\d)/g;
const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const INFINITY = /^[+-]?inf(?:inity)?$/i;
const NOT_A_NUMBER = /^[+-]?nan$/i;

/** GAIA's official rule. The truth decides whether a number, a list or a string is compared. */
export function isCorrect(answer: string, truth: string): boolean {
  const number = parsePythonFloat(truth);
  if (number !== null) return readNumber(answer) === number;
  if (LIST_SEPARATOR.test(truth)) return listsMatch(answer, truth);
  return foldString(answer) === foldString(truth);
}

function listsMatch(answer: string, truth: string): boolean {
  const answers = answer.split(LIST_SEPARATOR);
  const truths = truth.split(LIST_SEPARATOR);
  if (answers.length !== truths.length) return false;
  return truths.every((item, index) => itemsMatch(answers[index] ?? '', item));
}

function itemsMatch(answer: string, truth: string): boolean {
  const number = parsePythonFloat(truth);
  if (number !== null) return readNumber(answer) === number;
  return foldItem(answer) === foldItem(truth);
}

/** A list's items keep their punctuation. */
function foldItem(text: string): string {
  return text.replace(WHITESPACE, '').toLowerCase();
}

function foldString(text: string): string {
  return foldItem(text).replace(ASCII_PUNCTUATION, '');
}

/** The official scorer reads an answer that is no number as infinity. */
function readNumber(answer: string): number {
  return parsePythonFloat(answer.replace(NUMBER_DECORATION, '')) ?? Infinity;
}

/** What Python's `float()` returns, or null where it raises. */
function parsePythonFloat(text: string): number | null {
  const word = ONE_WORD.exec(text)?.[1] ?? '';
  const literal = word
    .replace(NON_ASCII_DIGITS, toAsciiDigit)
    .replace(UNDERSCORE_BETWEEN_DIGITS, '');

  if (DECIMAL.test(literal)) return Number(literal);
  if (INFINITY.test(literal)) return literal.startsWith('-') ? -Infinity : Infinity;
  return NOT_A_NUMBER.test(literal) ? NaN : null;
}

/** Unicode encodes each script's digits as a run from 0 to 9, and some runs adjoin. */
function toAsciiDigit(digit: string): string {
  const code = digit.codePointAt(0) ?? 0;
  let firstZero = code;
  while (DIGIT.test(String.fromCodePoint(firstZero - 1))) firstZero--;
  return String((code - firstZero) % 10);
}
