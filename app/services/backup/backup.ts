import { existsSync, statSync } from 'node:fs';
import { chmod, mkdir, readdir, rm } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { InputError, messageOf } from '../../../protocol/errors.js';
import { Claims } from '../../../runtime/embedded/claims.js';
import { EmbeddedFiles } from '../../../runtime/embedded/files.js';
import { lockOf } from '../../../runtime/store/environment.js';
import { namesIn, SHA256 } from '../../../runtime/store/files.js';
import { Store, STORE_FILE } from '../../../runtime/store/store.js';
import type { Home } from '../../settings/environment.js';
import { checkApart, isCopied, STORE, writeManifest, type Manifest } from './layout.js';
import { Mirror } from './mirror.js';

const POLL_MS = 2;

export interface Backup {
  manifest: Manifest;
  /** Stored files that were damaged or missing already. The backup has them as they are. */
  damaged: string[];
  unreadable: string[];
}

/** Copies the home as it was at one moment, while other processes go on using it. */
export async function backUp(home: Home, folder: string): Promise<Backup> {
  await checkApart(home, folder);
  if (![STORE_FILE, lockOf(STORE_FILE)].some((name) => existsSync(join(home.store, name)))) {
    throw new InputError(`${home.root} has no store to back up.`);
  }
  return Store.use(home.store, async (store) => {
    store.ensureChecked();
    await makeEmptyFolder(folder);
    try {
      return await fill(folder, home, store);
    } catch (cause) {
      for (const name of await namesIn(folder)) await rm(join(folder, name), { recursive: true });
      throw new Error(`The backup in ${folder} failed: ${messageOf(cause)}`, { cause });
    }
  });
}

async function makeEmptyFolder(folder: string): Promise<void> {
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    if ((await readdir(folder)).length > 0) throw new Error('it is not empty');
    await chmod(folder, 0o700);
  } catch (cause) {
    const fix = 'Give a new or empty folder of your own.';
    throw new InputError(`Cannot back up to ${folder} (${messageOf(cause)}). ${fix}`, { cause });
  }
}

async function fill(folder: string, home: Home, store: Store): Promise<Backup> {
  const mirror = new Mirror(home.root, folder, isCopied);
  const database = join(folder, STORE, STORE_FILE);
  const at = await copyAtOneMoment(store, mirror, database);
  await chmod(database, 0o600);
  const missing = await Store.use(join(folder, STORE), async (copy) => {
    await new Claims(copy).forgetOwners();
    return new EmbeddedFiles(copy).findMissing().map((path) => relative(folder, path));
  });
  await rm(lockOf(database));

  const manifest = await writeManifest(folder, at);
  const damaged = manifest.files
    .filter(({ path, sha256 }) => isStoredFile(path) && basename(path) !== sha256)
    .map(({ path }) => path);
  const inHome = (path: string): string => join(home.root, path);
  return {
    manifest,
    damaged: [...damaged, ...missing].map(inHome),
    unreadable: mirror.unreadable.map(inHome),
  };
}

function isStoredFile(path: string): boolean {
  return path.startsWith(`${STORE}/`) && SHA256.test(basename(path));
}

/**
 * Files change only in steps that the journal has begun. So files that are copied between two
 * commits fit the database as they would after a crash.
 */
async function copyAtOneMoment(store: Store, mirror: Mirror, database: string): Promise<Date> {
  const commit = store.lastCommit();
  await mirror.update();
  if (store.lastCommit() === commit) await store.copyTo(database);
  if (store.lastCommit() === commit) return new Date();

  // Others are writing. They wait while what they have changed is copied.
  await rm(database, { force: true });
  const { copying, at } = await store.transact(async () => {
    await mirror.update();
    const copying = store.copyTo(database);
    let hasEnded = false;
    copying.catch(() => {}).finally(() => (hasEnded = true));
    // The copy has its snapshot by the time that it writes.
    while (!hasEnded && !statSync(database, { throwIfNoEntry: false })?.size) await delay(POLL_MS);
    return { copying, at: new Date() };
  });
  await copying;
  return at;
}
