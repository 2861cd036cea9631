import type { DeliveryOutcome, HistoryRow } from '../../protocol/goal/history.js';
import { decode } from '../../protocol/codec.js';
import type { Backend } from '../../runtime/backend.js';
import type { RunListing } from './listing.js';
import { driverOf } from './messages.js';
import { KEYS, type JobState } from './state.js';

/**
 * A run's compact index, in the order of its jobs. It takes only numbers and kinds from the
 * driver's table of jobs, which every release has kept, and opens no plan, journal or report.
 */
export function historyOfRun({ journal }: Backend, listing: RunListing): HistoryRow[] {
  const { scope, header, progress } = listing;
  const states = new Map<number, JobState>();
  for (const prefix of [KEYS.jobs, KEYS.allOut]) {
    for (const [, bytes] of journal.local.entries(driverOf(scope).address, prefix)) {
      const state = decode(bytes) as JobState;
      states.set(state.job, state);
    }
  }
  const tasks = header.jobs / header.settings.repeat;
  return Array.from({ length: progress.nextJob }, (_, job) =>
    rowsOf(states.get(job) ?? { job, attempt: 1 }, `attempt task ${(job % tasks) + 1}`),
  ).flat();
}

function rowsOf(state: JobState, recommended_action: string): HistoryRow[] {
  const { attempt, result } = state;
  // An attempt that was run again has left no result in the table.
  const earlier = Array.from({ length: attempt - 1 }, () => ({
    classification: 'task_run_again',
    recommended_action,
  }));
  if (!result) return [...earlier, { classification: 'task_pending', recommended_action }];

  const classification = `task_${result.kind}`;
  const spends = Object.entries(result.usage).map(([tier, { inputTokens, outputTokens }]) => ({
    classification: `quota_spend_${tier}`,
    tokens: inputTokens + outputTokens,
  }));
  const outcome = { classification, recommended_action, delivery_outcome: outcomeOf(state) };
  return [...earlier, outcome, ...spends];
}

function outcomeOf({ result, correct }: JobState): DeliveryOutcome {
  if (correct) return 'primary_goal_outcome';
  if (correct === false || result?.kind !== 'answered') return 'outcome_gap';
  return result.failSafe ? 'surface_only' : 'outcome_progress';
}
