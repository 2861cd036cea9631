import { chmod, rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { Claims } from './claims.js';
import { diskFailure } from '../errors.js';
import { flush, LocalFiles, namesIn } from '../store/files.js';
import { whileReplacing } from '../store/replacing.js';
import { Store, STORE_FILE } from '../store/store.js';

export interface Compacted {
  bytesBefore: number;
  bytesAfter: number;
}

/**
 * Replaces the store's file with a copy that has no free pages, and so none of what was erased.
 * Throws `InputError` if another process has the store open. A crash leaves the old file whole.
 */
export function compactStore(folder: string): Promise<Compacted> {
  const path = join(folder, STORE_FILE);
  const copy = `${path}.compacted`;
  return whileReplacing(folder, () =>
    Store.use(folder, async (store) => {
      store.ensureChecked();
      await removeErasedFiles(store);
      const before = await stat(path);
      await writeCopy(store, copy, before.mode);
      await rename(copy, path);
      await flush(folder);
      return { bytesBefore: before.size, bytesAfter: (await stat(path)).size };
    }),
  );
}

async function writeCopy(store: Store, path: string, mode: number): Promise<void> {
  await rm(path, { force: true });
  try {
    await store.copyTo(path);
    await chmod(path, mode);
    await flush(path);
  } catch (error) {
    await rm(path, { force: true });
    throw diskFailure(error);
  }
}

/** A crash may have come between the erasure of a scope's entries and that of its files. */
async function removeErasedFiles(store: Store): Promise<void> {
  const folder = join(store.folder, 'files');
  const claims = new Claims(store);
  const files = new LocalFiles(folder);
  for (const scope of await namesIn(folder)) {
    if (claims.isErased(scope)) await files.erase(scope);
  }
}
