const SECONDS_A_DAY = 86_400;

/** Days since 1970, both ends included. */
export interface Period {
  first: number;
  last: number;
}

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
export const MONTH = String.raw`(?<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?`;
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
