import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdir, readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { userScopeName } from '../../../../dist/actors/memory/port.js';
import { openMemories } from '../../../../dist/app/services/memory/open.js';
import { compactStore } from '../../../../dist/runtime/embedded/compaction.js';
import { runAgainstReference } from '../../../actors/memory/support/reference.js';
import { fact, filesWith, textsOf, turns } from '../../../actors/memory/support/rig.js';
import { failureOf } from '../../../runtime/support/rig.js';
import { withFolder } from '../../../support/folder.js';
import { testWithNats, withNats } from '../../../support/nats.js';
import { sendJson } from '../../../support/server.js';
import { until } from '../../../support/until.js';

const WRITER = fileURLToPath(new URL('./writer.js', import.meta.url));
const SECRET = 'zanzibar';
/** Enough for the index to be saved. */
const MANY = 2000;

/** Vectors are made in the background of every test here. They say nothing of their texts. */
const endpoint = createServer(async (request, response) => {
  const { input } = await json(request).catch(() => ({ input: [] }));
  sendJson(response, 200, { data: input.map(() => ({ embedding: [1, 2] })) });
});
await once(endpoint.listen(0, '127.0.0.1').unref(), 'listening');
const EMBEDDINGS = {
  LILITH_EMBEDDING_MODEL: 'constant',
  LILITH_EMBEDDING_BASE_URL: `http://127.0.0.1:${endpoint.address().port}`,
};
test.after(() => endpoint.close().closeAllConnections());

/** A command on each of these homes. `restart` restarts the first, and calls `between` meanwhile. */
async function withCommands(homes, nats, use) {
  const open = (home) => openMemories({ LILITH_HOME: home, ...EMBEDDINGS }, { nats });
  const all = [];
  async function restart(between = () => {}) {
    await all.shift().close();
    await between();
    all.unshift(await open(homes[0]));
    return all[0];
  }
  try {
    for (const home of homes) all.push(await open(home));
    await use({ all, restart });
  } finally {
    for (const memories of all) await memories.close();
  }
}

const withHome = (use) =>
  withFolder({}, (home) => withCommands([home], undefined, (commands) => use(commands, home)));
/** It reads no partial file, which may be renamed at any moment. */
const snapshotsWith = (home, text) => filesWith(home, text, '.index');

test('random operations of several users, with restarts, do what a simple reference does', () =>
  withHome(async (commands) => {
    const outcomes = await runAgainstReference(commands, { seed: 1, steps: 160, restarts: 2 });

    const kinds = [
      'inserted',
      'updated',
      'duplicate',
      'quarantined',
      'not_active',
      'not_found',
      'load',
      'reset',
    ];
    assert.equal(
      kinds.filter((kind) => !outcomes.has(kind)),
      [],
    );
  }));

test('no acknowledged write is lost to kill -9, and a command beside it takes the memory over', () =>
  withFolder({}, async (home) => {
    const writer = spawn(process.execPath, [WRITER, home, 'ann'], {
      stdio: ['pipe', 'pipe', 'inherit'],
      env: EMBEDDINGS,
    });
    const closed = once(writer, 'close');
    const acknowledged = [];
    createInterface(writer.stdout).on('line', (text) => acknowledged.push(text));
    try {
      await until(() => acknowledged.length >= 40);
      assert.match(
        (await failureOf(compactStore(join(home, 'store')))).message,
        `in use by process ${writer.pid}`,
      );

      await withCommands([home], undefined, async ({ all: [memories] }) => {
        const memory = memories.memoryOf('ann');
        const beside = memory.write({ text: 'From beside' });
        writer.kill('SIGKILL');
        await closed;
        acknowledged.push((await beside).record.text);

        const stored = textsOf(await memory.export());
        assert.equal(
          acknowledged.filter((text) => !stored.includes(text)),
          [],
        );
        assert.is(new Set(stored).size, stored.length);
        await memories.embedAll();
        assert.is((await memory.stats()).embeddings.records, stored.length);
        assert.equal((await memory.audit()).issues, []);
      });
    } finally {
      writer.kill('SIGKILL');
    }
  }));

test('a restart goes on from the saved index, and a deleted user is in no file once the store is compacted', () =>
  withHome(async ({ all: [first], restart }, home) => {
    await first.memoryOf('bob').write(fact('user', 'city', 'Oslo'));
    const { record } = await first.memoryOf('ann').write(fact('user', 'island', SECRET));
    await first.memoryOf('ann').ingest({ turns: turns(MANY) });
    await first
      .memoryOf('ann')
      .correct({ record_id: record.record_id, text: `I left ${SECRET} for Malta.` });
    const [snapshot] = await snapshotsWith(home, SECRET);
    const saved = await readFile(snapshot);

    const second = await restart();
    const ann = second.memoryOf('ann');
    assert.equal(textsOf(await ann.probe({ query: SECRET })), [`I left ${SECRET} for Malta.`]);
    assert.equal((await ann.audit()).issues, []);
    // An index that was built again would have been saved again.
    assert.ok(saved.equals(await readFile(snapshot)));

    await ann.session({ action: 'save', name: SECRET });
    assert.equal(await second.deleteUser('ann'), { deleted: true });
    assert.is((await ann.stats()).records, 0);
    const third = await restart(async () => {
      assert.equal(await filesWith(home, SECRET), [join(home, 'store', 'lilith.mdb')]);
      await compactStore(join(home, 'store'));
    });

    assert.equal(await filesWith(home, SECRET), []);
    assert.is((await third.memoryOf('bob').write(fact('user', 'city', 'Rome'))).action, 'updated');
  }));

testWithNats(test)(
  'on a cluster the reference holds across machines, and a deletion reaches each',
  () =>
    withNats({}, ({ url }) =>
      withFolder({}, (folder) => {
        const homes = [join(folder, 'one'), join(folder, 'two')];
        return withCommands(homes, url, async (commands) => {
          await runAgainstReference(commands, { seed: 2, steps: 16, restarts: 0 });
          const [one, two] = commands.all;
          await one.memoryOf('cy').ingest({ turns: turns(MANY, (index) => `${SECRET} n${index}`) });
          await two.memoryOf('cy').search({ query: SECRET });
          await until(async () => (await snapshotsWith(folder, SECRET)).length === 2);
          await two.memoryOf('cy').stats();

          await one.deleteUser('cy');

          const isGone = (paths) => paths.every((path) => !path.includes(userScopeName('cy')));
          // A listing fails if a folder is erased under it.
          await until(() => readdir(folder, { recursive: true }).then(isGone, () => false));
          assert.equal(textsOf(await two.memoryOf('cy').search({ query: SECRET })), []);
          for (const memories of commands.all.splice(0)) await memories.close();
          for (const home of homes) {
            const [cluster] = await readdir(join(home, 'cluster'));
            await compactStore(join(home, 'cluster', cluster));
          }
          assert.equal(await filesWith(folder, SECRET), []);
        });
      }),
    ),
);

test.run();
