// HTTP for the web tools: the address guard, downloads, and rate limits that all threads share.
import { fetch, type RequestInit, type Response } from 'undici';
import { codeOf, firstCauseOf } from '../../../../protocol/errors.js';
import { ToolError } from '../../tool.js';
import { refuseAnswerAddress } from '../answer-keys.js';
import { parseWebUrl, type Guard } from './guard.js';
import { readBody, TIME_LIMIT_MS, TimedOut, TooMuch, transfer, USER_AGENT } from './transfer.js';

const MAX_REDIRECTS = 10;
const STREAM_TIME_LIMIT_MS = 600_000;
const REDIRECT_STATUSES = new Set([301, 302, 303, 307, 308]);
const BLOCK_STATUSES = new Set([401, 403, 429, 451]);
const RESET_CODES = new Set<unknown>(['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET']);
const ACCEPT = 'text/html,*/*;q=0.8';

interface Head {
  /** Where the redirects ended. */
  url: string;
  contentType: string;
  disposition: string;
}

export interface Download extends Head {
  bytes: Uint8Array;
}

interface Opened {
  head: Head;
  response: Response;
}

export class BadStatus extends ToolError {
  constructor(
    message: string,
    readonly reply: Pick<Response, 'status' | 'headers'>,
  ) {
    super(message);
  }
}

export async function download(
  url: URL,
  guard: Guard,
  signal: AbortSignal,
  userAgent = USER_AGENT,
): Promise<Download> {
  let hasBegun = false;
  try {
    return await transfer({ url, signal }, async (limited) => {
      const { response, head } = await follow(url, guard, limited, userAgent);
      hasBegun = true;
      return { ...head, bytes: await readBody(response) };
    });
  } catch (error) {
    throw hasBegun && error instanceof TimedOut ? new TooMuch(error.message) : error;
  }
}

/** Hands the body to `take` as it comes. It may be slow, so long as it does not stall. */
export function streamDownload(
  url: URL,
  guard: Guard,
  signal: AbortSignal,
  take: (body: AsyncIterable<Uint8Array>) => Promise<void>,
): Promise<Head> {
  const stall = new AbortController();
  const timer = setTimeout(() => {
    stall.abort(new ToolError(`${url.host} sent nothing for ${TIME_LIMIT_MS / 1000} seconds.`));
  }, TIME_LIMIT_MS);
  async function* watched({ body }: Response): AsyncIterable<Uint8Array> {
    for await (const chunk of body ?? []) {
      timer.refresh();
      yield chunk as Uint8Array;
    }
  }
  return transfer({ url, signal, timeLimitMs: STREAM_TIME_LIMIT_MS }, async (limited) => {
    const either = AbortSignal.any([limited, stall.signal]);
    const { response, head } = await follow(url, guard, either, USER_AGENT);
    await take(watched(response));
    return head;
  }).finally(() => clearTimeout(timer));
}

async function follow(
  start: URL,
  guard: Guard,
  signal: AbortSignal,
  userAgent: string,
): Promise<Opened> {
  const headers = { 'user-agent': userAgent, accept: ACCEPT };
  // Publishers often redirect in a circle until their cookie comes back.
  const cookiesByOrigin = new Map<string, Map<string, string>>();
  let url = start;

  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    if (guard.blocksAnswers) refuseAnswerAddress(url.href);
    const cookies = cookiesByOrigin.get(url.origin) ?? new Map<string, string>();
    const cookie = [...cookies.values()].join('; ');
    const response = await get(url, {
      dispatcher: await guard.admit(url, signal),
      redirect: 'manual',
      headers: cookie ? { ...headers, cookie } : headers,
      signal,
    });
    const location = response.headers.get('location');
    if (location === null || !REDIRECT_STATUSES.has(response.status)) return finish(url, response);

    await response.body?.cancel();
    for (const header of response.headers.getSetCookie()) {
      const [pair = ''] = header.split(';');
      const [name = ''] = pair.split('=');
      cookies.set(name, pair);
    }
    cookiesByOrigin.set(url.origin, cookies);
    // Header values arrive as Latin-1, and servers write paths in UTF-8.
    url = parseWebUrl(Buffer.from(location, 'latin1').toString(), url);
  }
  throw new ToolError(`${start.href} redirects more than ${MAX_REDIRECTS} times.`);
}

/** A server may close a kept connection just as it is used again, so a reset gets one more try. */
function get(url: URL, options: RequestInit): Promise<Response> {
  return fetch(url, options).catch((error: unknown) => {
    if (!RESET_CODES.has(codeOf(firstCauseOf(error)))) throw error;
    return fetch(url, options);
  });
}

async function finish(url: URL, response: Response): Promise<Opened> {
  if (!response.ok) {
    await response.body?.cancel();
    const status = `HTTP ${response.status} ${response.statusText}`.trim();
    const advice = BLOCK_STATUSES.has(response.status) ? ' Try another source.' : '';
    throw new BadStatus(`${url.href} answered ${status}.${advice}`, {
      status: response.status,
      headers: response.headers,
    });
  }
  const head = {
    url: url.href,
    contentType: response.headers.get('content-type') ?? '',
    disposition: response.headers.get('content-disposition') ?? '',
  };
  return { head, response };
}
