import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, open, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { hashOf } from '../../protocol/codec.js';
import type { FileStore } from '../backend.js';
import { diskFailure, isDiskFull } from '../errors.js';

const SHA256 = /^[0-9a-f]{64}$/;
const CACHE = 'cache';

/** Flushes a file's content, or a folder's list of names. */
export async function flush(path: string): Promise<void> {
  const handle = await open(path);
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}

async function bytesIn(folder: string): Promise<number> {
  let bytes = 0;
  for (const name of await readdir(folder)) bytes += (await stat(join(folder, name))).size;
  return bytes;
}

export class LocalFiles implements FileStore {
  constructor(private readonly folder: string) {}

  async put(scope: string, bytes: Uint8Array): Promise<string> {
    const hash = hashOf(bytes);
    const path = await this.pathOf(scope, hash);
    if (existsSync(path)) return hash;
    const partial = `${path}.${randomUUID()}`;
    try {
      await mkdir(dirname(path), { recursive: true });
      await writeFile(partial, bytes, { flush: true });
      await rename(partial, path);
      await flush(dirname(path));
      return hash;
    } catch (error) {
      await rm(partial, { force: true });
      throw isDiskFull(error) ? diskFailure(error) : error;
    }
  }

  pathOf(scope: string, hash: string): Promise<string> {
    if (!SHA256.test(hash)) return Promise.reject(new Error(`${hash} is not a file's hash`));
    return Promise.resolve(join(this.folder, scope, hash));
  }

  async cacheFolder(scope: string): Promise<string> {
    const folder = join(this.folder, scope, CACHE);
    await mkdir(folder, { recursive: true });
    return folder;
  }

  async cacheSizes(prefix: string): Promise<Map<string, number>> {
    const scopes = await readdir(this.folder).catch(() => []);
    const sizes = new Map<string, number>();
    for (const scope of scopes.filter((name) => name.startsWith(prefix))) {
      sizes.set(scope, await bytesIn(join(this.folder, scope, CACHE)).catch(() => 0));
    }
    return sizes;
  }

  erase(scope: string): Promise<void> {
    // A thread may be writing to the cache folder just now.
    return rm(join(this.folder, scope), { recursive: true, force: true, maxRetries: 3 });
  }
}
