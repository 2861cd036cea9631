import type { IncomingHttpHeaders } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { retryAfterMs } from '../http/response.js';

const DEFAULT_RETRIES = 6;
const FIRST_WAIT_MS = 500;
const URGENT_WAIT_MS = 1000;
/** Long enough for a per-minute limit to renew. It caps what a server asks for, too. */
export const MAX_WAIT_MS = 60_000;
const MAX_TOTAL_WAIT_MS = 10 * 60_000;
/** A server that limits the rate is alive, so it gets this many times the retries. */
const RATE_LIMIT_PATIENCE = 10;
const JITTER = 0.25;

const UNIT_MS: Record<string, number> = { ms: 1, mil: 1, s: 1000, m: 60_000, h: 3_600_000 };
const WAIT_IN_WORDS = /(?:(?:try again|retry) (?:in|after)|"retryDelay":) ?"?(\d[^"]{0,40})/i;
const DURATION_PART = /(\d+(?:\.\d+)?) ?(ms|mil|[smh])[a-z]* ?/giy;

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
  const waits = [
    Number.parseFloat(String(headers['retry-after-ms'])),
    retryAfterMs(headers['retry-after']),
  ];
  return waits.find((ms = NaN) => ms >= 0) ?? waitInBody(body);
}

/** Rejects with the signal's own reason, as every other wait of a call does. */
export async function sleep(milliseconds: number, signal: AbortSignal): Promise<void> {
  await setTimeout(milliseconds, undefined, { signal }).catch(() => signal.throwIfAborted());
}

/** Decides how often one call is retried, and after what waits. */
export class Backoff {
  readonly #failures = { outage: 0, 'rate-limit': 0, timeout: 0 };
  #waitedMs = 0;

  constructor(
    private readonly retries = DEFAULT_RETRIES,
    private readonly isUrgent = false,
  ) {}

  /** The milliseconds to wait before the next attempt, or undefined if there is to be none. */
  next(kind: 'outage' | 'rate-limit' | 'timeout', statedMs?: number): number | undefined {
    const earlier = this.#failures[kind]++;
    const { retries } = this;
    if (this.isUrgent) {
      this.#waitedMs += URGENT_WAIT_MS;
      return retries > 0 && this.#waitedMs === URGENT_WAIT_MS ? URGENT_WAIT_MS : undefined;
    }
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
