import { setTimeout } from 'node:timers/promises';
import { fetch, type RequestInit, type Response } from 'undici';
import { z } from 'zod';
import { trustedRoute } from '../../../agent/http/dispatchers.js';
import { readCapped } from '../../../agent/http/response.js';
import { httpUrlOf } from '../../../agent/http/url.js';
import { firstCauseOf, codeOf, InputError, messageOf } from '../../../protocol/errors.js';
import { quote } from '../data/input.js';

const MAX_ATTEMPTS = 6;
const FIRST_WAIT_MS = 1_000;
/** Twice the window in which the Hub counts requests. */
const MAX_WAIT_MS = 600_000;

/** A connection that broke or stalled. One that is refused is more likely a wrong address. */
const BROKEN = /^(ECONNRESET|EPIPE|ETIMEDOUT|UND_ERR_(SOCKET|\w+_TIMEOUT|RES_CONTENT_LENGTH\w+))$/;
const MAX_REPLY_MEGABYTES = 16;
const MAX_EXCERPT_CHARS = 300;

/** The address without its closing slashes. `what` names it in an error. */
export function parseBaseUrl(text: string, what: string): string {
  const url = httpUrlOf(text);
  if (!url || url.username || url.password) {
    throw new InputError(`${what} must be an http or https address, with no password in it.`);
  }
  return [url.origin, ...url.pathname.split('/').filter(Boolean)].join('/');
}

/** `fetch`, with a failure that names the host and the cause. */
export async function request(url: string, init: RequestInit): Promise<Response> {
  try {
    return await fetch(url, { ...init, dispatcher: trustedRoute });
  } catch (error) {
    init.signal?.throwIfAborted();
    const cause = firstCauseOf(error);
    if (cause instanceof InputError) throw cause;
    throw new Error(`No reply from ${new URL(url).origin}: ${messageOf(cause)}.`, { cause: error });
  }
}

export async function readText(response: Response): Promise<string> {
  try {
    return (await readCapped(bodyOf(response), MAX_REPLY_MEGABYTES * 2 ** 20)).toString();
  } catch (cause) {
    if (!(cause instanceof RangeError)) throw cause;
    throw new Error(`${addressOf(response)} sent more than ${MAX_REPLY_MEGABYTES} MB.`, { cause });
  }
}

export function bodyOf(response: Response): AsyncIterable<Uint8Array> | [] {
  return response.body ?? [];
}

export async function readJson<Value>(
  response: Response,
  schema: z.ZodType<Value>,
): Promise<Value> {
  const text = await readText(response);
  try {
    return schema.parse(JSON.parse(text));
  } catch (error) {
    const fault = error instanceof z.ZodError ? z.prettifyError(error) : 'it is not JSON';
    throw new Error(`${addressOf(response)} sent an unexpected reply: ${excerpt(fault)}.`, {
      cause: error,
    });
  }
}

export function excerpt(text: string): string {
  return quote(text.replace(/\s+/g, ' ').trim(), MAX_EXCERPT_CHARS);
}

/** Without the query, which may be a signature. */
function addressOf(response: Response): string {
  const { origin, pathname } = new URL(response.url);
  return origin + pathname;
}

/** The same request may succeed later. */
export class TemporaryError extends Error {
  constructor(
    message: string,
    /** What the server asked for, if it did. */
    readonly waitMs?: number,
  ) {
    super(message);
  }
}

export interface RetryOptions {
  onRetry?: (cause: string, waitMs: number) => void;
  sleep?: (milliseconds: number, signal: AbortSignal) => Promise<void>;
}

/** Runs `work` again after a temporary error or a broken connection. */
export async function withRetries<Result>(
  work: () => Promise<Result>,
  { onRetry, sleep = (ms, signal) => setTimeout(ms, undefined, { signal }) }: RetryOptions,
  signal: AbortSignal,
): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      if (signal.aborted || attempt === MAX_ATTEMPTS || !isTemporary(error)) throw error;
      const asked = error instanceof TemporaryError ? error.waitMs : undefined;
      const waitMs = asked ?? FIRST_WAIT_MS * 2 ** (attempt - 1);
      if (waitMs > MAX_WAIT_MS) {
        const advice = `Try again in ${Math.ceil(waitMs / 60_000)} minutes.`;
        throw new Error(`${messageOf(error)} ${advice}`, { cause: error });
      }
      onRetry?.(messageOf(error), waitMs);
      await sleep(waitMs, signal);
    }
  }
}

function isTemporary(error: unknown): boolean {
  if (error instanceof TemporaryError || BROKEN.test(String(codeOf(error)))) return true;
  return error instanceof Error && isTemporary(error.cause);
}
