import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { testWithNats } from '../support/nats.js';
import { until } from '../support/until.js';
import { withNatsRig } from './support/nats-rig.js';

testWithNats(test)(
  'a small record that is written while NATS is away is not taken for a large one',
  () =>
    withNatsRig(async (rig, server) => {
      const held = rig.world.hold('slow');
      const played = rig.play([['read', 'slow']]);
      await held.reached;
      await server.kill();
      await until(() => !rig.backend.broker.connection.info);
      const { journal } = rig.backend;
      const append = journal.append.bind(journal);
      const appending = new Promise((resolve) => {
        journal.append = (...args) => (resolve(), append(...args));
      });

      held.release('done');
      await appending;
      await server.restart();

      assert.equal(await played, ['done']);
      assert.is(await rig.countIn('files'), 0);
    }),
);

test.run();
