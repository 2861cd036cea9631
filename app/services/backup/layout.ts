// Which parts of a home a backup holds.
import { readdir, realpath, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join, sep } from 'node:path';
import pLimit from 'p-limit';
import { z } from 'zod';
import { InputError } from '../../../protocol/errors.js';
import { FILES_FOLDER } from '../../../runtime/store/environment.js';
import { CACHE, flush, hashOfFile } from '../../../runtime/store/files.js';
import type { Home } from '../../settings/environment.js';
import { readOptionalText } from '../../settings/text-file.js';
import { VERSION } from '../../settings/version.js';

export const MANIFEST_FILE = 'lilith-backup.json';
const FORMAT = 1;
const FILES_AT_ONCE = 16;
export const STORE = 'store';
/** Where a restore gathers the backup's files, and how the folder for what it replaces starts. */
export const RESTORING = '.restoring';
export const REPLACED = 'replaced-';

/** What is fetched again from a cluster, or describes a process of this machine. */
const LEFT_OUT = ['cluster', 'scratch', 'servers', 'jobs', 'lost+found', RESTORING];

const HALF_WRITTEN = /\/[\da-f]{64}\.[\da-f-]+$/;

const Manifest = z.object({
  format: z.literal(FORMAT),
  lilith: z.string(),
  created_at: z.string(),
  files: z.array(z.object({ path: z.string(), bytes: z.int(), sha256: z.string() })),
});
export type Manifest = z.infer<typeof Manifest>;

/** Flushes everything below `folder`, and describes each file as the disk has it. */
export async function flushAndList(folder: string): Promise<Manifest['files']> {
  const limit = pLimit(FILES_AT_ONCE);
  const describe = async (path: string): Promise<Manifest['files']> => {
    const file = join(folder, path);
    await flush(file);
    return [{ path, bytes: (await stat(file)).size, sha256: await hashOfFile(file) }];
  };
  const list = async (parent: string): Promise<Manifest['files']> => {
    await limit(flush, join(folder, parent));
    const entries = await readdir(join(folder, parent), { withFileTypes: true });
    const lists = entries.map(async (entry) => {
      const path = join(parent, entry.name);
      if (entry.isDirectory()) return list(path);
      return entry.isFile() ? limit(describe, path) : [];
    });
    return (await Promise.all(lists)).flat();
  };
  return list('');
}

export async function writeManifest(folder: string, at: Date): Promise<Manifest> {
  const files = await flushAndList(folder);
  const manifest = {
    format: FORMAT,
    lilith: VERSION,
    created_at: at.toISOString(),
    files,
  } as const;
  const text = JSON.stringify(manifest, null, 1);
  await writeFile(join(folder, MANIFEST_FILE), text, { mode: 0o600, flush: true });
  await flush(folder);
  return manifest;
}

export async function readManifest(folder: string): Promise<Manifest> {
  const path = join(folder, MANIFEST_FILE);
  const text = await readOptionalText(path);
  if (text === undefined) {
    throw new InputError(
      `${folder} is not a finished backup, since it has no ${MANIFEST_FILE}. ` +
        'Give a folder that `lilith store backup` wrote.',
    );
  }
  try {
    return Manifest.parse(JSON.parse(text));
  } catch (cause) {
    throw new InputError(`${path} is damaged, or was written by a newer Lilith.`, { cause });
  }
}

/** Whether a path in the home is copied as it is. The store's database is not. */
export function isCopied(path: string): boolean {
  const [top = '', part, , name] = path.split(sep);
  if (top !== STORE) return !LEFT_OUT.includes(top) && !top.startsWith(REPLACED);
  return (part ?? FILES_FOLDER) === FILES_FOLDER && name !== CACHE && !HALF_WRITTEN.test(path);
}

export async function checkApart(home: Home, backup: string): Promise<void> {
  const [one, other] = [join(await real(home.root), sep), join(await real(backup), sep)];
  if (!one.startsWith(other) && !other.startsWith(one)) return;
  throw new InputError(
    `A backup needs a folder of its own, apart from the home ${home.root}. ${backup} is not.`,
  );
}

/** The path need not exist. */
function real(path: string): Promise<string> {
  return realpath(path).catch(async () => join(await real(dirname(path)), basename(path)));
}
