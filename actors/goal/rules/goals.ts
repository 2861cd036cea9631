import type { UpdateGoal } from '../../../protocol/goal/inputs.js';
import type { InputOf } from '../../../protocol/goal/messages.js';
import type { Goal, GoalState } from '../../../protocol/goal/state.js';
import { log, requireUser, setCheck, type Draft } from './draft.js';

const DEFAULT_QUOTA = { quota_turns: 50, quota_window_seconds: 86_400 };

/** A goal with the default terms, which `create` then changes. */
export function blankState(input: InputOf<'create'>, now: string): GoalState {
  const goal: Goal = {
    goal_id: input.goal_id,
    objective: input.objective,
    folder: input.folder,
    write_scope: input.write_scope ?? ['.'],
    guards: [],
    required_reads: [],
    agents: [],
    handoff_mode: input.handoff_mode ?? 'legacy',
    ...DEFAULT_QUOTA,
    spends: [],
    failures: 0,
    rounds: 0,
    history_rows: 0,
    created_at: now,
    updated_at: now,
  };
  return { goal, todos: [], leases: [], turns: [] };
}

export function create(draft: Draft, input: InputOf<'create'>): Goal {
  log(draft, { classification: 'goal_created', material_change: true });
  return setTerms(draft, input);
}

export function update(draft: Draft, input: UpdateGoal): Goal {
  requireUser(draft, "change a goal's terms");
  log(draft, { classification: 'goal_updated', operator_gate: { decision: 'update' } });
  return setTerms(draft, input);
}

function setTerms({ goal, by }: Draft, terms: UpdateGoal): Goal {
  setCheck(goal, terms.check, by);
  goal.guards = terms.guards ?? goal.guards;
  goal.required_reads = terms.required_reads ?? goal.required_reads;
  goal.stop_condition = terms.stop_condition ?? goal.stop_condition;
  goal.agents = terms.agents ?? goal.agents;
  goal.quota_turns = terms.quota_turns ?? goal.quota_turns;
  goal.quota_window_seconds = terms.quota_window_seconds ?? goal.quota_window_seconds;
  return goal;
}
