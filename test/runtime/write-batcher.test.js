import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { WriteBatcher } from '../../dist/runtime/store/write-batcher.js';

test('a quiet store starts a write at once, and a busy one starts its writes together, in order', async () => {
  const batcher = new WriteBatcher();
  const numbers = Array.from({ length: 40 }, (_, number) => number);
  const started = [];
  const write = (number) => batcher.run(async () => started.push(number));

  const early = numbers.slice(0, 30).map(write);
  const atOnce = started.length;
  assert.ok(atOnce > 0 && atOnce < 30);

  // Those that started have ended, but a later write still may not overtake the rest.
  await Promise.all(early.slice(0, atOnce));
  await Promise.all([...early, ...numbers.slice(30).map(write)]);
  assert.equal(started, numbers);

  void write(40);
  assert.is(started.at(-1), 40);
});

test.run();
