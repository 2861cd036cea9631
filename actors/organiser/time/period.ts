import { Duration } from 'luxon';
import type { Period } from '../../../protocol/organiser/records.js';

const SPELLINGS_OF_UNITS = {
  seconds: 's|secs?|seconds?|秒钟?',
  minutes: 'm|mins?|minutes?|分钟?',
  hours: 'h|hrs?|hours?|hourly|小时|钟头',
  days: 'd|days?|daily|天|日',
  weeks: 'w|wks?|weeks?|weekly|周|星期',
  months: 'mos?|months?|monthly|月',
  years: 'y|yrs?|years?|yearly|年',
};

const NUMBER_WORDS: Record<string, number> = {
  ...countingFromOne('one two three four five six seven eight nine ten eleven twelve'),
  ...countingFromOne('一 二 三 四 五 六 七 八 九 十'),
  ...{ a: 1, an: 1, half: 0.5, 'half a': 0.5, 'half an': 0.5, 半: 0.5, 两: 2 },
  ...{ fifteen: 15, twenty: 20, thirty: 30, 十五: 15, 二十: 20, 三十: 30 },
};

function countingFromOne(words: string): Record<string, number> {
  return Object.fromEntries(words.split(' ').map((word, index) => [word, index + 1]));
}

const AMOUNT = String.raw`\d+(?:\.\d+)?|${Object.keys(NUMBER_WORDS).join('|')}`;
const UNIT = Object.entries(SPELLINGS_OF_UNITS).map(([unit, words]) => `(?<${unit}>${words})`);
const TERM = new RegExp(
  `(?<amount>${AMOUNT})? ?个?(?:${UNIT.join('|')})(?![a-z])(?<half> and a half)?(?:,? (?:and )?)?`,
  'gy',
);

/** Reads `90s`, `1h30m`, `an hour and a half`, `PT5M` or `10分钟`. Undefined for anything else. */
export function readPeriod(text: string): Period | undefined {
  const iso = Duration.fromISO(text.toUpperCase());
  if (iso.isValid) return iso.toObject() as Period;

  const terms = [...text.toLowerCase().matchAll(TERM)];
  const isWhole = text !== '' && terms.map(([term]) => term).join('') === text.toLowerCase();
  if (!isWhole) return undefined;
  const period: Period = {};
  for (const { groups = {} } of terms) {
    const { amount = '1', half } = groups;
    // Only a lone unit, as in "every day", needs no number.
    if (groups.amount === undefined && terms.length > 1) return undefined;
    const unit = Object.keys(SPELLINGS_OF_UNITS).find((name) => groups[name]) ?? '';
    period[unit] =
      (period[unit] ?? 0) + (NUMBER_WORDS[amount] ?? Number(amount)) + (half ? 0.5 : 0);
  }
  return period;
}

/** On average, since days and months differ in length. */
export function millisecondsIn(period: Period): number {
  return Duration.fromObject(period, { conversionAccuracy: 'longterm' }).as('milliseconds');
}
