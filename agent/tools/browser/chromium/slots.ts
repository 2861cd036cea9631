interface Slot {
  /** Waits for room, in order of arrival. */
  take(): Promise<void>;
  /** A slot is not taken away during `work`, nor soon after it. */
  use<Result>(work: () => Promise<Result>): Promise<Result>;
}

/**
 * Bounds the open windows. One that has lain idle is closed for a task that waits, since its own
 * task may be waiting for that one.
 */
export class Slots {
  private readonly held = new Set<object>();
  /** How to close each idle one, oldest first. */
  private readonly idle = new Map<object, () => void>();
  private readonly waiting = new Map<object, () => void>();

  constructor(
    private readonly max: number,
    private readonly idleMs: number,
  ) {}

  /** The slot is given back when `gone` aborts. */
  newSlot(evict: () => void, gone: AbortSignal): Slot {
    let timer: NodeJS.Timeout | undefined;
    const wake = (): void => {
      clearTimeout(timer);
      this.idle.delete(slot);
    };
    const rest = (): void => {
      if (this.held.has(slot)) this.idle.set(slot, evict);
      this.admit();
    };
    const slot: Slot = {
      take: () =>
        new Promise((resolve) => {
          if (!gone.aborted) this.waiting.set(slot, resolve);
          this.admit();
        }),
      use: (work) => {
        wake();
        return work().finally(() => (timer = setTimeout(rest, this.idleMs).unref()));
      },
    };
    gone.addEventListener('abort', () => {
      wake();
      this.waiting.delete(slot);
      this.held.delete(slot);
      this.admit();
    });
    return slot;
  }

  private admit(): void {
    for (const [slot, start] of this.waiting) {
      const [oldest] = this.idle;
      if (this.held.size >= this.max) {
        if (!oldest) return;
        this.idle.delete(oldest[0]);
        this.held.delete(oldest[0]);
        queueMicrotask(oldest[1]);
      }
      this.waiting.delete(slot);
      this.held.add(slot);
      start();
    }
  }
}
