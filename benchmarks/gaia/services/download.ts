// Clients of Hugging Face's services: this one downloads GAIA from the Hub, and course.ts submits
// answers to the agents course.
import { randomUUID } from 'node:crypto';
import { mkdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import type { Response } from 'undici';
import { z } from 'zod';
import { statedWaitMs } from '../../../agent/tools/web/net/stated-limits.js';
import { firstCauseOf, InputError, messageOf } from '../../../protocol/errors.js';
import { quote } from '../data/input.js';
import { EDITION } from '../data/layout.js';
import type { Split } from '../data/task.js';
import {
  bodyOf,
  excerpt,
  parseBaseUrl,
  readJson,
  readText,
  request,
  TemporaryError,
  withRetries,
  type RetryOptions,
} from './http.js';

const DEFAULT_ENDPOINT = 'https://huggingface.co';
const REPOSITORY = 'gaia-benchmark/GAIA';
const MAX_PAGES = 200;
const TEMPORARY_STATUSES = new Set([408, 429, 500, 502, 503, 504]);
const NEXT_LINK = /<([^<>]*)>\s*;\s*rel="?next\b/;
const PARALLEL_FILES = 4;

const HubFile = z.object({ type: z.literal('file'), path: z.string(), size: z.int().min(0) });
type HubFile = z.infer<typeof HubFile>;

const Page = z.array(
  z.discriminatedUnion('type', [HubFile, z.object({ type: z.enum(['directory', 'unknown']) })]),
);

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

/** GAIA's repository on a Hugging Face Hub. */
class Hub {
  private readonly endpoint: string;
  readonly #token: string;

  constructor(endpoint: string | undefined, token: string | undefined) {
    this.endpoint = parseBaseUrl(endpoint || DEFAULT_ENDPOINT, 'HF_ENDPOINT');
    this.#token = token?.trim() ?? '';
    // fetch would print a value that it cannot put in a header.
    if (/[^!-~]/.test(this.#token)) {
      throw new InputError('HF_TOKEN holds a space or an unusual character. Copy it again.');
    }
  }

  /** Every file beneath `folder`. Their paths are the server's word, and not yet checked. */
  async list(folder: string, signal: AbortSignal): Promise<HubFile[]> {
    const tree = `${this.endpoint}/api/datasets/${REPOSITORY}/tree/main/${folder}`;
    const files: HubFile[] = [];
    let url: string | undefined = `${tree}?recursive=true`;

    for (let page = 0; url; page++) {
      if (page === MAX_PAGES) throw new Error(`The Hub's listing has over ${MAX_PAGES} pages.`);
      const response = await this.get(url, folder, signal);
      for (const entry of await readJson(response, Page)) {
        if (entry.type === 'file') files.push(entry);
      }
      url = nextPage(response, url);
    }
    return files;
  }

  open(path: string, signal: AbortSignal): Promise<Response> {
    const encoded = path.split('/').map(encodeURIComponent).join('/');
    return this.get(
      `${this.endpoint}/datasets/${REPOSITORY}/resolve/main/${encoded}`,
      path,
      signal,
    );
  }

  private async get(url: string, path: string, signal: AbortSignal): Promise<Response> {
    // fetch drops this header when a redirect leaves the origin, as one to the Hub's CDN does.
    const headers = this.#token ? { authorization: `Bearer ${this.#token}` } : undefined;
    const response = await request(url, { headers, signal });
    if (response.ok) return response;

    const { status } = response;
    const body = await readText(response).catch(() => '');
    const isFromHub = new URL(response.url).origin === new URL(url).origin;
    if (isFromHub && (status === 401 || status === 403)) {
      throw new InputError(this.explainGate(status));
    }
    const said = this.#token ? body.replaceAll(this.#token, '[HF_TOKEN]') : body;
    const message = `The Hub answered ${status} for ${quote(path)}: ${excerpt(said)}.`;
    if (!TEMPORARY_STATUSES.has(status)) throw new Error(message);
    throw new TemporaryError(message, statedWaitMs(response.headers));
  }

  private explainGate(status: number): string {
    const refusal = status === 401 ? 'is not accepted' : 'has no access to it';
    const cause = `HF_TOKEN ${this.#token ? refusal : 'is not set'}`;
    return (
      `GAIA is a gated data set, and ${cause} (HTTP ${status}). ` +
      `Accept its terms at ${DEFAULT_ENDPOINT}/datasets/${REPOSITORY}, then set HF_TOKEN to a ` +
      `token of the same account that may read gated repositories ` +
      `(${DEFAULT_ENDPOINT}/settings/tokens).`
    );
  }
}

function nextPage(response: Response, current: string): string | undefined {
  const link = NEXT_LINK.exec(response.headers.get('link') ?? '')?.[1];
  if (link === undefined) return undefined;

  // A mirror may pass on the real Hub's link. Only its cursor is taken, so the token stays here.
  const next = new URL(link, current);
  return next.origin === new URL(current).origin ? next.href : new URL(next.search, current).href;
}
