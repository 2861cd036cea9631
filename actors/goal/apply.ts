import type { HistoryRow } from '../../protocol/goal/history.js';
import { problemIn, type UpdateGoal } from '../../protocol/goal/inputs.js';
import {
  INPUTS,
  type GoalCommand,
  type InputOf,
  type Operation,
} from '../../protocol/goal/messages.js';
import { refuse } from '../../protocol/goal/refusal.js';
import type { Goal, GoalState } from '../../protocol/goal/state.js';
import {
  draftAt,
  log,
  endInvalidLeases,
  requireUser,
  setCheck,
  type Draft,
  type Moment,
} from './rules/draft.js';
import { acquireLease, releaseLease, renewLease, transferLease } from './rules/leases.js';
import {
  addTodo,
  answerGate,
  claimTodo,
  moveTodo,
  openGate,
  unclaimTodo,
  updateTodo,
} from './rules/todos.js';
import { beginTurn, resumeTurn, settleTurn } from './turns.js';

const DEFAULT_QUOTA = { quota_turns: 50, quota_window_seconds: 86_400 };

const RULES = {
  ...{ create, update },
  ...{ addTodo, updateTodo, moveTodo, claimTodo, unclaimTodo, openGate, answerGate },
  ...{ acquireLease, renewLease, transferLease, releaseLease },
  ...{ beginTurn, resumeTurn, settleTurn },
} satisfies { [Name in Operation]: (draft: Draft, input: InputOf<Name>) => unknown };

export type ResultOf<Name extends Operation> = ReturnType<(typeof RULES)[Name]>;

interface Applied {
  state: GoalState;
  rows: HistoryRow[];
  result: unknown;
}

/** A pure function: the state after a command. Throws `GoalRefusal`. */
export function apply(
  state: GoalState | undefined,
  { type, by, input: given }: GoalCommand,
  moment: Moment,
): Applied {
  const parsed = INPUTS[type].safeParse(given);
  if (!parsed.success) refuse('invalid_input', problemIn(parsed.error));
  const input = parsed.data as never;
  if (type === 'create') {
    if (state) refuse('goal_exists', `There is already a goal ${state.goal.goal_id}.`);
    state = blankState(input, moment.clock);
  }
  if (!state) refuse('goal_not_found', 'The goal has been deleted.');

  const draft = draftAt(state, moment, by);
  const result = RULES[type](draft, input);
  endInvalidLeases(draft);
  const { goal, todos, leases, turns, rows, now } = draft;
  goal.updated_at = now;
  return { state: { goal, todos, leases, turns }, rows, result };
}

/** A goal with the default terms, which `create` then changes. */
function blankState(input: InputOf<'create'>, now: string): GoalState {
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

function create(draft: Draft, input: InputOf<'create'>): Goal {
  log(draft, { classification: 'goal_created', material_change: true });
  return setTerms(draft, input);
}

function update(draft: Draft, input: UpdateGoal): Goal {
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
