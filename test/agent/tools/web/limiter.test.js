import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Limiter, shareLimits } from '../../../../dist/agent/tools/web/net/limiter.js';

const { signal } = new AbortController();
const MODULE = new URL('../../../../dist/agent/tools/web/net/limiter.js', import.meta.url).href;
const HOUR_MS = 3_600_000;

const COUNT_TURNS = `
  const { parentPort, workerData } = require('node:worker_threads');
  import(${JSON.stringify(MODULE)}).then(async ({ Limiter }) => {
    const limiter = new Limiter(workerData, 0);
    const take = () => limiter.run(async () => {}, new AbortController().signal);
    const turns = await Promise.allSettled(Array.from({ length: 100 }, take));
    parentPort.postMessage(turns.filter(({ status }) => status === 'fulfilled').length);
  });`;

test("worker threads together keep to one service's rate", async () => {
  const workerData = shareLimits({ requests: 150, perMs: HOUR_MS });
  const count = async () =>
    (await once(new Worker(COUNT_TURNS, { eval: true, workerData }), 'message'))[0];

  const [first, second] = await Promise.all([count(), count()]);

  assert.is(first + second, 150);
});

test('no more requests are in flight than a service allows, and a failure frees its place', async () => {
  const limits = shareLimits({ requests: 100, perMs: HOUR_MS, concurrent: 2 });
  let inFlight = 0;
  const seen = [];
  const work = async () => {
    seen.push(++inFlight);
    await new Promise(setImmediate);
    inFlight--;
    throw new Error('failed');
  };

  await Promise.allSettled(
    Array.from({ length: 6 }, () => new Limiter(limits, HOUR_MS).run(work, signal)),
  );

  assert.equal([seen.length, Math.max(...seen)], [6, 2]);
});

test.run();
