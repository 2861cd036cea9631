const SECONDS_A_DAY = 86_400;

/** Days since 1970, both ends included. */
export interface Period {
  first: number;
  last: number;
}

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const MONTH = String.raw`(?<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?`;
const DAY = String.raw`(?<day>\d{1,2})(?:st|nd|rd|th)?`;
const YEAR = String.raw`(?<year>(?:19|20)\d\d)`;
const PART = String.raw`(?:(?<part>early|beginning|start|first week|mid|middle|late|end|last week)(?:end)?(?: of |[ -]))?`;
const THIRDS = [/early|beginning|start|first/i, /mid/i, /late|end|last/i];
const DAYS_A_THIRD = 10;
/** The month that each starts in, from 0, north of the equator. */
const SEASONS: Record<string, number> = { spring: 2, summer: 5, fall: 8, autumn: 8, winter: -1 };

/** The most exact spelling first. 01/02/2024 is left out: it could be either of two days. */
const SPELLINGS = [
  String.raw`\b${DAY} (?:of )?${MONTH},? ?${YEAR}\b`,
  String.raw`\b${MONTH} ${DAY}(?:, ?| )${YEAR}\b`,
  String.raw`\b${YEAR}[-/年](?<month>\d{1,2})[-/月](?<day>\d{1,2})[日号]?`,
  String.raw`\b${PART}${MONTH},? (?:of )?${YEAR}\b`,
  String.raw`\b${YEAR}年(?<month>\d{1,2})月`,
  String.raw`\b(?<season>spring|summer|fall|autumn|winter),? (?:of )?${YEAR}\b`,
  String.raw`(?<=\b(?:in|of|during) )${YEAR}\b`,
  String.raw`\b${YEAR}年`,
  String.raw`(?<=\bon )${DAY} (?:of )?${MONTH}(?!\w)`,
  String.raw`(?<=\bon )${MONTH} ${DAY}\b`,
  String.raw`(?<=\b(?:in|of|during) )${MONTH}(?!\w)`,
  String.raw`(?<!\d)(?<month>\d{1,2})月(?:(?<day>\d{1,2})[日号])?`,
].map((spelling) => new RegExp(spelling, 'i'));

export function dayOf(seconds: number): number {
  return Math.floor(seconds / SECONDS_A_DAY);
}

function dayAt(year: number, month: number, day: number): number {
  return dayOf(Date.UTC(year, month, day) / 1000);
}

type Parts = Record<string, string | undefined>;

function periodOf({ month, day, part, season }: Parts, year: number): Period | undefined {
  const span = (from: number, months: number): Period => ({
    first: dayAt(year, from, 1),
    last: dayAt(year, from + months, 0),
  });
  if (season) return span(SEASONS[season.toLowerCase()] ?? 0, 3);
  if (!month) return span(0, 12);
  const index = Number(month) ? Number(month) - 1 : MONTHS.indexOf(month.slice(0, 3).toLowerCase());
  const whole = span(index, 1);
  if (index < 0 || index >= MONTHS.length) return undefined;
  if (day) {
    const one = whole.first + Number(day) - 1;
    return one >= whole.first && one <= whole.last ? { first: one, last: one } : undefined;
  }
  if (!part) return whole;
  const first = whole.first + DAYS_A_THIRD * THIRDS.findIndex((third) => third.test(part));
  return { first, last: first + DAYS_A_THIRD };
}

/** A date without a year is the latest such date up to today. */
function latestPeriod(parts: Parts, today: number | undefined): Period | undefined {
  if (today === undefined) return undefined;
  const year = new Date(today * SECONDS_A_DAY * 1000).getUTCFullYear();
  const period = periodOf(parts, year);
  return period && period.first <= today ? period : periodOf(parts, year - 1);
}

/** The day, month, season or year that a text names, and the text without it. */
export function findPeriod(
  text: string,
  today: () => number | undefined = () => undefined,
): { period: Period; rest: string } | undefined {
  for (const spelling of SPELLINGS) {
    const parts = spelling.exec(text)?.groups;
    if (!parts) continue;
    const period = parts.year ? periodOf(parts, Number(parts.year)) : latestPeriod(parts, today());
    return period && { period, rest: text.replace(spelling, ',') };
  }
  return undefined;
}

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
