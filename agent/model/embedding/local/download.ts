// Fetches a pinned file. What has arrived is kept, so a later call or another process goes on from it.
import { randomUUID } from 'node:crypto';
import { constants, existsSync } from 'node:fs';
import { mkdir, open, readdir, rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { fetch } from 'undici';
import { codeOf, firstCauseOf, messageOf } from '../../../../protocol/errors.js';
import { isAlive } from '../../../../runtime/store/process-identity.js';
import { trustedRoute } from '../../../http/dispatchers.js';
import { authorizationOf } from '../../../http/url.js';
import { isIntact, type PinnedFile } from './files.js';

/** A server or another process that adds nothing for this long is given up on. */
const STALL_MS = 30_000;
const WATCH_MS = 250;
/** A part is named after the process that writes it, if one does. */
const PART = /^(?:\.(\d+)-[\w-]+)?\.part$/;

interface Download {
  file: PinnedFile;
  url: string;
  folder: string;
  signal: AbortSignal;
  /** Hears how many of the file's bytes are here. */
  onProgress: (bytes: number) => void;
}

interface Part {
  path: string;
  bytes: number;
  isInUse: boolean;
}

/** The file gets its name only when its hash is right. */
export async function download(job: Download): Promise<void> {
  const { file, folder, signal, onProgress } = job;
  const path = join(folder, file.name);
  const own = `${path}.${process.pid}-${randomUUID()}.part`;
  await mkdir(folder, { recursive: true });
  while (!existsSync(path)) {
    const [longest] = await partsOf(job);
    if (longest?.isInUse) {
      onProgress(longest.bytes);
      await delay(WATCH_MS, undefined, { signal });
    } else if (!longest || (await isRenamed(longest.path, own))) {
      await finish(job, own, path).finally(() => isRenamed(own, `${path}.part`));
    }
  }
  for (const part of await partsOf(job)) if (!part.isInUse) await rm(part.path, { force: true });
}

/** Longest first. */
async function partsOf({ file, folder }: Download): Promise<Part[]> {
  const parts: Part[] = [];
  for (const name of await readdir(folder)) {
    const match = name.startsWith(file.name) && PART.exec(name.slice(file.name.length));
    const path = join(folder, name);
    const stats = match && (await stat(path).catch(() => undefined));
    if (!stats) continue;
    const hasWriter = !!match[1] && isAlive({ pid: Number(match[1]), started: undefined });
    const isInUse = hasWriter && Date.now() - stats.mtimeMs < STALL_MS;
    parts.push({ path, bytes: stats.size, isInUse });
  }
  return parts.sort((left, right) => right.bytes - left.bytes);
}

/** Of two processes that want a part, one gets it. */
async function isRenamed(from: string, to: string): Promise<boolean> {
  try {
    await rename(from, to);
    return true;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return false;
    throw error;
  }
}

async function finish(job: Download, part: string, path: string): Promise<void> {
  const { file, signal } = job;
  const handle = await open(part, constants.O_WRONLY | constants.O_CREAT);
  try {
    // A broken connection is opened again for as long as each one adds something.
    for (let size = (await handle.stat()).size; size < file.bytes;) {
      let failure = new Error(`only a part of ${file.name} arrived`);
      try {
        for await (const [position, chunk] of chunksFrom(size, job)) {
          await handle.write(chunk, 0, chunk.length, position);
          job.onProgress(position + chunk.length);
        }
      } catch (cause) {
        failure = new Error(messageOf(firstCauseOf(cause)), { cause });
      }
      signal.throwIfAborted();
      const before = size;
      ({ size } = await handle.stat());
      if (size === before) throw failure;
    }
    await handle.sync();
  } finally {
    await handle.close();
  }
  // Another process takes over the part of one that was stopped for long.
  if (!existsSync(part)) return;
  if (await isIntact(part, file)) return rename(part, path);
  await rm(part);
  throw new Error(`${file.name} arrived with the wrong hash`);
}

/** Each chunk with its place in the file. */
async function* chunksFrom(
  offset: number,
  { file, url, signal }: Download,
): AsyncGenerator<[number, Uint8Array]> {
  const ending = new AbortController();
  const stall = setTimeout(() => ending.abort(new Error('the server fell silent')), STALL_MS);
  const address = new URL(url);
  const login = authorizationOf(address);
  try {
    const response = await fetch(Object.assign(address, { username: '', password: '' }), {
      headers: { range: `bytes=${offset}-`, ...(login && { authorization: login }) },
      dispatcher: trustedRoute,
      signal: AbortSignal.any([signal, ending.signal]),
    });
    const { ok, status, headers, body } = response;
    if (!ok || !body) throw new Error(`HTTP ${status} for ${file.name}`);
    // As the sign-in page of a hotel's network is. It must not spoil what has arrived.
    if (headers.get('content-type')?.startsWith('text/html')) {
      throw new Error(`a web page came in the place of ${file.name}`);
    }
    // A server may ignore the range, and send all of the file.
    let position = Number(/^bytes (\d+)-/.exec(headers.get('content-range') ?? '')?.[1] ?? 0);
    for await (const chunk of body as AsyncIterable<Uint8Array>) {
      stall.refresh();
      if (position + chunk.length > file.bytes) throw new Error(`${file.name} is too long`);
      yield [position, chunk];
      position += chunk.length;
    }
  } finally {
    clearTimeout(stall);
    ending.abort();
  }
}
