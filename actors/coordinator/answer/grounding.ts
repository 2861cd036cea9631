import type { Asked } from './asked.js';
import { isNumber, POWERS, rescale, valueOfOrdinal, valueOfWords } from './numerals.js';
import { tidyPhrase } from './phrases.js';
import { excerptOf } from './prompt.js';
import { MAX_ANSWER_CHARS } from './tidy.js';
import { contentWordsOf, wordSet, wordsOf } from './words.js';

const IDEOGRAPH = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]`;
const LETTERS = String.raw`(?:(?!${IDEOGRAPH})[\p{L}\p{M}\p{N}])+`;
/** What holds a word or number together: hurdy-gurdy, O'Hara, 3.85, 9:52, 5/12, 27,500. */
const JOINT = String.raw`[-_.]|'(?!s\b)|(?<=\d)[:/](?=\d)|(?<=\d),(?=\d{3}\b)`;
const TOKEN = new RegExp(
  String.raw`${IDEOGRAPH}|(?:(?<![\p{L}\p{N}])[-.](?=\d))?${LETTERS}(?:(?:${JOINT})${LETTERS})*[+#]*`,
  'gu',
);
const MAX_NUMBER_WORDS = 8;
/** A longer number is compared as text. */
const MAX_NUMBER_CHARS = 20;

/** What a model says when it has not done the job, and which a long reply may well contain. */
const ACKNOWLEDGEMENTS = wordSet(`
  noted ok okay sure done understood thanks sorry acknowledged answer final unknown not`);

/** Whether a proposal is made of the reply's own whole words and numbers. */
export function isGrounded(proposal: string, reply: string, asked: Asked): boolean {
  if (proposal.length > MAX_ANSWER_CHARS || saysNothing(proposal)) return false;
  const source = normalised(excerptOf(reply));
  const tokens = tokensOf(source);
  const run = ` ${tokens.join(' ')} `;
  const numbers = numbersIn(tokens, asked);

  const isInReply = (item: string): boolean => {
    if (isNumber(item) && item.length <= MAX_NUMBER_CHARS) return numbers.has(rescale(item, 0));
    const wanted = normalised(item);
    const signs = wanted.match(/[^\p{L}\p{M}\p{N}\s,]/gu) ?? [];
    const words = tokensOf(wanted).join(' ');
    return words !== '' && run.includes(` ${words} `) && signs.every((s) => source.includes(s));
  };
  if (isInReply(proposal) || isSpeltOut(proposal, reply, asked)) return true;
  return asked.isList && proposal.split(/[,;]/).every((item) => isInReply(item.trim()));
}

function saysNothing(proposal: string): boolean {
  const isLetter = /^\p{Lu}$/u.test(proposal);
  return !isLetter && contentWordsOf(proposal).every((word) => ACKNOWLEDGEMENTS.has(word));
}

function normalised(text: string): string {
  return text.normalize().toLowerCase().replaceAll('’', "'").replaceAll('−', '-');
}

function tokensOf(text: string): string[] {
  return text.match(TOKEN) ?? [];
}

/** Every number that the reply states, in digits or words, as plain digits. */
function numbersIn(tokens: string[], asked: Asked): Set<string> {
  const numbers = new Set<string>();
  for (let start = 0; start < tokens.length;) {
    const { number, length } = numberAt(tokens.slice(start, start + MAX_NUMBER_WORDS));
    start += length;
    if (number === undefined) continue;
    const power = POWERS.get(tokens[start] ?? '') ?? 0;
    if (power === 0) numbers.add(rescale(number, 0));
    numbers.add(rescale(number, power - asked.power));
    numbers.add(rescale(number, power - asked.power, asked.decimals));
  }
  return numbers;
}

/** The longest number that these tokens start with, so that "twenty one" does not ground 1. */
function numberAt(tokens: string[]): { number?: string; length: number } {
  const [first = ''] = tokens;
  if (isNumber(first)) return { number: first, length: 1 };
  for (let length = tokens.length; length > 0; length--) {
    const words = tokens.slice(0, length).join(' ');
    const value = valueOfWords(words) ?? valueOfOrdinal(words);
    if (value !== undefined) return { number: String(value), length };
  }
  return { length: 1 };
}

/** Rules have spelt out the proposal's "Mt.", and so must do the same to the reply's. */
function isSpeltOut(proposal: string, reply: string, asked: Asked): boolean {
  if (!asked.bansAbbreviations) return false;
  const words = excerptOf(reply).split(/\s+/);
  const length = proposal.split(' ').length;
  const wanted = wordsOf(proposal).join(' ');
  return words.some((_, start) => {
    const phrase = tidyPhrase(words.slice(start, start + length).join(' '), asked);
    return wordsOf(phrase).join(' ') === wanted;
  });
}
