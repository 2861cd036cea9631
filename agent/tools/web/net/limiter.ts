import { sleep } from '../../../model/backoff.js';
import { ToolError } from '../../tool.js';
import { newTimes, sharedNow, type Times } from '../../shared-time.js';
import { Pacer, type Rate } from './pacer.js';

/** A place that a dead thread held is free again after this long. No request lasts longer. */
const LEASE_MS = 180_000;
const POLL_MS = 20;
/** Long enough for a limit by the minute to renew. */
const MAX_PATIENT_PAUSE_MS = 65_000;

export interface Limits extends Rate {
  /** The most requests in flight. Without it there is no bound. */
  concurrent?: number;
}

/** The limits of one service, and the memory in which all threads count against them. */
export interface SharedLimits extends Limits {
  memory: Times;
}

export function shareLimits(limits: Limits): SharedLimits {
  return { ...limits, memory: newTimes((limits.concurrent ?? 0) + limits.requests + 1) };
}

export class NoTurn extends ToolError {
  constructor() {
    super('Its rate limit is used up for now.');
  }
}

/** Keeps requests to a service's pace, and to the number that it allows at once. */
export class Limiter {
  /** When the lease of each place ends. */
  private readonly places: Times;
  private readonly pacer: Pacer;

  constructor(
    limits: Limits | SharedLimits,
    private readonly maxWaitMs: number,
  ) {
    const { memory, concurrent = 0 } = 'memory' in limits ? limits : shareLimits(limits);
    this.places = memory.subarray(0, concurrent);
    this.pacer = new Pacer(limits, memory.subarray(concurrent));
  }

  /**
   * Throws NoTurn if the wait would be too long. A patient caller waits behind any number of our
   * own requests, and gives up only on a long pause that the service asked for.
   */
  async run<Result>(
    work: () => Promise<Result>,
    signal: AbortSignal,
    { isPatient = false } = {},
  ): Promise<Result> {
    const deadline = sharedNow() + (isPatient ? MAX_PATIENT_PAUSE_MS : this.maxWaitMs);
    const leave = await this.takePlace(deadline, signal);
    try {
      await this.awaitTurn(deadline, signal, isPatient);
      return await work();
    } finally {
      leave();
    }
  }

  follow(rate: Rate): void {
    this.pacer.follow(rate);
  }

  pauseFor(milliseconds: number): void {
    this.pacer.pauseUntil(sharedNow() + milliseconds);
  }

  private async takePlace(deadline: number, signal: AbortSignal): Promise<() => void> {
    const { places } = this;
    if (places.length === 0) return () => {};
    for (let now = sharedNow(); now <= deadline; now = sharedNow()) {
      const lease = BigInt(now + LEASE_MS);
      const index = places.findIndex(
        (ends, at) => ends <= now && Atomics.compareExchange(places, at, ends, lease) === ends,
      );
      if (index >= 0) return () => void Atomics.compareExchange(places, index, lease, 0n);
      await sleep(POLL_MS, signal);
    }
    throw new NoTurn();
  }

  private async awaitTurn(
    deadline: number,
    signal: AbortSignal,
    isPatient: boolean,
  ): Promise<void> {
    for (;;) {
      const now = sharedNow();
      const staysInQueue =
        isPatient && this.pacer.pausedUntil <= Math.max(deadline, now + this.maxWaitMs);
      const waitMs = this.pacer.book(now, staysInQueue ? Infinity : Math.max(deadline - now, 0));
      if (waitMs === undefined) throw new NoTurn();
      if (waitMs > 0) await sleep(waitMs, signal);
      // The service may have asked for a pause during the wait.
      if (this.pacer.pausedUntil <= now + waitMs) return;
    }
  }
}
