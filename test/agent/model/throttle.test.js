import { setMaxListeners } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Throttle } from '../../../dist/agent/model/throttle.js';
import { errorOf } from './provider.js';

const TASKS = 200;

/** Runs rounds in which every task wants a slot, and gives the number admitted in each. */
async function simulate(rounds, outcomeOf) {
  const throttle = new Throttle();
  const { signal } = new AbortController();
  setMaxListeners(0, signal);
  let admitted = 0;
  const enter = () => throttle.enter(signal).then(() => admitted++);
  for (let task = 0; task < TASKS; task++) enter();

  const widths = [];
  for (let round = 0; round < rounds; round++) {
    await setImmediate();
    const width = admitted;
    admitted = 0;
    widths.push(width);
    // Refusals come back at once, and replies later.
    const outcomes = Array.from({ length: width }, (_, place) => outcomeOf(round, place)).reverse();
    for (const outcome of outcomes) {
      throttle.leave(outcome);
      enter();
    }
  }
  return widths;
}

test('concurrency falls to what the server takes, and recovers when it takes more', async () => {
  const widths = await simulate(45, (round, place) =>
    round < 30 && place >= 8 ? 'rate-limited' : 'served',
  );

  assert.is(widths[0], TASKS);
  assert.ok(
    widths.slice(20, 30).every((width) => width >= 6 && width <= 12),
    `${widths}`,
  );
  assert.is(widths.at(-1), TASKS);
});

test('stray 429s leave concurrency high', async () => {
  const dice = fc.sample(fc.noBias(fc.nat(29)), { seed: 1, numRuns: 30 * TASKS });
  const widths = await simulate(
    30,
    () => ['rate-limited', 'failed', 'failed'][dice.pop()] ?? 'served',
  );

  assert.ok(Math.min(...widths) > TASKS * 0.9, `${widths}`);
});

test('a call that is cancelled in the queue gives up its place', async () => {
  const throttle = new Throttle();
  const { signal } = new AbortController();
  await Promise.all([throttle.enter(signal), throttle.enter(signal)]);
  throttle.leave('rate-limited');
  const caller = new AbortController();
  const cancelled = throttle.enter(caller.signal);
  const next = throttle.enter(signal).then(() => 'admitted');

  caller.abort('stopped');
  throttle.leave('failed');

  assert.is(await errorOf(cancelled), 'stopped');
  assert.is(await Promise.race([next, setImmediate('stuck')]), 'admitted');
});

test.run();
