// Turns the published files into the form that is run, and keeps that so that later starts are quick.
import { mkdir, readFile, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { crc32 } from 'node:zlib';
import writeFileAtomic from 'write-file-atomic';
import {
  FILES,
  folderOf,
  isIntact,
  REVISION,
  TOKENIZER,
  WEIGHTS,
  type LocalModel,
} from './files.js';
import { buildEncoder } from './modern-bert.js';
import { vocabularyOf } from './tokenizer.js';
import { Weights } from './weights.js';

/** Raise this when the graph or the vocabulary would be written otherwise. */
const FORMAT_VERSION = 1;

interface Prepared {
  graph: Uint8Array;
  vocabulary: string;
}

interface Saved {
  /** The published files as they were when their hashes were checked. */
  stamp: string;
  checksum: number;
  prepared: Prepared;
}

export async function prepare(model: LocalModel): Promise<Prepared> {
  const folder = folderOf(model);
  const path = join(model.cache, 'lilith', `${REVISION}.v${FORMAT_VERSION}`);
  const stats = await Promise.all(FILES.map(({ name }) => stat(join(folder, name))));
  const stamp = JSON.stringify(stats.map(({ size, mtimeMs }) => [size, mtimeMs]));
  const kept = await readKept(path, stamp).catch(() => undefined);
  if (kept) return kept;

  await checkHashes(model);
  const prepared = {
    graph: buildEncoder(new Weights(join(folder, WEIGHTS.name))),
    vocabulary: vocabularyOf(await readFile(join(folder, TOKENIZER.name), 'utf8')),
  };
  // A cache that cannot be written only makes each start slower.
  await keep(path, { stamp, checksum: checksumOf(prepared), prepared }).catch(() => {});
  return prepared;
}

async function readKept(path: string, current: string): Promise<Prepared | undefined> {
  const { stamp, checksum, prepared } = deserialize(await readFile(path)) as Saved;
  return stamp === current && checksum === checksumOf(prepared) ? prepared : undefined;
}

async function keep(path: string, saved: Saved): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFileAtomic(path, serialize(saved), { fsync: false });
}

function checksumOf({ graph, vocabulary }: Prepared): number {
  return crc32(vocabulary, crc32(graph));
}

async function checkHashes(model: LocalModel): Promise<void> {
  for (const file of FILES) {
    const path = join(folderOf(model), file.name);
    if (await isIntact(path, file)) continue;
    if (model.folder) throw new Error(`${path} is not the file of revision ${REVISION}`);
    await rm(path);
    throw new Error(`${path} was damaged, and will be fetched again`);
  }
}
