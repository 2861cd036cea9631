import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Slots } from '../../../../dist/agent/tools/browser/chromium/slots.js';
import { until } from '../../../support/until.js';

function windowIn(slots, events, name) {
  const gone = new AbortController();
  const slot = slots.newSlot(() => (events.push(`${name} evicted`), gone.abort()), gone.signal);
  const start = (work) => slot.use(() => slot.take().then(() => (events.push(name), work)));
  return { start, close: () => gone.abort() };
}

test('windows past the bound wait in turn, and one that gave up takes no room', async () => {
  const [slots, events] = [new Slots(1, 60_000), []];
  const [a, b, c] = ['a', 'b', 'c'].map((name) => windowIn(slots, events, name));

  await a.start();
  void b.start();
  const last = c.start();
  await new Promise(setImmediate);
  assert.equal(events, ['a']);
  b.close();
  a.close();
  await last;

  assert.equal(events, ['a', 'c']);
});

test('an idle window makes room for one that waits, and a busy one never does', async () => {
  const [slots, events] = [new Slots(2, 0), []];
  const [busy, idle, late] = ['busy', 'idle', 'late'].map((name) => windowIn(slots, events, name));

  void busy.start(new Promise(() => {}));
  await idle.start();
  void late.start();
  await until(() => events.includes('late'));

  assert.equal(events, ['busy', 'idle', 'idle evicted', 'late']);
});

test.run();
