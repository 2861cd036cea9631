import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, truncate, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { hashOf } from '../../dist/protocol/codec.js';
import { pageDamaged } from '../../dist/runtime/store/damage.js';
import { LocalFiles } from '../../dist/runtime/store/files.js';
import { Store } from '../../dist/runtime/store/store.js';
import { withFolder } from '../support/folder.js';
import { testWithNats } from '../support/nats.js';
import { withNatsRig } from './support/nats-rig.js';
import { failureOf } from './support/rig.js';

const PAGE_BYTES = 8192;
const SEED = 10;

const change = fc.tuple(fc.nat(300), fc.constantFrom(null, 10, 900, 3000, 20_000));
const commits = fc.array(fc.array(change, { maxLength: 200, size: 'max' }), { minLength: 6 });

function apply(store, changes) {
  const table = store.table('records');
  return store.transact(() => {
    for (const [key, bytes] of changes) {
      if (bytes === null) table.removeSync(['run', key]);
      else table.putSync(['run', key], Buffer.alloc(bytes, key));
    }
  });
}

/** All that the store holds, or why it does not open. */
async function contentOf(folder, open = Store.open) {
  const store = await open(folder).catch((error) => error);
  if (store instanceof Error) return store.message;
  const content = [...store.table('records').getRange()].map(
    ({ key, value }) => key + hashOf(value),
  );
  await store.close();
  return content;
}

async function withFilledStore(use) {
  await withFolder({}, async (folder) => {
    const store = await Store.open(folder);
    for (const changes of fc.sample(commits, { seed: SEED, numRuns: 1 })[0]) {
      await apply(store, changes);
    }
    await store.close();
    await use(folder, join(folder, 'lilith.mdb'));
  });
}

test('a store that is halved, emptied or deleted is named, with the fix, and left as it is', () =>
  withFilledStore(async (folder, path) => {
    const half = (await readFile(path)).length / 2;
    const said = (fault) => new RegExp(`^The store ${path} is damaged \\(${fault}.*store restore`);

    await truncate(path, half);
    assert.match(await contentOf(folder), said(`it was cut short, at ${half} of`));
    await truncate(path, 0);
    assert.match(await contentOf(folder), said('it is empty'));
    await rm(path);
    assert.match(await contentOf(folder), said('it is missing'));
    await rm(`${path}-lock`);
    await mkdir(`${folder}/files`);
    assert.match(await contentOf(folder), said('it is missing'));
    assert.not(existsSync(path));

    assert.equal(await contentOf(folder, Store.openCache), [], 'a cache starts again');
  }));

test('wherever a store is cut or a page of its tables is wiped, it is refused or has lost nothing', () =>
  withFilledStore(async (folder, path) => {
    const [bytes, content] = [await readFile(path), await contentOf(folder)];
    let refused = 0;
    const harms = fc.tuple(fc.boolean(), fc.noBias(fc.nat(bytes.length - 1)));
    const property = fc.asyncProperty(harms, async ([isCut, at]) => {
      const start = at - (at % PAGE_BYTES);
      // The later pages of a large value have no header to check.
      fc.pre(isCut || bytes.readBigUInt64LE(start) === BigInt(start / PAGE_BYTES));
      const wiped = () => Buffer.from(bytes).fill(0, start, start + PAGE_BYTES);
      await writeFile(path, isCut ? bytes.subarray(0, at) : wiped());
      const found = await contentOf(folder);
      if (String(found).includes('is damaged')) refused++;
      else assert.equal(found, content);
    });
    await fc.assert(property, { seed: SEED, numRuns: 30, endOnFailure: true });
    assert.ok(refused > 10);
  }));

test('a page that is overwritten in an open store is a reason to suspend work', () =>
  withFilledStore((folder, path) =>
    Store.use(folder, async (store) => {
      const wiped = (await readFile(path)).fill(0, 2 * PAGE_BYTES);
      await writeFile(path, wiped, { flag: 'r+' });
      const error = await failureOf((async () => store.table('records').get(['run', 1]))());
      assert.is(pageDamaged(error)?.reason, 'damaged', error.message);
    }),
  ));

test('a sound store is never taken for a damaged one', () =>
  withFolder({}, async (folder) => {
    const store = await Store.open(folder);
    const property = fc.asyncProperty(commits, async (all) => {
      for (const changes of all) {
        await apply(store, changes);
        store.check();
      }
      await store.eraseScope('run');
      store.check();
    });
    await fc.assert(property, { seed: SEED, numRuns: 3 }).finally(() => store.close());
  }));

test('a stored file that has changed or gone suspends its work, and storing it again repairs it', () =>
  withFolder({}, async (folder) => {
    const files = new LocalFiles(folder);
    const content = Buffer.from('attachment');
    const hash = await files.put('run~1', content);
    const path = await files.pathOf('run~1', hash);

    for (const harm of [() => writeFile(path, 'attachmenT'), () => rm(path)]) {
      await harm();
      const { reason, message } = await failureOf(files.pathOf('run~1', hash));
      assert.equal([reason, message.includes(path)], ['damaged', true]);
      await files.put('run~1', content);
      assert.equal(await readFile(path), content);
    }
  }));

testWithNats(test)(
  'a node fetches a damaged copy again, and names an object that NATS has lost',
  () =>
    withNatsRig(async ({ backend: { files }, scope }) => {
      const hash = await files.put(scope, Buffer.from('attachment'));
      await truncate(await files.pathOf(scope, hash), 3);
      assert.is(await readFile(await files.pathOf(scope, hash), 'utf8'), 'attachment');

      await files.remove(scope, hash);
      assert.match(
        (await failureOf(files.read(scope, hash))).message,
        `${hash} in NATS is damaged`,
      );
    }),
);

test.run();
