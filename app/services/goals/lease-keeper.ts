import { setTimeout as delay } from 'node:timers/promises';
import { GoalRefusal } from '../../../protocol/goal/refusal.js';
import type { Turn } from '../../../protocol/goal/state.js';
import type { Goals } from './goals.js';

const LOOK_INTERVAL_MS = 250;
const RENEWALS_PER_LEASE = 3;

/** Renews a turn's lease while it works or waits, and says when the lease is gone. */
export class LeaseKeeper {
  private readonly loss = new AbortController();
  private readonly ended = new AbortController();
  private deadline: NodeJS.Timeout | undefined;
  private renewAt = 0;

  constructor(
    private readonly goals: Goals,
    private readonly goalId: string,
    private readonly turn: Turn,
  ) {}

  get lost(): AbortSignal {
    return this.loss.signal;
  }

  /** Renews once before it resolves, since a resumed turn's lease may be about to run out. */
  async start(): Promise<void> {
    await this.look();
    void this.watch();
  }

  stop(): void {
    this.ended.abort();
    clearTimeout(this.deadline);
  }

  private async watch(): Promise<void> {
    while (!this.ended.signal.aborted && !this.lost.aborted) {
      // An outage is no loss in itself. If it lasts, the deadline comes.
      await delay(LOOK_INTERVAL_MS, undefined, { signal: this.ended.signal })
        .then(() => this.look())
        .catch(() => {});
    }
  }

  private async look(): Promise<void> {
    try {
      await this.renewIfDue();
    } catch (error) {
      if (!(error instanceof GoalRefusal)) throw error;
      // The user may have renewed it meanwhile.
      if (error.code !== 'version_mismatch') this.loss.abort();
    }
  }

  private async renewIfDue(): Promise<void> {
    const { todo_id, agent_id, epoch } = this.turn;
    const lease = await this.goals.storedLease(this.goalId, todo_id);
    if (lease?.epoch !== epoch || lease.status !== 'active') return this.loss.abort();
    // The wall clock, which goes on while the machine sleeps.
    const askedAt = Date.now();
    if (askedAt < this.renewAt) return;

    const { idempotency_key, version: expected_version } = lease;
    const fence = { todo_id, agent_id, idempotency_key, expected_version };
    await this.goals.send(this.goalId, 'renewLease', fence);
    const ttlMs = lease.ttl_seconds * 1000;
    this.renewAt = askedAt + ttlMs / RENEWALS_PER_LEASE;
    clearTimeout(this.deadline);
    if (this.ended.signal.aborted) return;
    this.deadline = setTimeout(() => this.loss.abort(), askedAt + ttlMs - Date.now());
  }
}
