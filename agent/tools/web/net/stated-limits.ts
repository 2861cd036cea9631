import type { Headers } from 'undici';
import { retryAfterMs } from '../../../http/response.js';
import type { Rate } from './pacer.js';

/** The wait that `Retry-After` asks for, or else the time until a used-up `RateLimit` renews. */
export function statedWaitMs(headers: Headers): number | undefined {
  const asked =
    headers.get('retry-after') || /;\s*r=0;\s*t=(\d+)/.exec(headers.get('ratelimit') ?? '')?.[1];
  const ms = retryAfterMs(asked);
  return ms === undefined ? undefined : Math.max(ms, 0);
}

/** Crossref states its present limit in each reply, as so many requests in so many seconds. */
export function statedGapMs(headers: Headers): number | undefined {
  const seconds = Number.parseFloat(headers.get('x-rate-limit-interval') ?? '');
  const gapMs = (seconds * 1000) / Number(headers.get('x-rate-limit-limit'));
  return Number.isFinite(gapMs) ? gapMs : undefined;
}

/** Brave states its plan, as in `50;w=1, 15000;w=2592000`. The month's limit is no pace. */
export function statedRate(headers: Headers): Rate | undefined {
  const policies = headers.get('x-ratelimit-policy')?.matchAll(/(\d{1,9});\s*w=(\d+)/g) ?? [];
  return [...policies]
    .map(([, requests, seconds]) => ({ requests: Number(requests), perMs: Number(seconds) * 1000 }))
    .find(({ requests, perMs }) => requests > 0 && perMs <= 60_000);
}
