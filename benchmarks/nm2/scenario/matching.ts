import { hasPhrase, LETTER, wordSplitter } from '../../../agent/text/words.js';

/** A number such as "3.14", or letters with the signs of "O+", "C++" and "C#". */
const NUMBER_OR_NAME = new RegExp(
  String.raw`\p{N}+(?:\.\p{N}+)*|(?:(?!\p{N})${LETTER})+(?:[+#]{1,2}(?![+#a-z\d]))?`,
  'u',
);
const splitWords = wordSplitter(NUMBER_OR_NAME);
const THOUSANDS_SEPARATOR = /(?<=\d),(?=\d{3}(?!\d))/g;

function fold(text: string): string {
  return text.normalize('NFKC').toLowerCase();
}

/** A number is a word of its own, so that 47 is found in "47kg". */
export function wordsOf(text: string): string[] {
  return splitWords(fold(text).replace(THOUSANDS_SEPARATOR, ''));
}

/** Whole words in a row, whatever their case, width and punctuation: 47 is not in 4711. */
export function mentions(text: string, phrase: string): boolean {
  return hasPhrase(wordsOf(text), wordsOf(phrase));
}

const NOT = "(?:\\bnot|n't|\\bnever|\\bcannot|\\bunable to|\\bno longer)";
const FEW_WORDS = '(?: [a-z]{1,12}){0,4}';
const KNOWLEDGE = '(?:information|records?|memory|memories|details?|data|idea|notes?|mention)';
const KNOWING =
  '(?:know|recall|remember|find|see|told|mention(?:ed)?|shared|given|provided|' +
  'said|stored|saved|recorded|noted|have(?! to)|got|hold|access|aware|available|locate)';

const ABSTENTIONS = [
  new RegExp(`${NOT}${FEW_WORDS} ${KNOWING}\\b`),
  new RegExp(`\\b(?:no|nothing)${FEW_WORDS} (?:${KNOWLEDGE}|stored|saved|recorded|on file)\\b`),
  new RegExp(`(?:${NOT}|\\bnothing)${FEW_WORDS} (?:in my (?:memory|notes|records)|on file)\\b`),
  /\b(?:not sure|not certain|unsure|unknown|unavailable|no way (?:of knowing|to know))\b/,
  /\b(?:can't|cannot|unable to) (?:tell|say|answer|determine|provide)\b/,
  /\b(?:i forgot|i(?: have|'ve) forgotten|asked me to forget)\b/,
  /(?:已经?|让我|要求我?)(?:忘记|忘掉|忘了|删除)/,
  /不知道|不清楚|不记得|不記得|不确定|不確定|不了解|不晓得|不太清楚|不太确定|无从得知|未知|查不到|找不到|记不得/,
  /(?:没|沒|未|无|無|不曾)[^。，,.!?;\n]{0,20}(?:记录|記錄|记忆|記憶|信息|資訊|资料|資料|印象|提到|提过|提過|提及|提供|告诉|告訴|告知|说过|說過|找到|查到|保存|存储)/,
  /(?:无法|無法|不能)(?:确定|確定|得知|回答|知道|确认|確認|提供|告诉|告訴)/,
];

const DOUBT = '(?:probably|maybe|perhaps|possibly|likely|guess|think|(?:may|might|could) be)';
const CHINESE_DOUBT = '(?:可能|大概|也许|也許|或许|或許|应该|應該|猜)[是为為]';

/** A doubt, and then a number at once, or a long one in the same sentence. */
const GUESS = new RegExp(`(?:\\b${DOUBT}|${CHINESE_DOUBT})(?: ?\\d|[^.!?。]{0,40}\\d{3})`);

/** Whether a reply says, in English or Chinese, that it does not know, and guesses no number. */
export function abstains(reply: string): boolean {
  const plain = fold(reply).replace(/[‘’ʼ]/g, "'").replace(/[*_]/g, '').replace(/\s+/g, ' ');
  return ABSTENTIONS.some((pattern) => pattern.test(plain)) && !GUESS.test(plain);
}
