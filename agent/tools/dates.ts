import { ToolError } from './tool.js';

const SECOND_MS = 1000;
const MINUTE_MS = 60_000;

/** The first and last second of a year, month, day or moment, as `2020-01-31T23:59:59Z`. */
export interface Period {
  first: string;
  last: string;
}

const MONTH = String.raw`(?<month>[a-z]{3,9})\.?,?`;
const DAY = String.raw`(?<day>\d\d?)(?:st|nd|rd|th)?,?`;
const YEAR = String.raw`(?<year>\d{4})`;
const TIME = String.raw`(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)(?:\.\d+)?)?`;
const ZONE = String.raw`(?:Z|UTC|GMT|(?<offset>[+-]\d\d:?\d\d))`;

/** None has the day and the month as numbers before the year, since their order is not known. */
const SPELLINGS = [
  String.raw`${YEAR}(?:[-/.](?<month>\d\d?)(?:[-/.]${DAY}(?:[T ]${TIME} ?${ZONE}?)?)?)?`,
  String.raw`${YEAR}(?<month>\d\d)(?<day>\d\d)?(?:(?<hour>\d\d)(?<minute>\d\d)(?<second>\d\d)?)?`,
  String.raw`(?:${DAY} (?:of )?)?${MONTH} ${YEAR}`,
  String.raw`${MONTH} ${DAY} ${YEAR}`,
  String.raw`${YEAR} ?年(?: ?(?<month>\d\d?) ?月(?: ?${DAY} ?[日号])?)?`,
].map((spelling) => new RegExp(`^${spelling}$`, 'i'));

const MONTH_NAMES = [
  ...['january', 'february', 'march', 'april', 'may', 'june'],
  ...['july', 'august', 'september', 'october', 'november', 'december'],
];

interface WrittenDate {
  /** From the year to the second, as far as they are given. Empty if it is not a date. */
  parts: number[];
  /** Ahead of UTC. */
  offsetMinutes: number;
}

export function periodOf(text: string): Period {
  const { parts, offsetMinutes } = readDate(text);
  const first = startOf(parts);
  // Date.UTC takes 30 February for a day in March.
  const isReal = parts.length > 0 && parts.every((part, index) => part === partsOf(first)[index]);
  if (!isReal) {
    throw new ToolError(`"${text}" is not a date. Write it as 2021, 2021-06 or 2021-06-30.`);
  }
  const next = startOf(parts.with(-1, (parts.at(-1) ?? 0) + 1));
  const offsetMs = offsetMinutes * MINUTE_MS;
  return {
    first: isoOf(first.getTime() - offsetMs),
    last: isoOf(next.getTime() - offsetMs - SECOND_MS),
  };
}

/** The period from the start of one date to the end of another. Either may be left out. */
export function rangeOf(from: string | undefined, to: string | undefined): Partial<Period> {
  const first = from ? periodOf(from).first : undefined;
  const last = to ? periodOf(to).last : undefined;
  if (first && last && first > last) throw new ToolError(`${from} is later than ${to}.`);
  return { first, last };
}

export function dayOf(time: string): string {
  return time.slice(0, 'YYYY-MM-DD'.length);
}

export function digitsOf(time: string): string {
  return time.replace(/\D/g, '');
}

function startOf([year = 0, month = 1, day = 1, hour = 0, minute = 0, second = 0]: number[]): Date {
  return new Date(Date.UTC(year, month - 1, day, hour, minute, second));
}

function partsOf(date: Date): number[] {
  return (date.toISOString().match(/\d+/g) ?? []).map(Number);
}

function isoOf(ms: number): string {
  return new Date(ms).toISOString().replace('.000', '');
}

function readDate(text: string): WrittenDate {
  const match = SPELLINGS.map((spelling) => spelling.exec(text.trim())).find(Boolean);
  const { year, month, day, hour, minute, second, offset = '+0000' } = match?.groups ?? {};
  const parts = [year, month && monthOf(month), day, hour, minute, second];
  const minutes = Number(offset.slice(1, 3)) * 60 + Number(offset.slice(-2));
  return {
    parts: parts.filter((part) => part !== undefined).map(Number),
    offsetMinutes: offset.startsWith('-') ? -minutes : minutes,
  };
}

/** 0 for a word that is no month. */
function monthOf(text: string): number {
  return Number(text) || MONTH_NAMES.findIndex((name) => name.startsWith(text.toLowerCase())) + 1;
}
