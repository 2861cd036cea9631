import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { UserMemories } from '../../../../dist/actors/memory/users.js';
import { EmbeddedBackend } from '../../../../dist/runtime/embedded/backend.js';
import { Runtime } from '../../../../dist/runtime/runtime.js';
import { failureOf } from '../../../runtime/support/rig.js';
import { bundledEntry } from '../../../support/bundled-entry.js';

/** One store and one worker thread for all the tests of a file, which keep to users of their own. */
export function sharedRig(test) {
  let count = 0;
  const rig = { newMemory: () => rig.users.memoryOf(`user ${++count}`) };
  test.before(async () => {
    rig.folder = await mkdtemp(join(tmpdir(), 'lilith-'));
    rig.backend = await EmbeddedBackend.open(rig.folder);
    const workers = {
      entry: await bundledEntry(new URL('./worker.js', import.meta.url)),
      threads: 1,
    };
    rig.runtime = new Runtime({ backend: rig.backend, workers });
    rig.users = new UserMemories(rig);
  });
  test.after(async () => {
    await rig.users.settled();
    await rig.runtime.close();
    await rig.backend.close();
    await rm(rig.folder, { recursive: true, force: true });
  });
  return rig;
}

export function fact(entity, attribute, value, more) {
  return { text: `The ${attribute} of ${entity} is ${value}.`, entity, attribute, value, ...more };
}

export function turns(count, textOf = (index) => `Remark number n${index}`) {
  return Array.from({ length: count }, (_, id) => ({ id, speaker: 'Ann', text: textOf(id) }));
}

export function textsOf({ records }) {
  return records.map(({ text }) => text);
}

export async function assertRefused(promise, code, words = '') {
  const error = await failureOf(promise);
  assert.is(error.code, code, error.message);
  assert.match(error.message, words);
}

/** The files under a folder that hold the text. */
export async function filesWith(folder, text, ending = '') {
  const found = [];
  for (const entry of await readdir(folder, { recursive: true, withFileTypes: true })) {
    // Closing any handle on LMDB's lock file would drop this process's locks.
    if (!entry.isFile() || entry.name.endsWith('-lock') || !entry.name.endsWith(ending)) continue;
    const path = join(entry.parentPath, entry.name);
    if ((await readFile(path)).includes(text)) found.push(path);
  }
  return found;
}
