import { cp, mkdir, readdir, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { someOf } from '../../../agent/text/clip.js';
import { codeOf, InputError } from '../../../protocol/errors.js';
import { lockOf, makeMissingFiles } from '../../../runtime/store/environment.js';
import { flush, namesIn } from '../../../runtime/store/files.js';
import { isMark } from '../../../runtime/store/marks.js';
import { whileReplacing } from '../../../runtime/store/replacing.js';
import { STORE_FILE } from '../../../runtime/store/store.js';
import type { Home } from '../../settings/environment.js';
import {
  checkApart,
  flushAndList,
  MANIFEST_FILE,
  readManifest,
  REPLACED,
  RESTORING,
  STORE,
  type Manifest,
} from './layout.js';
import { Mirror } from './mirror.js';

const DATABASE = join(STORE, STORE_FILE);
/** These belong to the store's records, and so go with them even if the backup has none. */
const OF_THE_STORE = ['workspaces', 'runs'];
const MAX_NAMED_FILES = 5;

export interface Restored {
  manifest: Manifest;
  /** Holds what the home had before, if it had anything. */
  replaced: string | undefined;
}

/** Changes nothing unless the whole backup is sound and no process uses the store. */
export async function restore(
  home: Home,
  folder: string,
  { replace = false } = {},
): Promise<Restored> {
  await checkApart(home, folder);
  const manifest = await readManifest(folder);
  await mkdir(home.store, { recursive: true, mode: 0o700 });
  return whileReplacing(home.store, async () => {
    const inTheWay = await partsInTheWay(home, await readdir(folder));
    if (inTheWay.length > 0 && !replace) {
      throw new InputError(
        `${home.root} already holds data. Add --replace to move that aside, or set LILITH_HOME ` +
          'to a new folder.',
      );
    }
    const gathered = join(home.root, RESTORING);
    try {
      await gather(folder, manifest, gathered);
      const time = new Date().toISOString().replace(/[-:]/g, '');
      const aside = join(home.root, REPLACED + time);
      await swap(home, inTheWay, aside, gathered);
      return { manifest, replaced: inTheWay.length > 0 ? aside : undefined };
    } finally {
      await rm(gathered, { recursive: true, force: true });
    }
  });
}

/** The database comes first. Its lock file holds no data, and is not among them. */
async function partsInTheWay(home: Home, inBackup: string[]): Promise<string[]> {
  const inStore = (await readdir(home.store)).filter((name) => !isMark(name));
  const paths = new Set([
    DATABASE,
    ...inStore.map((name) => join(STORE, name)),
    ...OF_THE_STORE,
    ...inBackup,
  ]);
  for (const path of [STORE, lockOf(DATABASE)]) paths.delete(path);
  const parts: string[] = [];
  for (const path of paths) if (await holdsAnything(join(home.root, path))) parts.push(path);
  return parts;
}

async function holdsAnything(path: string): Promise<boolean> {
  const stats = await stat(path).catch(() => undefined);
  return stats?.isDirectory() ? (await readdir(path)).length > 0 : stats !== undefined;
}

async function gather(backup: string, manifest: Manifest, gathered: string): Promise<void> {
  await rm(gathered, { recursive: true, force: true });
  await mkdir(gathered, { mode: 0o700 });
  const isWanted = (path: string): boolean => path !== MANIFEST_FILE && path !== lockOf(DATABASE);
  await new Mirror(backup, gathered, isWanted).update();
  const hashes = new Map((await flushAndList(gathered)).map(({ path, sha256 }) => [path, sha256]));
  const damaged = manifest.files.filter(({ path, sha256 }) => hashes.get(path) !== sha256);
  const paths = hashes.has(DATABASE) ? damaged.map(({ path }) => path) : [DATABASE];
  if (paths.length === 0) return;
  throw new InputError(
    `The backup in ${backup} is damaged, and nothing was restored. Missing or changed: ` +
      `${someOf(paths, MAX_NAMED_FILES)}.`,
  );
}

/** The database leaves first and arrives last. Cut off in between, the store counts as damaged. */
async function swap(home: Home, leaving: string[], aside: string, gathered: string): Promise<void> {
  const lock = join(home.root, lockOf(DATABASE));
  await writeFile(lock, '', { mode: 0o600 });
  for (const path of leaving) await move(join(home.root, path), join(aside, path));
  const inStore = (await namesIn(join(gathered, STORE))).map((name) => join(STORE, name));
  const arriving = [...(await readdir(gathered)), ...inStore].filter(
    (path) => path !== STORE && path !== DATABASE,
  );
  for (const path of [...arriving, DATABASE]) {
    await move(join(gathered, path), join(home.root, path));
  }
  await rm(lock);
  await makeMissingFiles(join(home.root, DATABASE));
  for (const folder of [home.store, home.root]) await flush(folder);
}

async function move(from: string, to: string): Promise<void> {
  await mkdir(dirname(to), { recursive: true, mode: 0o700 });
  try {
    await rename(from, to);
  } catch (error) {
    // One end is on another disk, or is a link to an empty folder.
    if (codeOf(error) !== 'EXDEV' && codeOf(error) !== 'ENOTDIR') throw error;
    await cp(from, await realpath(to).catch(() => to), { recursive: true, verbatimSymlinks: true });
    await rm(from, { recursive: true });
  }
}
