import { randomUUID } from 'node:crypto';
import { mkdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import type { Response } from 'undici';
import { firstCauseOf } from '../../../agent/tools/web/net/transfer.js';
import { messageOf } from '../../../protocol/errors.js';
import { EDITION } from '../data/layout.js';
import { quote } from '../data/problems.js';
import type { Split } from '../data/task.js';
import { bodyOf } from './http.js';
import { Hub, type HubFile } from './hub.js';
import { withRetries, type RetryOptions } from './retry.js';

const PARALLEL_FILES = 4;

interface DownloadProgress {
  /** The file just finished, relative to the folder. */
  path: string;
  /** It was there already. */
  skipped: boolean;
  done: number;
  total: number;
}

export interface DownloadOptions extends RetryOptions {
  token?: string;
  /** Hugging Face itself, unless set. */
  endpoint?: string;
  /** Becomes the data set's root. */
  folder: string;
  splits: readonly Split[];
  onProgress?: (progress: DownloadProgress) => void;
}

/** Fetches the files that `folder` lacks. Each appears whole or not at all. */
export async function downloadDataset(
  options: DownloadOptions,
  signal: AbortSignal,
): Promise<void> {
  const hub = new Hub(options.endpoint, options.token);
  const files = await withRetries(() => listFiles(hub, options.splits, signal), options, signal);
  const failure = new AbortController();
  const stop = AbortSignal.any([signal, failure.signal]);
  let done = 0;

  const download = async (file: HubFile): Promise<void> => {
    stop.throwIfAborted();
    const target = join(options.folder, file.path);
    const skipped = await isThere(target, file.size);
    const fetch = async (): Promise<void> => save(await hub.open(file.path, stop), file, target);
    if (!skipped) await withRetries(fetch, options, stop);
    options.onProgress?.({ path: file.path, skipped, done: ++done, total: files.length });
  };

  // The first failure stops the others, and all have tidied up before it is thrown.
  await pLimit(PARALLEL_FILES).map(files, (file) =>
    download(file).catch((error) => failure.abort(error)),
  );
  stop.throwIfAborted();
}

async function listFiles(
  hub: Hub,
  splits: readonly Split[],
  signal: AbortSignal,
): Promise<HubFile[]> {
  const files = new Map<string, HubFile>();
  for (const split of splits) {
    const folder = `${EDITION}/${split}`;
    const listed = await hub.list(folder, signal);
    if (listed.length === 0) throw new Error(`The Hub lists no files in ${folder}.`);

    for (const file of listed) {
      if (!isBeneath(folder, file.path)) {
        throw new Error(`The Hub listed ${quote(file.path)}, which is not a file in ${folder}.`);
      }
      files.set(file.path, file);
    }
  }
  return [...files.values()];
}

function isBeneath(folder: string, path: string): boolean {
  const isPlainName = (part: string): boolean => !/^\.{0,2}$|[\\\p{Cc}\p{Cs}]/u.test(part);
  return path.startsWith(`${folder}/`) && path.split('/').every(isPlainName);
}

async function isThere(target: string, size: number): Promise<boolean> {
  const stats = await stat(target).catch(() => undefined);
  return stats !== undefined && stats.isFile() && stats.size === size;
}

async function save(response: Response, file: HubFile, target: string): Promise<void> {
  const partial = join(dirname(target), `.${randomUUID()}.partial`);
  try {
    await mkdir(dirname(target), { recursive: true });
    await writeFile(partial, exactly(file.size, response), { flush: true });
    await rename(partial, target);
  } catch (error) {
    await rm(partial, { force: true }).catch(() => undefined);
    throw new Error(
      `Could not save ${quote(file.path)}: ${messageOf(firstCauseOf(error))}. ` +
        'The same command again fetches only what is missing.',
      { cause: error },
    );
  }
}

async function* exactly(size: number, response: Response): AsyncIterable<Uint8Array> {
  let received = 0;
  for await (const chunk of bodyOf(response)) {
    received += chunk.length;
    if (received > size) throw new Error(`it is longer than the ${size} bytes listed`);
    yield chunk;
  }
  if (received < size) throw new Error(`only ${received} of its ${size} bytes arrived`);
}
