import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { planOf } from '../../../dist/actors/organiser/time/plan.js';
import { nextAfter } from '../../../dist/actors/organiser/time/timing.js';

// A Friday, at 10:00 in Oslo. Its clocks go forward on the 30th, and back on 26 October.
const NOW = Date.parse('2031-03-28T09:00Z');

const plan = (wish, now = NOW) => planOf(wish, { zone: 'Europe/Oslo', now });
const utc = (time) => new Date(time).toISOString().replace(/(:00)?\.000Z$/, '');

async function occurrences(wish, count, now) {
  const { when, next } = await plan(wish, now);
  const times = [next];
  while (times.length < count) times.push(nextAfter(when, times.at(-1)));
  return times.map(utc);
}

test('times are read as people and models spell them', async () => {
  const spellings = {
    '2031-03-29T08:00': [
      ...['tomorrow 9am', ' Tomorrow  at 9 AM ', '9:00', 'tomorrow', 'Saturday 09:00'],
      ...['2031-03-29T09:00:00', '2031-03-29 09:00', '2031/3/29 9:00', '29.03.2031 09:00'],
      ...['March 29th, 2031 at 9am', 'on Saturday, 29 March 2031, 9:00', '3/29/2031 9am'],
      ...['2031-03-29T08:00:00.000Z', '2031-03-29T16:00+08:00', '2031-03-29 08:00 UTC'],
      ...['2031-03-29 17:00 Asia/Tokyo', '2031-03-29T09:00:00+01:00[Europe/Oslo]'],
      ...['明天早上9点', '2031年3月29日 9：00'],
    ],
    '2031-03-31T07:00': ['Monday 9am', 'in 3 days at 9am', '2031-03-31', '下周一上午九点'],
    '2031-03-28T10:30': ['in 90 minutes', 'in 1h30m', 'in an hour and a half', '90分钟后'],
    '2031-03-30T08:00': ['in 2 days', 'two days from now'],
    '2031-03-30T09:00': ['in 48 hours'],
    '2031-10-26T00:30': ['2031-10-26 02:30'],
  };
  for (const [expected, texts] of Object.entries(spellings)) {
    for (const at of texts) assert.is(utc((await plan({ at })).next), expected, at);
  }
  for (const delay of ['1800s', '30 min', 'half an hour', 'PT30M', '0.5h', 'in 30m', '半小时']) {
    assert.is(utc((await plan({ delay })).next), '2031-03-28T09:30', delay);
  }
});

test('a time that is past, impossible or unclear is refused with its cause', async () => {
  const refusals = [
    [{ at: 'today 8am' }, /08:00 Europe\/Oslo is in the past\. It is now Fri 2031-03-28 10:00/],
    [{ at: '2031-03-30 02:30' }, /the clocks skip it/],
    [{ at: '2031-02-30 09:00' }, /not one time that exists/],
    [{ at: '2031-04-01 25:00' }, /not one time that exists/],
    [{ at: 'every day at 9am' }, /not one time that exists/],
    [{ at: '04/05/2031 9:00' }, /could be either way/],
    [{ at: 'Monday 1 April 2031 9am' }, /is a Tuesday/],
    [{ at: '9am', timezone: 'BST' }, /names no one time zone/],
    [{ at: '9am', cron: '* * * * *' }, /Give one of/],
    [{ delay: '60' }, /with its unit/],
    [{ delay: '-5m' }, /not a length of time/],
    [{ every: '0s' }, /between a second and 100 years/],
    [{ every: 'weekday' }, /use cron/],
    [{ cron: '61 * * * *' }, /minute: 61/],
    [{ cron: '0 0 30 2 *' }, /names no future time/],
    [{}, /Say when/],
  ];
  for (const [wish, cause] of refusals) {
    const error = await plan(wish).catch((thrown) => thrown);
    assert.is(error.name, 'InputError', JSON.stringify(wish));
    assert.match(error.message, cause);
  }
});

test('days follow the wall clock across daylight saving, and hours do not', async () => {
  const mornings = ['2031-03-29T08:00', '2031-03-30T07:00', '2031-03-31T07:00'];
  assert.equal(await occurrences({ cron: '0 9 * * *' }, 3), mornings);
  assert.equal(await occurrences({ every: 'day', at: '9am' }, 3), mornings);
  assert.equal((await occurrences({ every: '24h', at: '9am' }, 2))[1], '2031-03-30T08:00');
  assert.equal(await occurrences({ cron: '0 9 * * *', timezone: 'GMT+5:30' }, 1), [
    '2031-03-29T03:30',
  ]);
});

test('a daily time that the clocks skip or repeat fires once on that day', async () => {
  for (const wish of [{ cron: '30 2 * * *' }, { every: 'day', at: '2:30' }]) {
    for (const now of [NOW, Date.parse('2031-10-24T09:00Z')]) {
      const days = (await occurrences(wish, 3, now)).map((time) => Number(time.slice(8, 10)));
      assert.equal(days, [days[0], days[0] + 1, days[0] + 2]);
    }
  }
});

test('a monthly schedule comes back to the 31st after a short month', async () => {
  const times = await occurrences({ every: 'month', at: '2031-03-31 12:00' }, 3);
  assert.equal(times, ['2031-03-31T10:00', '2031-04-30T10:00', '2031-05-31T10:00']);
});

test('however long a server was away, an interval goes on at its very next occurrence', () => {
  const periods = [{ minutes: 7 }, { hours: 5 }, { days: 1 }, { weeks: 2 }, { months: 1 }];
  const away = fc.integer({ min: 0, max: 10 * 366 * 86_400 });
  const property = fc.property(fc.constantFrom(...periods), away, (period, seconds) => {
    const when = { kind: 'every', zone: 'America/New_York', start: NOW, period };
    const time = NOW + seconds * 1000;
    const next = nextAfter(when, time);
    return next > time && nextAfter(when, next - 1) === next && nextAfter(when, next) > next;
  });
  fc.assert(property, { seed: 6, numRuns: 60 });
});

test.run();
