import { newTimes, type Times } from '../../shared-time.js';

export interface Rate {
  requests: number;
  perMs: number;
}

/** Spreads requests so that no window of time holds more than a service allows. */
export class Pacer {
  /** One time: the end of the pause that the service asked for. */
  private readonly pause: Times;
  /** For each request that a window may hold, when it may next be made. */
  private readonly turns: Times;
  private windowMs: number;

  constructor(rate: Rate, memory: Times = newTimes(rate.requests + 1)) {
    this.windowMs = rate.perMs;
    this.pause = memory.subarray(0, 1);
    this.turns = memory.subarray(1, 1 + rate.requests);
  }

  get pausedUntil(): number {
    return Number(Atomics.load(this.pause, 0));
  }

  /** Books the next free turn and returns the wait for it, or books none if that is too long. */
  book(now: number, maxWaitMs: number): number | undefined {
    for (;;) {
      const turns = this.turns.slice();
      const opens = turns.reduce((earliest, time) => (time < earliest ? time : earliest));
      const start = Math.max(now, Number(opens), this.pausedUntil);
      if (start - now > maxWaitMs) return undefined;

      const reopens = BigInt(Math.ceil(start + this.windowMs));
      const found = Atomics.compareExchange(this.turns, turns.indexOf(opens), opens, reopens);
      // Otherwise another thread took the turn first.
      if (found === opens) return start - now;
    }
  }

  /** Takes up the pace that the service has stated, from the last turn on. For one thread only. */
  follow({ requests, perMs }: Rate): void {
    const windowMs = Math.ceil((perMs * this.turns.length) / requests);
    const change = BigInt(windowMs - Math.ceil(this.windowMs));
    this.turns.set(this.turns.map((opens) => opens + change));
    this.windowMs = windowMs;
  }

  pauseUntil(time: number): void {
    Atomics.store(this.pause, 0, BigInt(Math.ceil(Math.max(this.pausedUntil, time))));
  }
}
