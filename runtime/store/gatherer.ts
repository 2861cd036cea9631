import { setTimeout as delay } from 'node:timers/promises';

/** More than a few actors have under way between them. */
const BUSY_WRITES = 8;
const GATHER_MS = 8;

/**
 * Holds back the writes to a busy store for a moment, so that many share one flush and the threads
 * wake each other less often. A quiet store's writes start at once. Their order is kept.
 */
export class Gatherer {
  /** Resolves as the writes that are held back start. */
  gathering: Promise<void> | undefined;
  private underWay = 0;

  async run<Result>(write: () => Promise<Result>): Promise<Result> {
    if (++this.underWay > BUSY_WRITES) this.gathering ??= this.gather();
    try {
      if (this.gathering) await this.gathering;
      return await write();
    } finally {
      this.underWay--;
    }
  }

  private async gather(): Promise<void> {
    await delay(GATHER_MS);
    this.gathering = undefined;
  }
}
