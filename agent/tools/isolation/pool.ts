import { IsolatedProcess } from './isolated-process.js';

const IDLE_MS = 30_000;

/** Lends out at most `size` processes at once, first come first served, and reuses them. */
export class Pool {
  private readonly idle: { child: IsolatedProcess; retirement: NodeJS.Timeout }[] = [];
  private readonly waiting = new Set<() => void>();
  private freePlaces: number;

  constructor(size: number) {
    this.freePlaces = size;
  }

  async lend<T>(use: (child: IsolatedProcess) => Promise<T>, signal: AbortSignal): Promise<T> {
    await this.takePlace(signal);
    let child: IsolatedProcess | undefined;
    try {
      signal.throwIfAborted();
      child = this.takeIdle() ?? new IsolatedProcess();
      return await use(child);
    } finally {
      if (child?.alive) this.keep(child);
      this.givePlace();
    }
  }

  private async takePlace(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (this.freePlaces > 0) {
      this.freePlaces--;
      return;
    }
    await new Promise<void>((resolve, reject) => {
      const admit = (): void => {
        signal.removeEventListener('abort', leave);
        resolve();
      };
      const leave = (): void => {
        this.waiting.delete(admit);
        reject(signal.reason as Error);
      };
      this.waiting.add(admit);
      signal.addEventListener('abort', leave, { once: true });
    });
  }

  private givePlace(): void {
    const [admit] = this.waiting;
    if (admit) {
      this.waiting.delete(admit);
      admit();
    } else {
      this.freePlaces++;
    }
  }

  private takeIdle(): IsolatedProcess | undefined {
    for (let kept = this.idle.pop(); kept; kept = this.idle.pop()) {
      clearTimeout(kept.retirement);
      if (kept.child.alive) return kept.child;
    }
    return undefined;
  }

  private keep(child: IsolatedProcess): void {
    this.idle.push({ child, retirement: setTimeout(() => child.stop(), IDLE_MS).unref() });
  }
}
