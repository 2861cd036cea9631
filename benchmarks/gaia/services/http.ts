import { fetch, type RequestInit, type Response } from 'undici';
import { z } from 'zod';
import { httpUrlOf } from '../../../agent/http/url.js';
import { readCapped } from '../../../agent/http/streams.js';
import { trustedRoute } from '../../../agent/http/dispatchers.js';
import { firstCauseOf } from '../../../agent/tools/web/net/transfer.js';
import { InputError, messageOf } from '../../../protocol/errors.js';
import { quote } from '../data/problems.js';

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
