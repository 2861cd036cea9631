// The worker threads, and the calls between them and the main thread.
import { Piscina } from 'piscina';
import { Thread } from './thread.js';

const MAX_REMEMBERED_KEYS = 4096;

export interface PoolOptions {
  /** A module whose default export takes a `HostTask` and calls `hostActors`. */
  entry: URL;
  /** Plain data for that export. */
  settings?: unknown;
  threads: number;
}

export class ThreadPool {
  private readonly piscina: Piscina;
  private shared: Thread[] = [];
  /** Least recently used first. */
  private readonly chosen = new Map<string, Thread>();

  constructor(private readonly options: PoolOptions) {
    this.piscina = new Piscina({
      minThreads: 0,
      // This class decides how many threads there are, so piscina must never queue a host.
      maxThreads: Number.MAX_SAFE_INTEGER,
      // With atomics, a worker's timers and sockets freeze between tasks.
      atomics: 'disabled',
    });
    // A thread that fails after its host has returned has no work to lose.
    this.piscina.on('error', () => {});
  }

  /** The least busy of the shared threads, which start, and start again, as they are needed. */
  sharedThread(): Thread {
    this.shared = this.shared.filter((thread) => thread.alive);
    const [leastBusy] = this.shared.toSorted((left, right) => left.load - right.load);
    const isFull = this.shared.length >= this.options.threads;
    if (leastBusy && (isFull || leastBusy.load === 0)) return leastBusy;
    const thread = this.ownThread();
    this.shared.push(thread);
    return thread;
  }

  /** The shared thread that this key had last time, if that still lives. */
  threadFor(key: string): Thread {
    const last = this.chosen.get(key);
    const thread = last?.alive ? last : this.sharedThread();
    this.chosen.delete(key);
    this.chosen.set(key, thread);
    const [oldest = key] = this.chosen.keys();
    if (this.chosen.size > MAX_REMEMBERED_KEYS) this.chosen.delete(oldest);
    return thread;
  }

  forget(scope: string): void {
    for (const thread of this.shared) thread.forget(scope);
  }

  /** A new thread, which the caller must close. */
  ownThread(): Thread {
    return new Thread(this.piscina, this.options.entry, this.options.settings);
  }

  async close(): Promise<void> {
    for (const thread of this.shared) thread.close();
    await this.piscina.destroy();
  }
}
