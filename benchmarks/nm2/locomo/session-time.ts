import { z } from 'zod';
import { findPeriod } from '../../../actors/memory/language/dates.js';

const CLOCK = /(?<!\d)([01]?\d|2[0-3]):([0-5]\d)(?::\d\d)? ?([ap]m)?/i;
const MILLISECONDS_A_MINUTE = 60_000;
const MINUTES_A_DAY = 1_440;
const ZonedTime = z.iso.datetime({ offset: true });

function minutesOf(written: string): number {
  const [, hour = '0', minute = '0', half] = CLOCK.exec(written) ?? [];
  const afternoon = half?.toLowerCase() === 'pm' ? 12 : 0;
  return 60 * (half ? (Number(hour) % 12) + afternoon : Number(hour)) + Number(minute);
}

/** "1:56 pm on 8 May, 2023", or another spelling that names one day, as an ISO time. */
export function parseSessionTime(written: string): string | undefined {
  if (ZonedTime.safeParse(written).success) return new Date(written).toISOString();
  const text = written.replace(/\s+/g, ' ');
  const period = findPeriod(text)?.period;
  if (!period || period.first !== period.last) return undefined;
  const minutes = period.first * MINUTES_A_DAY + minutesOf(text);
  return new Date(minutes * MILLISECONDS_A_MINUTE).toISOString();
}
