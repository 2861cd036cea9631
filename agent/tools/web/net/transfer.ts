import type { Response } from 'undici';
import { firstCauseOf, codeOf, InputError, messageOf } from '../../../../protocol/errors.js';
import { isDiskFull } from '../../../../runtime/errors.js';
import { proxyFor } from '../../../http/proxy.js';
import { readCapped } from '../../../http/response.js';
import { ToolError } from '../../tool.js';

export const MAX_BODY_MIB = 50;
export const TIME_LIMIT_MS = 45_000;

export const USER_AGENT = 'Mozilla/5.0 (compatible; Lilith/0.1)';

const NETWORK_FAULTS = new Map<unknown, string>([
  ['ENOTFOUND', 'no such host'],
  ['EAI_AGAIN', 'the name lookup failed; the network may be down'],
  ['ECONNREFUSED', 'the connection was refused'],
]);

/** The reply is too large or too slow to be read whole. */
export class TooMuch extends ToolError {}

export class TimedOut extends ToolError {}

interface Transfer {
  /** Errors name its host. */
  url: URL;
  signal: AbortSignal;
  timeLimitMs?: number;
}

/** Runs `work` under one deadline, and turns network faults into errors for the model. */
export async function transfer<T>(
  { url, signal, timeLimitMs = TIME_LIMIT_MS }: Transfer,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const deadline = AbortSignal.timeout(timeLimitMs);
  try {
    return await work(AbortSignal.any([signal, deadline]));
  } catch (error) {
    signal.throwIfAborted();
    if (deadline.aborted) {
      throw new TimedOut(`${url.host} did not finish within ${timeLimitMs / 1000} seconds.`);
    }
    const cause = firstCauseOf(error);
    if (cause instanceof ToolError || isDiskFull(cause)) throw cause;
    if (cause instanceof InputError) throw new ToolError(cause.message);
    const fault = NETWORK_FAULTS.get(codeOf(cause)) ?? (messageOf(cause) || String(codeOf(cause)));
    const way = proxyFor(url) ? ' through the proxy' : '';
    throw new ToolError(`Could not read from ${url.host}${way}: ${fault}.`);
  }
}

/** Counts bytes as they leave the decompressor, so a small bomb is stopped like a large file. */
export async function readBody(response: Response): Promise<Buffer> {
  if (!response.body) return Buffer.alloc(0);
  return readCapped(response.body, MAX_BODY_MIB * 2 ** 20).catch((error: unknown) => {
    if (!(error instanceof RangeError)) throw error;
    throw new TooMuch(`The reply is too large: ${error.message}.`);
  });
}
