import type { Effort } from '../../protocol/task.js';
import { addUsage, type UsageByTier } from '../../protocol/usage.js';
import type { Model } from '../model/model.js';
import type { ToolContext } from '../tools/tool.js';
import type { Account } from './account.js';

/** What a tool that is part of the agent itself gets, beyond what every tool does. */
export interface CallContext extends ToolContext {
  stepName: string;
  /** Counts a sub-agent's work toward this call. */
  include: (effort: Effort) => void;
  /** Says that this call's result holds no outside text, though others of its tool may. */
  markTrusted: () => void;
}

/** What a call used besides time, and whether it read outside text. It is journaled with the call's result. */
export interface Bill {
  usage?: UsageByTier;
  /** What its sub-agent used. */
  delegated?: UsageByTier;
  isTrusted?: boolean;
  warnings?: string[];
}

/** The ways in which one call can add to `bill`. */
export function chargingTo(
  bill: Bill,
  { stepName, model, account }: { stepName: string; model: Model; account: Account },
): Pick<CallContext, 'pay' | 'warn' | 'include' | 'markTrusted'> {
  let payments = 0;
  const warn = (warning: string): void => void (bill.warnings ??= []).push(warning);
  return {
    warn,
    markTrusted: () => void (bill.isTrusted = true),
    async pay(tier, call) {
      await account.clear(`${stepName}/pay-${payments++}`);
      const paid = await call(model);
      bill.usage = addUsage(bill.usage ?? {}, { [tier]: paid.usage });
      return paid;
    },
    include({ usage, warnings = [] }) {
      bill.delegated = usage;
      warnings.forEach(warn);
    },
  };
}

/** Call it after the call's step, so that a replay counts the same. */
export async function settle(account: Account, stepName: string, bill: Bill): Promise<void> {
  for (const warning of bill.warnings ?? []) account.warn(warning);
  if (bill.delegated) account.addDelegated(bill.delegated);
  if (bill.usage) await account.add(stepName, bill.usage);
}
