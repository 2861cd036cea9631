import type { Asked } from './asked.js';
import { isNumber, NUMBER, valueOfWords } from './numerals.js';
import {
  anyOf,
  contentWordsOf,
  endsInFullStop,
  MIN_SENTENCE_WORDS,
  withoutFullStop,
  wordsOf,
} from './words.js';

const MAX_PLAIN_WORDS = 20;
const MAX_STATED_WORDS = 6;

const MIN_ECHOED_WORDS = 2;

// In lower case only: in a title these words have capitals.
const VERB = /\b(?:is|are|was|were|has|have|had|would|could|because|which|since)\b/;
const OPENING =
  /^(?:based on|according to|after|so|therefore|thus|it(?: is| was|'s)|there (?:is|are|was|were)|i (?:found|think|believe|count|could|can)\w*)\b/i;
const STATEMENT = /^(?<subject>.+?) (?:is|was|are|were):? (?<rest>.+)$/;
const ANSWER_SUBJECT = /^(?:(?:so|therefore|thus),? )?(?:the|my) (?:correct )?(?:answer|result)$/i;
const NAME = /^\p{Lu}[\p{L}'’-]*$/u;
const DOUBT = anyOf(`
  not no never unable cannot \\w+n't unknown unclear unavailable missing either or but probably
  likely perhaps maybe possibly than least most over under between because which`);
const INTRODUCTION =
  /^the (?:answer|\w*title|sentence|phrase|motto|message|line) (?:is|was|reads|says)\b/i;
const VERDICT = /^(?<verdict>yes|no|true|false)(?:[.!]$|(?:[,.;:!]| [-–—]) \S+ \S)/i;

/** Takes the answer out of one short sentence that does nothing but state it. */
export function withoutFrame(text: string, asked: Asked): string {
  const verdict = asked.isYesOrNo ? VERDICT.exec(text)?.groups?.verdict : undefined;
  if (verdict) return verdict;
  if (asked.isQuotation || /\n|[.!?] \p{Lu}/u.test(text) || DOUBT.test(text)) return text;
  return statedAnswer(text, asked) ?? statedCount(text, asked) ?? text;
}

/** "The answer is X", or the question's own words followed by "is X". */
function statedAnswer(text: string, asked: Asked): string | undefined {
  const { subject, rest } = STATEMENT.exec(text)?.groups ?? {};
  if (!subject || !rest) return undefined;
  const answer = withoutFullStop(rest);
  if (wordsOf(answer).length > MAX_STATED_WORDS || VERB.test(answer)) return undefined;
  if (ANSWER_SUBJECT.test(subject)) return answer;

  const words = contentWordsOf(subject);
  const isEcho = words.length >= MIN_ECHOED_WORDS && words.every((w) => asked.contentWords.has(w));
  // Anything longer may go on with the sentence: "... was built in 1908".
  const isNameOrNumber = isNumber(answer) || answer.split(' ').every((word) => NAME.test(word));
  return isEcho && isNameOrNumber && text.endsWith('.') && !asked.isYesOrNo ? answer : undefined;
}

/** The one new number in a sentence, if the thing that it counts is the thing asked about. */
function statedCount(text: string, asked: Asked): string | undefined {
  const thing = /\bhow many (\p{L}+)/u.exec(asked.text)?.[1];
  if (!thing || asked.keepsNumberForm || asked.isList || !VERB.test(text)) return undefined;
  const isNew = (word: string): boolean => !asked.contentWords.has(word);
  const numbers = text
    .split(' ')
    .filter((word) => /\d/.test(word) || valueOfWords(word) !== undefined)
    .filter((word) => wordsOf(word).some(isNew));
  const count = new RegExp(`(?:^| )(${NUMBER}) ${thing}\\b`, 'u').exec(text)?.[1];
  const isOnlyOne = numbers.length === 1 && numbers[0] === count;
  return isOnlyOne && !anyOf('each per every').test(text) ? count?.replaceAll(',', '') : undefined;
}

/** Whether the text talks about an answer, and is not one itself. */
export function isProse(text: string, isMarked: boolean, asked: Asked): boolean {
  const parts = asked.isList ? text.split(/[,;]/) : [text];
  const isLong =
    text.includes('\n') || parts.some((part) => part.split(' ').length > MAX_PLAIN_WORDS);
  const isSentence = VERB.test(text) || /[。，]/.test(text) || parts.some(endsAsSentence);
  if (!isLong && !isSentence) return false;

  // A sentence may be the very answer, so it needs some sign of being a frame around one.
  const echoed = new Set(contentWordsOf(text).filter((word) => asked.contentWords.has(word)));
  const isEcho = echoed.size >= MIN_ECHOED_WORDS || /\bthe answer is\b/i.test(text);
  if (asked.isQuotation) {
    const holdsQuotation = /[ :]["“*]\S/.test(text) && echoed.size > 0;
    return !isMarked && (holdsQuotation || (isEcho && !asked.isLiteral) || INTRODUCTION.test(text));
  }
  const isFullSentence = !isMarked && /[.!。]/.test(text);
  return isFullSentence || isLong || isEcho || asked.isQuantity || OPENING.test(text);
}

function endsAsSentence(text: string): boolean {
  if (!endsInFullStop(text) || wordsOf(text).length < MIN_SENTENCE_WORDS) return false;
  // In a title, only the small words are in lower case.
  const lowerCaseWords = text.match(/ \p{Ll}+/gu) ?? [];
  return contentWordsOf(lowerCaseWords.join('')).length > 0;
}
