// The list of a backup's files. It is written last, so only a finished backup has one.
import { readdir, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { z } from 'zod';
import { InputError } from '../../../protocol/errors.js';
import { flush, hashOfFile } from '../../../runtime/store/files.js';
import { readOptionalText } from '../../settings/text-file.js';
import { VERSION } from '../../settings/version.js';

export const MANIFEST_FILE = 'lilith-backup.json';
const FORMAT = 1;
const FILES_AT_ONCE = 16;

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
