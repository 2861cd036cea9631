import { readdir, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { InputError } from '../../../protocol/errors.js';
import { isInside, whyUnreadable } from './input.js';
import type { Split } from './task.js';

/** GAIA keeps each split in `2023/<split>/`. */
export const EDITION = '2023';

const SPLITS: Split[] = ['validation', 'test'];
/** In order of preference. */
const METADATA_NAMES = ['metadata.jsonl', 'metadata.parquet'];

export interface Location {
  metadataPath: string;
  /** The widest folder of the data set that may hold answers, with links resolved. */
  root: string;
  split: Split;
}

/** Finds the metadata, given the file itself, its folder or the data set's root. */
export async function locate(given: string, asked: Split | undefined): Promise<Location> {
  const path = resolve(given);
  const stats = await stat(path).catch((error: unknown) => {
    throw new InputError(`${path} ${whyUnreadable(error)}`, { cause: error });
  });
  const isFolder = stats.isDirectory();
  const metadataPath = isFolder ? await requireMetadata(path, asked ?? 'validation') : path;

  const folder = await realpath(dirname(metadataPath));
  const implied = splitOf(dirname(metadataPath)) ?? splitOf(folder);
  if (asked && implied && asked !== implied) {
    throw new InputError(
      `--split ${asked} contradicts ${path}, which is the ${implied} split. ` +
        "Drop the flag, or give the data set's root.",
    );
  }

  const named = isFolder ? await realpath(path) : folder;
  const root = (await hubCacheOf(metadataPath)) ?? widest(folder, named);
  return { metadataPath, root, split: asked ?? implied ?? 'validation' };
}

/** A Hugging Face cache keeps contents in `<cache>/blobs/`, and links to them in `snapshots/`. */
export async function hubCacheOf(metadataPath: string): Promise<string | undefined> {
  const blobs = dirname(await realpath(metadataPath));
  const cache = dirname(blobs);
  const isSnapshot = isInside(join(cache, 'snapshots'), await realpath(dirname(metadataPath)));
  return basename(blobs) === 'blobs' && isSnapshot ? cache : undefined;
}

function splitOf(folder: string): Split | undefined {
  if (basename(dirname(folder)) !== EDITION) return undefined;
  return SPLITS.find((split) => split === basename(folder).toLowerCase());
}

function widest(folder: string, named: string): string {
  if (splitOf(folder)) return dirname(dirname(folder));
  return isInside(named, folder) ? named : folder;
}

async function requireMetadata(folder: string, split: Split): Promise<string> {
  const found = await findMetadata(folder, split);
  if (found) return found;

  const other = split === 'test' ? 'validation' : 'test';
  const advice = (await findMetadata(folder, other))
    ? `It has only the ${other} split: use --split ${other}.`
    : 'Give the metadata file itself, or get GAIA with `lilith gaia download`.';
  const names = METADATA_NAMES.join(' or ');
  throw new InputError(`There is no ${names} in ${folder} or its ${EDITION}/${split}. ${advice}`);
}

async function findMetadata(folder: string, split: Split): Promise<string | undefined> {
  for (const candidate of [join(folder, EDITION, split), folder, join(folder, split)]) {
    const names = await readdir(candidate).catch(() => []);
    for (const wanted of METADATA_NAMES) {
      const name = names.find((present) => present.toLowerCase() === wanted);
      if (name) return join(candidate, name);
    }
  }
  return undefined;
}
