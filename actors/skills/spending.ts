import type { Limits } from '../../protocol/skill-controls.js';
import { costOf, Tier, totalUsage } from '../../protocol/usage.js';
import { Account } from '../../agent/loop/account.js';

export class LimitReached extends Error {
  override name = 'LimitReached';
}

/** What one run of a skill has used, its sub-agents included. A replay adds up the same. */
export class Spending {
  readonly account = new Account({
    check: () => Promise.resolve(this.check()),
    report: () => Promise.resolve(),
  });
  private readonly limits: Limits | undefined;

  constructor(above: Limits | undefined, own: Limits | undefined) {
    this.limits = above && own ? stricter(above, own) : (above ?? own);
  }

  /** What each of so many sub-agents may use, if they start now. */
  left(shares = 1): Limits | undefined {
    if (!this.limits) return undefined;
    const { modelCalls, cost } = this.limits;
    const { usage } = this.account.effort();
    const prices = Object.fromEntries(Tier.options.map((tier) => [tier, cost?.prices]));
    return {
      ...this.limits,
      modelCalls: modelCalls && Math.floor((modelCalls - totalUsage(usage).calls) / shares),
      cost: cost && { ...cost, dollars: (cost.dollars - (costOf(usage, prices) ?? 0)) / shares },
    };
  }

  private check(): void {
    const { modelCalls, cost } = this.left() ?? {};
    if (modelCalls !== undefined && modelCalls < 1) {
      throw new LimitReached('It made as many model calls as runtime.maxSteps allows.');
    }
    if (cost && cost.dollars <= 0) throw new LimitReached('Its runtime.costBudget is spent.');
  }
}

function stricter(above: Limits, own: Limits): Limits {
  const least = (...sizes: (number | undefined)[]): number =>
    Math.min(...sizes.filter((size) => size !== undefined));
  const cost = above.cost ?? own.cost;
  const countsCalls = (above.modelCalls ?? own.modelCalls) !== undefined;
  return {
    modelCalls: countsCalls ? least(above.modelCalls, own.modelCalls) : undefined,
    cost: cost && { ...cost, dollars: least(above.cost?.dollars, own.cost?.dollars) },
    blocksDangerousCommands: above.blocksDangerousCommands || own.blocksDangerousCommands,
  };
}
