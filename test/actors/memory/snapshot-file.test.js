import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { SnapshotFile } from '../../../dist/actors/memory/queries/index-cache.js';
import { withFolder } from '../../support/folder.js';

test('a saved index that is cut short or damaged counts as missing, and a partial one is cleared away', () =>
  withFolder({ 'a.index.partial': 'left by a killed writer' }, async (folder) => {
    const file = new SnapshotFile(folder, 'a.index');
    await file.write({ stamp: 'one', revision: 7, slots: [0, -1], retrieval: new Uint8Array(9) });
    const whole = await readFile(join(folder, 'a.index'));
    assert.is((await file.read()).revision, 7);
    assert.equal(await readdir(folder), ['a.index']);

    for (const bytes of [whole.subarray(0, -1), whole.with(whole.length - 1, 1), Buffer.alloc(4)]) {
      await writeFile(join(folder, 'a.index'), bytes);
      assert.is(await file.read(), undefined);
    }
  }));

test.run();
