import type { IncomingHttpHeaders } from 'node:http';
import { setTimeout } from 'node:timers/promises';

const DEFAULT_RETRIES = 6;
const FIRST_WAIT_MS = 500;
/** Long enough for a per-minute limit to renew. It caps what a server asks for, too. */
export const MAX_WAIT_MS = 60_000;
const MAX_TOTAL_WAIT_MS = 10 * 60_000;
/** A server that limits the rate is alive, so it gets this many times the retries. */
const RATE_LIMIT_PATIENCE = 10;
const JITTER = 0.25;

const UNIT_MS: Record<string, number> = { ms: 1, mil: 1, s: 1000, m: 60_000, h: 3_600_000 };
const WAIT_IN_WORDS = /(?:(?:try again|retry) (?:in|after)|"retryDelay":) ?"?(\d[^"]{0,40})/i;
const DURATION_PART = /(\d+(?:\.\d+)?) ?(ms|mil|[smh])[a-z]* ?/giy;

function waitInHeaders(headers: IncomingHttpHeaders): number {
  const milliseconds = Number.parseFloat(String(headers['retry-after-ms']));
  if (milliseconds >= 0) return milliseconds;
  const after = String(headers['retry-after']);
  return /^-?[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
}

/** Reads such waits as "try again in 1m26.4s" and `"retryDelay":"31s"`. */
function waitInBody(body: string): number | undefined {
  const parts = [...(WAIT_IN_WORDS.exec(body)?.[1] ?? '').matchAll(DURATION_PART)];
  if (parts.length === 0) return undefined;
  return parts.reduce(
    (sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit.toLowerCase()] ?? 0),
    0,
  );
}

/** The wait in milliseconds that the server asked for, if it did. */
export function statedWait(headers: IncomingHttpHeaders, body: string): number | undefined {
  const wait = waitInHeaders(headers);
  return wait >= 0 ? wait : waitInBody(body);
}

/** Rejects with the signal's own reason, as every other wait of a call does. */
export async function sleep(milliseconds: number, signal: AbortSignal): Promise<void> {
  await setTimeout(milliseconds, undefined, { signal }).catch(() => signal.throwIfAborted());
}

/** The patience of one call. */
export class Backoff {
  readonly #failures = { outage: 0, 'rate-limit': 0, timeout: 0 };
  #waitedMs = 0;

  constructor(private readonly retries = DEFAULT_RETRIES) {}

  /** The milliseconds to wait before the next attempt, or undefined if there is to be none. */
  next(kind: 'outage' | 'rate-limit' | 'timeout', statedMs?: number): number | undefined {
    const earlier = this.#failures[kind]++;
    const { retries } = this;
    const allowed = {
      outage: retries,
      'rate-limit': retries * RATE_LIMIT_PATIENCE,
      // Each of these attempts took long, and may be billed.
      timeout: Math.min(retries, 1),
    };
    if (earlier >= allowed[kind]) return undefined;

    const least = statedMs ?? FIRST_WAIT_MS * 2 ** earlier * (1 - JITTER / 2);
    const wait = Math.min(least * (1 + JITTER * Math.random()), MAX_WAIT_MS);
    if (kind === 'rate-limit') this.#waitedMs += wait;
    return this.#waitedMs > MAX_TOTAL_WAIT_MS ? undefined : wait;
  }
}
