import * as assert from 'uvu/assert';
import { Suspended } from '../../../dist/runtime/errors.js';
import { failureOf } from '../support/rig.js';

/** What every back end must do. */
export function promiseRecovery(test, withRig) {
  test('after its thread dies a handler goes on, and only the unfinished read runs again', () =>
    withRig(async (rig) => {
      rig.world.order('first', 'one');
      rig.world.order('second', 'die', 'two');

      const reply = await rig.play([
        ['read', 'first'],
        ['read', 'second'],
      ]);

      assert.equal(reply, ['one', 'two']);
      assert.equal([rig.world.count('first'), rig.world.count('second')], [1, 2]);
    }));

  test('a write that a crash cut off never runs again, and its outcome is unknown', () =>
    withRig(async (rig) => {
      rig.world.order('pay', 'die');

      assert.equal(await rig.play([['write', 'pay']]), ['unknown']);
      assert.is(rig.world.count('pay'), 1);
    }));

  test('parallel steps get their own results back, whatever order they finished in', () =>
    withRig(async (rig) => {
      const slow = rig.world.hold('slow');
      rig.world.order('quick', 'Q');
      rig.world.order('crash', 'throw');
      const reply = rig.play([
        ['together', ['read', 'slow'], ['read', 'quick'], ['read', 'crash']],
      ]);
      await slow.reached;
      slow.release('S');

      assert.equal(await reply, [['S', 'Q', 'ok']]);
      assert.equal([rig.world.count('slow'), rig.world.count('quick')], [1, 1]);
    }));

  test('a step name that is used twice fails the message and is named', () =>
    withRig(async (rig) => {
      const error = await failureOf(
        rig.play([
          ['read', 'twin'],
          ['read', 'twin'],
        ]),
      );

      assert.match(error.message, 'twin is used twice');
    }));

  test('a replayed step with another input suspends the message and is named', () =>
    withRig(async (rig) => {
      rig.world.order('source', 'old', 'new');
      rig.world.order('crash', 'throw');

      const error = await failureOf(
        rig.play([
          ['readWithInputFrom', 'tool', 'source'],
          ['read', 'crash'],
        ]),
      );

      assert.is(error.reason, 'replay');
      assert.match(error.message, 'Step tool');
    }));

  test('a message that keeps failing ends with its cause, and the next one runs', () =>
    withRig(async (rig) => {
      rig.world.order('fuse', 'throw', 'throw', 'throw');

      const [error, next] = await Promise.all([
        failureOf(rig.play([['read', 'fuse']])),
        rig.play([['read', 'next']]),
      ]);

      assert.is(error.message, 'fuse broke');
      assert.equal(next, ['ok']);
    }));

  test('crashes with progress between them never use up the restarts', () =>
    withRig(async (rig) => {
      const names = ['a', 'b', 'c', 'd', 'e'];
      for (const name of names) rig.world.order(name, 'throw');

      assert.equal(
        await rig.play(names.map((name) => ['read', name])),
        names.map(() => 'ok'),
      );
    }));

  test('a message that kills every thread it runs on fails alone, and its neighbour finishes', () =>
    withRig(async (rig) => {
      let release;
      const released = new Promise((resolve) => (release = resolve));
      rig.world.order('slow', ...Array(10).fill(() => released));
      rig.world.order('poison', ...Array(10).fill('die'));
      const neighbour = rig.play([['read', 'slow']], { actor: 'neighbour' });

      const error = await failureOf(rig.play([['read', 'poison']]));
      release('done');

      assert.match(error.message, 'worker thread died');
      assert.equal(await neighbour, ['done']);
    }));

  test('a suspended message stores no reply, counts no restart, and goes on where it was', () =>
    withRig(async (rig) => {
      const moves = [
        ['read', 'paid'],
        ['read', 'model'],
      ];
      rig.world.order('model', ...Array(4).fill('suspend'));
      for (let round = 0; round < 4; round++) {
        assert.is((await failureOf(rig.play(moves, { id: 'job' }))).reason, 'outage');
        await rig.runtime.idle();
      }

      assert.equal(await rig.play(moves, { id: 'job' }), ['ok', 'ok']);
      assert.is(rig.world.count('paid'), 1);
    }));

  test('a handler cannot turn its suspension into a reply by catching it', () =>
    withRig(async (rig) => {
      rig.world.order('model', 'suspend');

      assert.is((await failureOf(rig.play([['swallow', ['read', 'model']]]))).reason, 'outage');
    }));

  test("a child's suspension suspends its parent, which later finds the same child", () =>
    withRig(async (rig) => {
      const moves = [
        [
          'ask',
          'child',
          [
            ['read', 'paid'],
            ['read', 'model'],
          ],
        ],
      ];
      rig.world.order('model', 'suspend');
      assert.is((await failureOf(rig.play(moves, { id: 'job' }))).reason, 'outage');

      await rig.restart();

      assert.equal(await rig.play(moves, { id: 'job' }), [['ok', 'ok']]);
      assert.is(rig.world.count('paid'), 1);
    }));

  test('a pause aborts a read and lets a write finish', () =>
    withRig(async (rig) => {
      const [read, write] = [rig.world.hold('look'), rig.world.hold('pay')];
      const moves = [['together', ['read', 'look'], ['write', 'pay']]];
      const paused = failureOf(rig.play(moves, { id: 'job' }));
      await Promise.all([read.reached, write.reached]);

      rig.runtime.pause('puppet');
      await rig.runtime.ask(rig.counter(), 0);
      write.release('paid');
      assert.is((await paused).reason, 'paused');
      await rig.restart();

      assert.equal(await rig.play(moves, { id: 'job' }), [['ok', 'paid']]);
      assert.is(rig.world.count('pay'), 1);
    }));

  test('what a message sent is sent again if it was lost, and takes effect once', () =>
    withRig(async (rig) => {
      const { delivery } = rig.backend;
      const send = delivery.send.bind(delivery);
      delivery.send = (envelope) =>
        envelope.body === 20 ? Promise.reject(new Suspended('disk', 'full')) : send(envelope);
      await failureOf(
        rig.play([
          ['add', 'arrives', 'a', 1],
          ['add', 'is-lost', 'a', 20],
        ]),
      );

      await rig.restart();
      await rig.play([]);
      await rig.settled();

      assert.is(await rig.runtime.ask(rig.counter(), 0), 21);
    }));

  test('a notice whose handler keeps crashing is suspended, and never lost', () =>
    withRig(async (rig) => {
      rig.world.order('notice', 'throw', 'throw', 'throw');
      await rig.runtime.tell(rig.counter(), { delegate: [] });
      assert.match((await rig.event(({ reason }) => reason === 'crash')).message, 'notice broke');

      await rig.restart();

      assert.is((await rig.event(({ topic }) => topic === 'notice')).body.outcome.kind, 'replied');
    }));

  test('a worker that cannot start suspends messages and fails none', () =>
    withRig(
      async (rig) => {
        const error = await failureOf(rig.play([]));

        assert.is(error.reason, 'worker');
        assert.match(error.message, 'missing.js');
      },
      { entry: './missing.js' },
    ));
}
