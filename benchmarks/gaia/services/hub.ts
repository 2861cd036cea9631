import type { Response } from 'undici';
import { z } from 'zod';
import { statedWaitMs } from '../../../agent/tools/web/net/stated-limits.js';
import { InputError } from '../../../protocol/errors.js';
import { quote } from '../data/problems.js';
import { excerpt, parseBaseUrl, readJson, readText, request } from './http.js';
import { TemporaryError } from './retry.js';

const DEFAULT_ENDPOINT = 'https://huggingface.co';
const REPOSITORY = 'gaia-benchmark/GAIA';
const MAX_PAGES = 200;
const TEMPORARY_STATUSES = new Set([408, 429, 500, 502, 503, 504]);
const NEXT_LINK = /<([^<>]*)>\s*;\s*rel="?next\b/;

const HubFile = z.object({ type: z.literal('file'), path: z.string(), size: z.int().min(0) });
export type HubFile = z.infer<typeof HubFile>;

const Page = z.array(
  z.discriminatedUnion('type', [HubFile, z.object({ type: z.enum(['directory', 'unknown']) })]),
);

/** GAIA's repository on a Hugging Face Hub. */
export class Hub {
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
