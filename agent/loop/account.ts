import type { Effort } from '../../protocol/task.js';
import { addUsage, type UsageByTier } from '../../protocol/usage.js';
import { clip } from '../text/clip.js';
import type { Cap } from './cost-cap.js';

const MAX_WARNINGS = 20;
const MAX_WARNING_CHARS = 600;

/** What an agent has used so far, and what its user should be told. A replay adds up the same. */
export class Account {
  /** Time spent waiting for a resume is not counted. */
  ms = 0;
  toolCalls = 0;
  toolErrors = 0;
  private own: UsageByTier = {};
  /** Sub-agents report to the payer themselves, so theirs is kept apart. */
  private delegated: UsageByTier = {};
  private readonly warnings = new Set<string>();

  constructor(private readonly cap: Cap) {}

  /** Throws `Suspended` once the cost cap is reached. Call it inside the step that will spend. */
  checkBudget(stepName: string): Promise<void> {
    return this.cap.check(stepName, this.own);
  }

  /** Call it after the step that spent. */
  async add(stepName: string, usage: UsageByTier): Promise<void> {
    this.own = addUsage(this.own, usage);
    await this.cap.report(stepName, this.own);
  }

  addDelegated(usage: UsageByTier): void {
    this.delegated = addUsage(this.delegated, usage);
  }

  warn(warning: string): void {
    if (this.warnings.size < MAX_WARNINGS) this.warnings.add(clip(warning, MAX_WARNING_CHARS));
  }

  effort(toolCalls = this.toolCalls): Effort {
    return {
      toolCalls,
      toolErrors: this.toolErrors,
      seconds: this.ms / 1000,
      usage: addUsage(this.own, this.delegated),
      ...(this.warnings.size > 0 && { warnings: [...this.warnings] }),
    };
  }
}
