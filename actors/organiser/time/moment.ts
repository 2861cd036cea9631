import type { ParsedComponents } from 'chrono-node';
import { DateTime, IANAZone } from 'luxon';
import { InputError } from '../../../protocol/errors.js';
import type { Period } from '../../../protocol/organiser/records.js';
import { readPeriod } from './period.js';

const HOUR_OF_A_BARE_DATE = 9;
const LAST_MONTH = 12;

const DELAY = /^(?:(?:in|after) (.+)|\+(.+)|(.+) (?:from now|later)|(.+?)[之以]?后)$/i;
const TRAILING_ZONE = /[ [(]+([a-z_]+(?:\/[a-z_-]+){1,2})[\])]?$/i;
const DAY_AND_MONTH = /(?<![\d/.:-])(\d\d?)(?:[/.-](\d\d?)[/.-]\d{2,4}|\/(\d\d?))(?![\d:])/;
const PART_OF_DAY = /morning|afternoon|evening|night|[早上中下][上午]|晚/i;
const FILLER = /\b(on|at|the|this)\b|[\s,.]/gi;

export function readDelay(text: string): Period | undefined {
  const [, ...spellings] = DELAY.exec(text) ?? [];
  return readPeriod(spellings.find(Boolean) ?? text);
}

/** Reads a time as people and models spell it. All of the text must be understood. */
export async function readMoment(text: string, now: DateTime): Promise<DateTime> {
  const zone = TRAILING_ZONE.exec(text);
  if (zone?.[1] && IANAZone.isValidZone(zone[1])) {
    return readMoment(text.slice(0, zone.index), now.setZone(zone[1]));
  }
  const delay = DELAY.test(text) && readDelay(text);
  if (delay) return now.plus(delay);

  checkOrderIsClear(text);
  const { start, isElapsed } = await componentsOf(text, now);
  if (isElapsed || start.isCertain('timezoneOffset')) {
    return DateTime.fromJSDate(start.date(), { zone: now.zone });
  }
  return onTheWallClock(text, start, now);
}

function checkOrderIsClear(text: string): void {
  const [date, first, ...seconds] = DAY_AND_MONTH.exec(text) ?? [];
  const [one, other] = [Number(first), Number(seconds.find(Boolean))];
  if (date === undefined || one === other || Math.max(one, other) > LAST_MONTH) return;
  throw new InputError(`In ${date}, the day and the month could be either way. Write YYYY-MM-DD.`);
}

async function componentsOf(
  text: string,
  now: DateTime,
): Promise<{ start: ParsedComponents; isElapsed: boolean }> {
  const { casual } = /\p{sc=Han}/u.test(text)
    ? await import('chrono-node/zh')
    : await import('chrono-node/en');
  const reference = { instant: now.toJSDate(), timezone: now.offset };
  const [found] = casual.parse(text, reference, { forwardDate: true });
  const rest = text.replace(found?.text ?? '', '').replace(FILLER, '');
  // chrono gets a Chinese delay wrong by a day, so one that is not read above is not guessed at.
  if (!found || found.end || rest !== '' || text.endsWith('后')) {
    throw new InputError(
      `${JSON.stringify(text)} is not one time that exists. ` +
        'Write it like "2031-03-09 17:30", "tomorrow 9am" or "in 20 minutes".',
    );
  }
  return { start: found.start, isElapsed: found.tags().has('result/relativeDateAndTime') };
}

/** chrono knows only today's offset, and the day that is named may have another. */
function onTheWallClock(text: string, start: ParsedComponents, now: DateTime): DateTime {
  const hasHour = start.isCertain('hour') || PART_OF_DAY.test(text);
  const part = (name: Parameters<ParsedComponents['get']>[0]): number => start.get(name) ?? 0;
  const stated = (name: 'minute' | 'second'): number => (start.isCertain(name) ? part(name) : 0);
  const wall = {
    year: part('year'),
    month: part('month'),
    day: part('day'),
    hour: hasHour ? part('hour') : HOUR_OF_A_BARE_DATE,
    minute: stated('minute'),
    second: stated('second'),
  };
  const time = DateTime.fromObject(wall, { zone: now.zone, locale: 'en-US' });
  if (time.hour !== wall.hour || time.minute !== wall.minute) {
    throw new InputError(`${text} does not exist in ${now.zoneName}: the clocks skip it.`);
  }
  if (start.isCertain('weekday') && part('weekday') !== time.weekday % 7) {
    throw new InputError(`${time.toISODate()} is a ${time.weekdayLong}, so "${text}" is unclear.`);
  }
  // Where the clocks go back, a time comes twice.
  const coming = time.getPossibleOffsets().filter((each) => each >= now);
  return DateTime.min(...coming) ?? time;
}
