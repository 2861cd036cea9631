import { MONTH } from './dates.js';

const UNIT_DAYS: Record<string, number> = { day: 1, night: 1, week: 7, month: 30, year: 365 };
const COUNTS = ['a', 'two', 'three', 'four', 'five', 'six'];
const RELATIVE =
  /\b(?:(?<way>last|next) |(?<count>\d{1,2}|a|two|three|four|five|six|few|couple(?: of)?) (?=\w+ ago))(?<unit>day|night|week|month|year)/i;

const TIME_EXPRESSION =
  /\b(?:yesterday|today|tonight|tomorrow|ago|recently|(?:last|next|this|past) (?:few )?(?:night|morning|week(?:end)?|month|year|summer|winter|spring|fall|autumn|mon|tues?|wed|thu(?:rs)?|fri|sat|sun)s?|(?:mon|tues|wednes|thurs|fri|satur|sun)days?|other day|(?:\d+|a|few|two|three|four|five) (?:year|month|week)s?|(?:19|20)\d\d)\b|[昨今明前后]天|[上下这本]个?(?:周|星期|月)|[去今明前]年|\d[年月日]/i;
const CALENDAR = new RegExp(
  String.raw`\b${MONTH}(?!\w)|\d{4}-\d\d-\d\d|[\d一二三四五六七八九十][年月]`,
  'i',
);
const CLOCK_OR_HABIT =
  /\d|\b(?:morning|noon|afternoon|evening|night|midnight|week(?:end|day|ly)?|daily|month(?:ly)?|year|spring|summer|autumn|fall|winter|every|after|before|when|during|until|christmas|easter|o'clock)s?\b|[天日周期点时早晚午节后前]/i;
const WEEKDAY_OR_CLOCK =
  /\b(?:mon|tues|wednes|thurs|fri|satur|sun)days?\b|\d:\d\d|\d ?[ap]m\b|(?:周|星期)[一二三四五六日天]/gi;
const ASKS_TIME =
  /^\W*when\b|\bhow long\b|\b(?:what|which) (?:year|month|week|day|date)\b|什么时候|何时|哪一?[天年]|多久/i;

/** How many days from now a text's first "yesterday" or "two weeks ago" is. 0 if it has none. */
export function daysAway(text: string): number {
  if (/\byesterday\b|昨天/i.test(text)) return -1;
  if (/\btomorrow\b|明天/i.test(text)) return 1;
  const { way, count = 'a', unit } = RELATIVE.exec(text)?.groups ?? {};
  if (!unit) return 0;
  // "A few" and "a couple" are taken as two.
  const times = Number(count) || COUNTS.indexOf(count.toLowerCase()) + 1 || 2;
  return (way?.toLowerCase() === 'next' ? 1 : -times) * (UNIT_DAYS[unit.toLowerCase()] ?? 0);
}

export function mentionsTime(text: string): boolean {
  return TIME_EXPRESSION.test(text);
}

/** Looser than `mentionsTime`: whether the text could answer "when" at all. */
export function mayTellTime(text: string): boolean {
  return [TIME_EXPRESSION, CALENDAR, CLOCK_OR_HABIT].some((sign) => sign.test(text));
}

/** It is a date or a time, and little else. */
export function isDate(value: string): boolean {
  const rest = value.replace(CALENDAR, '').replace(WEEKDAY_OR_CLOCK, '');
  return rest !== value && /\d|[月周期]|day/.test(value) && !/\p{L}{3}/u.test(rest);
}

export function asksForTime(text: string): boolean {
  return ASKS_TIME.test(text);
}
