import { ThreadDied } from '../errors.js';

export interface RestartPolicy {
  /** How often a message may crash, with no step stored in between, and still run again. */
  limit: number;
  /** The first wait, which then doubles. */
  backoffMs: number;
}

export const DEFAULT_RESTARTS: RestartPolicy = { limit: 3, backoffMs: 100 };

/** Keeps count of one message's crashes, and decides what follows each. */
export class Restarts {
  private ownCrashes = 0;
  private sharedDeaths = 0;

  constructor(private readonly policy: RestartPolicy) {}

  /** One death on a shared thread may be a neighbour's doing. After two, find out. */
  get isSuspect(): boolean {
    return this.sharedDeaths >= 2;
  }

  /** How long to wait before the next attempt, or undefined to give up. */
  afterCrash(error: unknown, madeProgress: boolean): number | undefined {
    if (madeProgress) this.ownCrashes = 0;
    if (error instanceof ThreadDied && !this.isSuspect) {
      this.sharedDeaths = madeProgress ? 1 : this.sharedDeaths + 1;
      return this.policy.backoffMs;
    }
    if (this.ownCrashes >= this.policy.limit) return undefined;
    return this.policy.backoffMs * 2 ** this.ownCrashes++;
  }
}
