/** After this many successes in a row, each further one adds a whole slot. */
const FULL_RECOVERY_STREAK = 32;

/**
 * Bounds the requests in flight to one endpoint. There is no bound until the first 429.
 *
 * Each 429 takes one slot away, so a burst leaves as many slots as the server accepted. Halving
 * would let a few stray 429s bring a healthy server to a crawl. Successes give slots back, slowly
 * at first and faster as their streak grows.
 */
export class Throttle {
  #limit = Infinity;
  #inFlight = 0;
  /** The most requests in flight since the endpoint was last idle. */
  #peak = 0;
  #streak = 0;
  readonly #waiting = new Set<() => void>();

  /** Waits for a slot, in order of arrival. The caller must `leave` it. */
  async enter(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (this.#hasRoom()) return this.#occupy();

    const admitted = await new Promise<boolean>((resolve) => {
      const admit = (): void => {
        signal.removeEventListener('abort', giveUp);
        resolve(true);
      };
      const giveUp = (): void => {
        this.#waiting.delete(admit);
        resolve(false);
      };
      this.#waiting.add(admit);
      signal.addEventListener('abort', giveUp, { once: true });
    });
    if (!admitted) signal.throwIfAborted();
  }

  leave(outcome: 'served' | 'rate-limited' | 'failed'): void {
    if (outcome === 'served') this.#limit += Math.min(1, ++this.#streak / FULL_RECOVERY_STREAK);
    if (outcome === 'rate-limited') this.#narrow();
    if (--this.#inFlight === 0) this.#peak = 0;

    for (const admit of this.#waiting) {
      if (!this.#hasRoom()) break;
      this.#waiting.delete(admit);
      this.#occupy();
      admit();
    }
  }

  #narrow(): void {
    this.#streak = 0;
    // A request that was refused while alone says nothing about concurrency.
    if (this.#peak > 1) this.#limit = Math.max(1, Math.min(this.#limit, this.#peak) - 1);
  }

  #hasRoom(): boolean {
    return this.#inFlight + 1 <= this.#limit;
  }

  #occupy(): void {
    this.#peak = Math.max(this.#peak, ++this.#inFlight);
  }
}
