export interface Rate {
  requests: number;
  perMs: number;
}

/** Spreads requests so that no window of time holds more than a service allows. */
export class Pacer {
  private readonly recentStarts: number[] = [];
  private pausedUntil = 0;

  constructor(private readonly rate: Rate) {}

  /** Books the next free turn and returns the wait for it, or books none if that is too long. */
  book(now: number, maxWaitMs: number): number | undefined {
    const full = this.recentStarts.length === this.rate.requests;
    const windowOpens = full ? (this.recentStarts[0] ?? 0) + this.rate.perMs : 0;
    const start = Math.max(now, windowOpens, this.pausedUntil);
    if (start - now > maxWaitMs) return undefined;

    if (full) this.recentStarts.shift();
    this.recentStarts.push(start);
    return start - now;
  }

  pauseUntil(time: number): void {
    this.pausedUntil = Math.max(this.pausedUntil, time);
  }
}
