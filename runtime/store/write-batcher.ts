import { setTimeout as delay } from 'node:timers/promises';

/** More than a few actors have under way between them. */
const BUSY_WRITES = 8;
const BATCH_MS = 8;

/**
 * Holds back the writes to a busy store for a moment, so that many share one flush and the threads
 * wake each other less often. A quiet store's writes start at once. Their order is kept.
 */
export class WriteBatcher {
  /** Resolves as the writes that are held back start. */
  batch: Promise<void> | undefined;
  private underWay = 0;

  async run<Result>(write: () => Promise<Result>): Promise<Result> {
    if (++this.underWay > BUSY_WRITES) this.batch ??= this.wait();
    try {
      if (this.batch) await this.batch;
      return await write();
    } finally {
      this.underWay--;
    }
  }

  private async wait(): Promise<void> {
    await delay(BATCH_MS);
    this.batch = undefined;
  }
}
