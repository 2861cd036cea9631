import type { Tier } from '../../../protocol/usage.js';
import { isModelFailure, ModelUnavailableError } from '../../model/errors.js';
import { ToolError } from '../tool.js';

const REST_AFTER_OUTAGE_MS = 60_000;
/** A key, a model or credit is fixed by a person, which takes longer. */
const REST_AFTER_FAULT_MS = 600_000;

/** The tier could not serve this call. Another tier may. */
export class TierFailed extends ToolError {}

/** Leaves a tier that is unavailable alone for a while, so that each call does not wait it out. */
export class Breaker {
  private readonly resting = new Map<Tier, { until: number; cause: string }>();

  constructor(private readonly now = () => performance.now()) {}

  /** A model's failure becomes TierFailed, and never reaches the task. */
  async call<Result>(tier: Tier, call: () => Promise<Result>): Promise<Result> {
    const rest = this.resting.get(tier);
    if (rest && rest.until > this.now()) throw new TierFailed(rest.cause);
    try {
      return await call();
    } catch (error) {
      if (!isModelFailure(error)) throw error;
      // A refusal or an overflow concerns one file, and says nothing of the next.
      if (error instanceof ModelUnavailableError) {
        const restMs = error.kind === 'outage' ? REST_AFTER_OUTAGE_MS : REST_AFTER_FAULT_MS;
        this.resting.set(tier, { until: this.now() + restMs, cause: error.message });
      }
      throw new TierFailed(error.message);
    }
  }
}
