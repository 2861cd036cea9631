import pLimit, { type LimitFunction } from 'p-limit';

const DEFAULT_CONCURRENCY = 1000;

/** Each message that is retried alone costs a thread. */
const MAX_ALONE = 4;

/**
 * Bounds how many messages run at once. Each depth of asks has slots of its own, so a parent that
 * waits never holds one that its child needs.
 */
export class Slots {
  private readonly limits = new Map<string, LimitFunction>();

  constructor(private readonly concurrency: Map<string, number>) {}

  forRole(role: string, depth: number): LimitFunction {
    return this.limit(`${depth} ${role}`, this.concurrencyOf(role));
  }

  concurrencyOf(role: string): number {
    return this.concurrency.get(role) ?? DEFAULT_CONCURRENCY;
  }

  alone(depth: number): LimitFunction {
    return this.limit(`${depth}`, MAX_ALONE);
  }

  activeCount(role: string): number {
    return this.forRole(role, 0).activeCount;
  }

  private limit(key: string, concurrency: number): LimitFunction {
    let limit = this.limits.get(key);
    if (!limit) this.limits.set(key, (limit = pLimit(concurrency)));
    return limit;
  }
}
