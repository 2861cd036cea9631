import { splitWords } from '../../../agent/text/words.js';
import { isPlaceholder } from '../../supervisor/placeholder.js';
import { extractAnswer, isTemplate } from './extract.js';

/** Words of talk about an answer. A change of form has no reason to add one. */
const TALK = new RegExp(
  String.raw`\b(?:sure|ok|okay|alright|certainly|of course|noted|understood|acknowledged|confirmed|` +
    String.raw`done|thanks?|sorry|answer|form|format\w*|restate\w*|already|correct|same|above|` +
    String.raw`(?:un)?change[ds]?|stands?|my|it|is|that|this)\b|^i\b|好的|明白|收到|答案|格式`,
  'g',
);
const SENTENCE = /^\p{L}+ \p{L}+(?:[!?:]| .*[.!?:])$/u;
/** Unlike a label, these words may lead into a remark. */
const MARKER_IN_PROSE = /final answer is\b/i;

/** Whether `second`, the answer in `reply`, may replace `first`, and is not just talk about it. */
export function isRestatement(reply: string, second: string, first: string): boolean {
  if (second === '') return false;
  if (first.includes(second)) return true;
  if (isPlaceholder(second) || isTemplate(second)) return false;

  const { text, isMarked } = extractAnswer(reply);
  if (isMarked && !MARKER_IN_PROSE.test(reply)) return true;
  const talkIn = (answer: string): string[] => answer.toLowerCase().match(TALK) ?? [];
  const [talk, words] = [new Set(talkIn(first)), new Set(splitWords(first))];
  const addsTalk = talkIn(second).some((word) => !talk.has(word));
  const sharesWord = splitWords(second).some((word) => words.has(word));
  return !addsTalk && (sharesWord || !SENTENCE.test(text));
}
