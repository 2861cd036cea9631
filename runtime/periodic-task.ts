import { messageOf } from '../protocol/errors.js';

/** Work that repeats. A round never overlaps the last, and one that fails does not end the series. */
export class PeriodicTask {
  private timer: NodeJS.Timeout | undefined;
  private running: Promise<void> = Promise.resolve();
  private next: Promise<void> | undefined;
  private isStopped = false;

  constructor(
    private readonly intervalMs: number,
    private readonly work: () => Promise<void>,
    private readonly warn: (problem: string) => void,
  ) {
    this.schedule();
  }

  /** Resolves after a round that began after this call. */
  runNow(): Promise<void> {
    this.next ??= this.running.then(() => {
      this.next = undefined;
      return (this.running = this.round());
    });
    return this.next;
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private async round(): Promise<void> {
    clearTimeout(this.timer);
    if (this.isStopped) return;
    await this.work().catch((error: unknown) => {
      if (!this.isStopped) this.warn(messageOf(error));
    });
    this.schedule();
  }

  private schedule(): void {
    if (!this.isStopped) this.timer = setTimeout(() => void this.runNow(), this.intervalMs);
  }
}
