import type { HistoryRow } from '../../protocol/goal/history.js';
import { problemIn } from '../../protocol/goal/inputs.js';
import {
  INPUTS,
  type GoalCommand,
  type InputOf,
  type Operation,
} from '../../protocol/goal/messages.js';
import { refuse } from '../../protocol/goal/refusal.js';
import type { GoalState } from '../../protocol/goal/state.js';
import { claimTodo, unclaimTodo } from './rules/claims.js';
import type { Draft } from './rules/draft.js';
import { blankState, create, update } from './rules/goals.js';
import { draftAt, markLapses, type Moment } from './rules/lapse.js';
import { acquireLease, releaseLease, renewLease, transferLease } from './rules/leases.js';
import { settleTurn } from './settle.js';
import { addTodo, answerGate, moveTodo, openGate, updateTodo } from './rules/todos.js';
import { beginTurn, resumeTurn } from './turns.js';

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
  markLapses(draft);
  const { goal, todos, leases, turns, rows, now } = draft;
  goal.updated_at = now;
  return { state: { goal, todos, leases, turns }, rows, result };
}
