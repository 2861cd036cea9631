import { setTimeout as delay } from 'node:timers/promises';
import { isStopped } from './process-identity.js';
import { sayWaitingFor } from './job-control.js';
import type { Marks } from './marks.js';

const POLL_MS = 2;
/** How often a busy writer looks for one that wants to open the store, and how long its mark lingers. */
const LOOK_MS = 30;
/** A write that takes longer is itself waiting, and nobody should queue behind it. */
const MAX_DRAIN_MS = 1000;
const STALL_MS = 1000;
/** A process that is stopped is named at the first stall, and one that is only slow at this. */
const STALLS_OF_A_SLOW_WRITER = 5;

/**
 * Keeps this process's writes apart from another's opening of the store, and names the process that
 * holds them up. As lmdb 3.5 opens a file, it sets the shared number of the last commit to what it
 * read a moment before, with no lock. A commit in that moment would be undone.
 */
export class WriteGate {
  /** Writes that LMDB has been given. */
  private underWay = 0;
  /** Those, and the ones that are held back. */
  private pending = 0;
  private held: Promise<void> | undefined;
  private isPaused = false;
  private isMarked = false;
  private lookedAt = 0;
  private stalls = 0;
  private named = new Set<number>();
  private readonly stallTimer = setTimeout(() => this.onStall(), STALL_MS).unref();
  private readonly idleTimer = setTimeout(() => this.leaveIfIdle(), LOOK_MS).unref();

  constructor(private readonly marks: Marks) {}

  async whileOpening<Result>(open: () => Result): Promise<Result> {
    this.marks.add('opening');
    try {
      await drained(() => this.marks.others('writing').every(isStopped));
      return open();
    } finally {
      this.marks.remove('opening');
    }
  }

  /** Writes start in the order of their calls. */
  async run<Result>(write: () => Promise<Result>): Promise<Result> {
    if (this.pending++ === 0) this.noteProgress();
    if (!this.held && !this.tryToEnter()) this.held = this.waitToEnter();
    if (this.held) await this.held;
    this.underWay++;
    try {
      return await write();
    } finally {
      this.pending--;
      this.underWay--;
      this.noteProgress();
      if (this.held || this.isPaused) this.leaveIfIdle();
      else if (this.pending === 0) this.idleTimer.refresh();
    }
  }

  /** Starts no write until `resume`, and waits for those under way. */
  pause(): Promise<void> {
    this.isPaused = true;
    this.leaveIfIdle();
    return drained(() => !this.isMarked);
  }

  resume(): void {
    this.isPaused = false;
  }

  isWriting(): boolean {
    return this.underWay > 0;
  }

  async close(): Promise<void> {
    await this.held;
    this.leaveIfIdle();
  }

  private tryToEnter(): boolean {
    if (this.isPaused) return false;
    if (this.isMarked && performance.now() - this.lookedAt < LOOK_MS) return true;
    if (!this.isMarked) this.marks.add('writing');
    this.isMarked = true;
    this.lookedAt = performance.now();
    if (this.marks.others('opening').length === 0) return true;
    this.lookedAt = -Infinity;
    this.leaveIfIdle();
    return false;
  }

  private async waitToEnter(): Promise<void> {
    do await delay(POLL_MS);
    while (!this.tryToEnter());
    this.held = undefined;
  }

  private leaveIfIdle(): void {
    if (this.underWay > 0 || !this.isMarked) return;
    this.marks.remove('writing');
    this.isMarked = false;
  }

  private noteProgress(): void {
    if (this.stalls > 0) this.named = new Set();
    this.stalls = 0;
    this.stallTimer.refresh();
  }

  private onStall(): void {
    if (this.pending === 0) return;
    this.stallTimer.refresh();
    const others = [...this.marks.others('writing'), ...this.marks.others('opening')];
    const stopped = others.filter(isStopped);
    const isSlow = ++this.stalls >= STALLS_OF_A_SLOW_WRITER && stopped.length === 0;
    for (const other of isSlow ? others : stopped) {
      if (!this.named.has(other.pid)) sayWaitingFor(other, `is writing to ${this.marks.folder}`);
      this.named.add(other.pid);
    }
  }
}

async function drained(isDrained: () => boolean): Promise<void> {
  // Counted in polls, so that time in which this process did not run is not.
  for (let polls = 0; polls < MAX_DRAIN_MS / POLL_MS && !isDrained(); polls++) await delay(POLL_MS);
}
