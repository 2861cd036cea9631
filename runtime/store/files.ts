import { createHash } from 'node:crypto';
import { createReadStream, existsSync, readFileSync, statSync } from 'node:fs';
import { mkdir, open, readdir, readFile, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { hashOf } from '../../protocol/codec.js';
import { codeOf, messageOf } from '../../protocol/errors.js';
import type { FileStore } from '../backend.js';
import { diskFailure, isDiskFull } from '../errors.js';
import { fileDamaged } from './damage.js';

export const SHA256 = /^[0-9a-f]{64}$/;
export const CACHE = 'cache';
const CHUNK_BYTES = 2 ** 18;

/** Flushes a file's content, or a folder's list of names. */
export async function flush(path: string): Promise<void> {
  const handle = await open(path);
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}

export async function hashOfFile(path: string): Promise<string> {
  // Handing a small file to the thread pool would cost more than reading it.
  if (statSync(path).size <= CHUNK_BYTES) return hashOf(readFileSync(path));
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path, { highWaterMark: CHUNK_BYTES })) {
    hash.update(chunk as Buffer);
  }
  return hash.digest('hex');
}

/** What is wrong with a file that should have this hash, if anything. */
async function faultOf(path: string, hash: string): Promise<string | undefined> {
  try {
    return (await hashOfFile(path)) === hash ? undefined : 'its content has changed';
  } catch (error) {
    return codeOf(error) === 'ENOENT' ? 'it is missing' : `it cannot be read (${messageOf(error)})`;
  }
}

export function namesIn(folder: string): Promise<string[]> {
  return readdir(folder).catch(() => []);
}

async function bytesIn(folder: string): Promise<number> {
  let bytes = 0;
  for (const name of await readdir(folder)) bytes += (await stat(join(folder, name))).size;
  return bytes;
}

export class LocalFiles implements FileStore {
  constructor(private readonly folder: string) {}

  /** It also repairs a damaged copy of the same bytes. */
  async put(scope: string, bytes: Uint8Array): Promise<string> {
    const hash = hashOf(bytes);
    if (await this.has(scope, hash)) return hash;
    const path = this.placeOf(scope, hash);
    try {
      await mkdir(dirname(path), { recursive: true });
      await writeFileAtomic(path, Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
      await flush(dirname(path));
      return hash;
    } catch (error) {
      throw isDiskFull(error) ? diskFailure(error) : error;
    }
  }

  /** Checks the file's hash. Throws `Suspended` if it is damaged or missing. */
  async pathOf(scope: string, hash: string): Promise<string> {
    const path = this.placeOf(scope, hash);
    const fault = await faultOf(path, hash);
    if (fault) throw fileDamaged(path, fault);
    return path;
  }

  async read(scope: string, hash: string): Promise<Uint8Array> {
    const path = this.placeOf(scope, hash);
    const bytes = await readFile(path).catch(() => undefined);
    // `pathOf` says what is wrong.
    return bytes && hashOf(bytes) === hash ? bytes : readFile(await this.pathOf(scope, hash));
  }

  /** Whether the file is there, and whole. */
  async has(scope: string, hash: string): Promise<boolean> {
    return !(await faultOf(this.placeOf(scope, hash), hash));
  }

  /** The paths of the files whose content does not match their names. */
  async findDamaged(folder = this.folder): Promise<string[]> {
    const damaged: string[] = [];
    for (const name of await namesIn(folder)) {
      const path = join(folder, name);
      if (!SHA256.test(name)) damaged.push(...(name === CACHE ? [] : await this.findDamaged(path)));
      // Its scope may have been erased just now.
      else if ((await faultOf(path, name)) && existsSync(path)) damaged.push(path);
    }
    return damaged;
  }

  async cacheFolder(scope: string): Promise<string> {
    const folder = join(this.folder, scope, CACHE);
    await mkdir(folder, { recursive: true });
    return folder;
  }

  async cacheSizes(prefix: string): Promise<Map<string, number>> {
    const scopes = await namesIn(this.folder);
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

  /** Where the file belongs, whether or not it is there. */
  placeOf(scope: string, hash: string): string {
    if (!SHA256.test(hash)) throw new Error(`${hash} is not a file's hash`);
    return join(this.folder, scope, hash);
  }
}
