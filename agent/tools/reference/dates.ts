import { ToolError } from '../tool.js';
import { readDate } from './date-spelling.js';

const SECOND_MS = 1000;
const MINUTE_MS = 60_000;

/** The first and last second of a year, month, day or moment, as `2020-01-31T23:59:59Z`. */
export interface Period {
  first: string;
  last: string;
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
