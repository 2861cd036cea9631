// Turns what people write about time, such as "tomorrow 9am" or "every 2 hours", into a schedule.
import { DateTime } from 'luxon';
import { InputError, messageOf } from '../../../protocol/errors.js';
import type { Period, Timing } from '../../../protocol/organiser/records.js';
import { readDelay, readMoment } from './moment.js';
import { millisecondsIn, readPeriod } from './period.js';
import { nextAfter } from './timing.js';
import { describeTime, readZone } from './zone.js';

const MAX_CHARS = 200;
const MIN_PERIOD_MS = 1000;
const MAX_PERIOD_MS = millisecondsIn({ years: 100 });
/** "Now" is a little in the past by the time that it has been read. */
const GRACE_MS = 1000;

const PERIOD_EXAMPLES = 'Write it like "90s", "1h30m" or "2 days".';

/** When something should happen, in the user's or the model's words. */
export interface TimeRequest {
  at?: string;
  delay?: string;
  every?: string;
  cron?: string;
  timezone?: string;
}

export interface Plan {
  when: Timing;
  next: number;
}

/** Throws `InputError` for what is past, impossible or unclear. */
export async function planOf(
  request: TimeRequest,
  usual: { zone: string; now: number },
): Promise<Plan> {
  const given = [request.at, request.delay, request.every, request.cron, request.timezone];
  const [at, delay, every, cron, timezone] = given.map((text) => tidy(text));
  const zone = timezone ? readZone(timezone) : usual.zone;
  const now = DateTime.fromMillis(usual.now, { zone });
  if ((at && delay) || (cron && (at || delay || every))) {
    throw new InputError('Give one of at, delay, every and cron. Only every may have a start.');
  }
  if (cron) return byCron({ kind: 'cron', zone, pattern: cron }, usual.now);

  const period = every ? periodOf(every) : undefined;
  const first = at ? await readMoment(at, now) : now.plus(delayOf(delay, period));
  const start = Math.ceil(first.toMillis());
  const ownZone = first.zoneName ?? zone;
  if (period) {
    const when: Timing = { kind: 'every', zone: ownZone, start, period };
    return { when, next: nextAfter(when, usual.now - GRACE_MS) ?? start };
  }
  if (start >= usual.now - GRACE_MS) {
    return { when: { kind: 'once', zone: ownZone, at: start }, next: start };
  }
  const [then, present] = [start, usual.now].map((time) => describeTime(time, ownZone));
  throw new InputError(`${then} is in the past. It is now ${present}.`);
}

function tidy(text = ''): string {
  if (text.length > MAX_CHARS) throw new InputError(`A time has at most ${MAX_CHARS} characters.`);
  return text.normalize('NFKC').replace(/\s+/g, ' ').trim();
}

function delayOf(text: string | undefined, period: Period | undefined): Period {
  if (!text && period) return period;
  if (!text) throw new InputError('Say when: give at, delay, every or cron.');
  return checked(text, readDelay(text), PERIOD_EXAMPLES);
}

function periodOf(text: string): Period {
  const period = readPeriod(text.replace(/^(every |each |每隔?)/i, ''));
  return checked(text, period, `${PERIOD_EXAMPLES} For days of the week, use cron.`);
}

function checked(text: string, period: Period | undefined, advice: string): Period {
  const shown = JSON.stringify(text);
  if (!period) throw new InputError(`${shown} is not a length of time with its unit. ${advice}`);
  const length = millisecondsIn(period);
  const isForward = Object.values(period).every((amount) => amount >= 0);
  if (isForward && length >= MIN_PERIOD_MS && length <= MAX_PERIOD_MS) return period;
  throw new InputError(`${shown} is not between a second and 100 years.`);
}

function byCron(when: Extract<Timing, { kind: 'cron' }>, now: number): Plan {
  const shown = JSON.stringify(when.pattern);
  let next: number | undefined;
  try {
    // croner would take it for a date.
    if (when.pattern.includes(':')) throw new Error('it has a colon.');
    next = nextAfter(when, now);
  } catch (cause) {
    const why = messageOf(cause).replace(/^Cron\w*: /, '');
    throw new InputError(`${shown} is not a cron pattern like "0 9 * * MON-FRI": ${why}`, {
      cause,
    });
  }
  if (next === undefined) throw new InputError(`The cron pattern ${shown} names no future time.`);
  return { when, next };
}
