import { splitWords } from '../../agent/text/words.js';
import { isPlaceholder } from '../supervisor/placeholder.js';
import { extractAnswer, isBare, isTemplate, unwrap } from './extract-answer.js';

const RESTATE_NOTE = `Restate your answer in exactly the form that the question asks for. \
Call no tool, and do not solve the question again.
- Follow its wishes for order, scale, rounding, units, separators, articles and parts of a name.
- Unless it asks otherwise, write a number in digits, with no unit or thousands separator, and \
put only commas between the items of a list.
- Leave out remarks, markup, and any quotation marks or full stop that are not part of the answer. \
Write apostrophes as '.
If your answer is already in that form, repeat it. Reply with one line: FINAL ANSWER: <answer>`;

/**
 * The answer in an agent's reply. Rules only take off what surrounds it. Anything that takes
 * judgement is left to the agent, which `askAgain` asks at most once.
 */
export async function cleanAnswer(
  { question, reply }: { question: string; reply: string },
  askAgain: (note: string) => Promise<string | undefined>,
): Promise<string> {
  const first = unwrap(extractAnswer(reply).text, question);
  if (isBare(first) && !namesScaleOrRounding(question)) return first;

  const restated = (await askAgain(RESTATE_NOTE)) ?? '';
  const second = unwrap(extractAnswer(restated).text, question);
  return isRestatement(restated, second, first) ? second : first;
}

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
function isRestatement(reply: string, second: string, first: string): boolean {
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

const anyOf = (...patterns: string[]): string => `(?:${patterns.join('|')})`;

const POWER = '(?:hundred|thousand|lakh|million|crore|billion|trillion|dozen)';
const CURRENCY = '(?:(?:[a-z]{0,2}[$€£¥₹]|usd|eur|gbp|jpy|cny|rmb|inr|chf|cad|aud) ?)';
const ROUND_NUMBER = String.raw`(?:1,?0[0,]{0,12}0|10 ?\^ ?\d+|['’]?000)`;
const COUNT = String.raw`(?:\d+|one|two|three|four|five|six)`;
const CLAUSE_END = '(?:[.,;:?!)]|$)';

const SCALE = [
  String.raw`(?:\b(?:in|many|per) |\()${CURRENCY}?(?:(?:tens|hundreds) of |whole )?${POWER}s?\b`,
  String.raw`\b(?:number of|as|use|units?:) ${POWER}s\b|${CURRENCY}${POWER}|, ${POWER}s${CLAUSE_END}`,
  String.raw`(?:\bin |\()(?:${CURRENCY}(?:k|mn?|bn?|000)|[mb]n|${ROUND_NUMBER}['’]?s|['’]000)\b`,
  String.raw`(?:\b(?:per|(?:units?|multiples?) of) |\([x×] ?)(?:a |one )?${CURRENCY}?(?:${ROUND_NUMBER}|${POWER})`,
  '多少[百千万亿]|[百千万亿].?为单位|单位[：:为是] ?[百千万亿]|[(（][百千万亿]+.?[)）]',
];

// "Round" is also a noun and an adjective, so the words on both sides of it count.
const BEFORE_ORDER = String.raw`(?:^|[.,;:?!(] ?|\b(?:please|and|then|but|not|you|should|must|can|may|always) |n['’]t )`;
const UNIT = String.raw`(?:[\d.$]|whole|integer|ten|${POWER}|\w*met(?:er|re)|km|mile|foot|inch|second|minute|hour|day|year)`;

const ROUNDING = [
  String.raw`${BEFORE_ORDER}round(?:${CLAUSE_END}| (?:it|to|up|down|off|your|the|this|that|each|all|any|if|as|half)\b)`,
  String.raw`\b(?:round|truncat)(?:e|ed|ing)? (?:\w+ )?(?:answer|result|value|figure|number)s?\b`,
  String.raw`(?<!-)\b(?:round|truncat)(?:ed|ing)(?: up| down| off)?(?:${CLAUSE_END}| (?:to|at|if|as|after|half)\b)`,
  String.raw`\btruncate\b|\brounded-(?:off|up|down)\b|\b(?:nearest|closest) ${UNIT}`,
  String.raw`(?<!\b(?:far|distance|way|route|road|from)\b[^,.?]{0,40})\bto (?:the )?(?:nearest|closest)\b`,
  String.raw`(?<!dewey )\bdecimals?\b|\d ?[ds]\.?[pf]\b|\bsig(?:nificant|\.)? ?(?:fig|digit)`,
  String.raw`\b(?:ten|hundred|thousand)ths\b|\bto (?:a|one) (?:ten|hundred|thousand)th\b`,
  String.raw`\b(?:place|digit|figure)s? (?:after|past|behind) the (?:point|comma|dot)\b`,
  String.raw`\bto ${COUNT} (?:place|digit|figure)s?${CLAUSE_END}|\b(?:correct|accurate|precise) to (?:the|within|\d)`,
  String.raw`\bprecision of (?:${COUNT})|\b(?:as|to|be) an? (?:integer|whole number)\b|\b(?:integer|fractional) part\b`,
  '四舍五入|取整|小数|保留整数|精确到|有效数字',
];

/**
 * The wordings take tens of milliseconds to compile, which happens at their first use. So they are
 * tried one by one, and only on a question that has one of their keywords. Each must hold a keyword.
 */
const CHECKS = [
  check(SCALE, anyOf(POWER, CURRENCY, String.raw`0,*0|\^|[mb]n\b|[百千万亿]`)),
  check(
    ROUNDING,
    String.raw`\bround|truncat|nearest|closest|decimal|\d ?[ds]\.?[pf]|fig|digit|place|[nd]th|` +
      'correct|accurate|precis|integer|whole|fractional|[舍整数精]',
  ),
];

function check(wordings: string[], keywords: string): (question: string) => boolean {
  const keyword = new RegExp(keywords, 'i');
  const patterns = wordings.map((wording) => new RegExp(wording, 'i'));
  return (question) => keyword.test(question) && patterns.some((one) => one.test(question));
}

/** As in "Million Dollar Baby" and "the Hundred Years' War". */
const POWER_IN_NAME = /\b(?:Hundred|Thousand|[MB]illion|Dozen) (?!Dollars|Euros)\p{Lu}\p{Ll}/gu;

/** Whether a number could be right and still not be in the form that the question asks for. */
function namesScaleOrRounding(question: string): boolean {
  const text = question.replace(/\s+/g, ' ').trim().replace(POWER_IN_NAME, '_');
  return CHECKS.some((isNamed) => isNamed(text));
}
