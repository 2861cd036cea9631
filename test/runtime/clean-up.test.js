import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { refTo } from '../../dist/protocol/contract.js';
import { EmbeddedBackend } from '../../dist/runtime/embedded/backend.js';
import { storedDataOf } from '../../dist/runtime/router/queries.js';
import { withFolder } from '../support/folder.js';
import { testWithNats } from '../support/nats.js';
import { hoarder, LARGE } from './support/cleaning-actors.js';
import { withNatsRig } from './support/nats-rig.js';
import { failureOf } from './support/rig.js';

/** On the node's disk, and in the object store. */
async function largeCopies({ backend, scope }) {
  const folder = join(await backend.files.cacheFolder(scope), '..');
  const sizes = readdirSync(folder, { recursive: true }).map(
    (path) => statSync(join(folder, path)).size,
  );
  const { size } = await (await backend.broker.js.views.os('lilith_files')).status();
  return [sizes.filter((bytes) => bytes >= LARGE).length, Math.floor(size / LARGE)];
}

testWithNats(test)('large files go after a reply, a crash or a cancellation, and no sooner', () =>
  withNatsRig(
    async (rig) => {
      const { runtime, scope } = rig;
      const ask = (ending) => runtime.ask(refTo(hoarder, scope, ending), ending, ending);

      await ask('replies');
      assert.match((await failureOf(ask('crashes'))).message, 'It broke.');
      assert.equal(await largeCopies(rig), [0, 0]);

      assert.match((await failureOf(ask('waits'))).message, 'It is away.');
      assert.equal(await largeCopies(rig), [1, 1]);
      await runtime.cancel(refTo(hoarder, scope, 'waits').address, 'waits');
      await rig.settled();
      assert.equal(await largeCopies(rig), [0, 0]);
    },
    { entry: 'cleaning-actors.js' },
  ),
);

test('a query that asks for its cache after an erasure leaves no folder of the scope', () =>
  withFolder({}, (folder) =>
    EmbeddedBackend.use(folder, async (backend) => {
      const scope = await backend.scopes.share('shared.gone');
      const stored = storedDataOf(backend, refTo(hoarder, scope, 'one').address);
      await stored.cacheFolder();
      await backend.scopes.renew(scope);

      assert.is((await stored.cacheFolder().catch((error) => error)).name, 'ScopeErased');
      assert.equal(readdirSync(join(folder, 'files')), []);
    }),
  ));

test.run();
