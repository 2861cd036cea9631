import { Cron } from 'croner';
import { DateTime, Duration, FixedOffsetZone } from 'luxon';
import type { Period, Timing, Trigger } from '../../../protocol/organiser/records.js';
import { millisecondsIn } from './period.js';
import { describeTime } from './zone.js';

/** The first occurrence that is later than `time`, if there is one. */
export function nextAfter(timing: Timing, time: number): number | undefined {
  if (timing.kind === 'once') return timing.at > time ? timing.at : undefined;
  if (timing.kind === 'cron') return cronOf(timing).nextRun(new Date(time))?.getTime();

  // Each is counted from the start, or a short month or a skipped hour would shift all later ones.
  const start = DateTime.fromMillis(timing.start, { zone: timing.zone });
  const period = Duration.fromObject(timing.period);
  const passed = Math.floor((time - timing.start) / millisecondsIn(timing.period));
  for (let count = Math.max(0, passed - 1); ; count++) {
    const occurrence = start.plus(period.mapUnits((amount) => amount * count)).toMillis();
    if (Number.isNaN(occurrence)) return undefined;
    if (occurrence > time) return Math.ceil(occurrence);
  }
}

function cronOf({ pattern, zone }: Extract<Timing, { kind: 'cron' }>): Cron {
  const fixed = FixedOffsetZone.parseSpecifier(zone) as FixedOffsetZone | null;
  const place = fixed ? { utcOffset: fixed.offset(0) } : { timezone: zone };
  return new Cron(pattern, { ...place, sloppyRanges: true });
}

export function describeWhen(when: Trigger['when']): string {
  switch (when.kind) {
    case 'once':
      return `once, ${describeTime(when.at, when.zone)}`;
    case 'every':
      return `every ${describePeriod(when.period)}`;
    case 'cron':
      return `cron ${when.pattern}`;
    case 'event':
      return `on ${when.event} ${when.path ?? ''}`.trim();
  }
}

/** Undefined for a subscription, and for a schedule whose last job is under way. */
export function describeNext({ when, next }: Pick<Trigger, 'when' | 'next'>): string | undefined {
  return when.kind === 'event' || next === undefined ? undefined : describeTime(next, when.zone);
}

function describePeriod(period: Period): string {
  return Duration.fromObject(period, { locale: 'en-US' }).toHuman();
}
