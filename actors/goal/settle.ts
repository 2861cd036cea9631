import { oneLine } from '../../agent/text/one-line.js';
import { missingCapabilities } from './decision/frontier.js';
import { spend } from './decision/quota.js';
import { checkFor } from './decision/terms.js';
import type { DeliveryOutcome } from '../../protocol/goal/history.js';
import type { SettleTurn } from '../../protocol/goal/messages.js';
import { GoalRefusal, refuse } from '../../protocol/goal/refusal.js';
import {
  isClosed,
  secondsAfter,
  todoIn,
  turnIn,
  type Todo,
  type Turn,
} from '../../protocol/goal/state.js';
import { OUTCOMES, type Writeback } from '../../protocol/goal/writeback.js';
import { log, type Draft } from './rules/draft.js';
import { leaseOf } from './rules/lapse.js';
import { addPlan, requireSoundPlan } from './rules/plans.js';
import { insertTodo, setStatus } from './rules/todos.js';

const MAX_RESULT_CHARS = 1500;
/** An approved question is among the guards of every later turn. */
const MAX_PROBLEM_IN_A_QUESTION_CHARS = 200;
const MAX_TODO_FAILURES = 6;
const MAX_PLAN_FAILURES = 3;
/** So many plans, or turns of mere progress on one todo, and the user is asked whether to go on. */
const MAX_ROUNDS = 10;

export interface Settlement {
  turn_id: string;
  todo_id: string;
  outcome: Writeback['outcome'] | 'invalid' | 'lost';
  /** Untrusted text. */
  summary: string;
  spent: boolean;
}

/** Validates a turn and writes it back. The turn is then gone, so it cannot be paid for twice. */
export function settleTurn(draft: Draft, input: SettleTurn): Settlement {
  const turn = turnIn(draft, input.turn_id) ?? refuse('turn_not_found', 'The turn has ended.');
  const { turn_id, todo_id, agent_id } = turn;
  const lease = leaseOf(draft, turn);
  draft.turns = draft.turns.filter((other) => other !== turn);
  if (lease?.status === 'active') lease.status = 'released';

  const { outcome, summary } = turn.is_lost
    ? ({ outcome: 'lost', summary: 'Its lease ended before it did.' } as const)
    : writeBack(draft, turn, input);
  const spent = ['done', 'progress', 'unchanged', 'planned'].includes(outcome);
  log(draft, {
    classification: `turn_${outcome}`,
    todo_id,
    agent_id,
    recommended_action: turn.action,
    delivery_outcome: deliveryOutcomeOf(draft, outcome),
  });
  if (spent) {
    spend(draft);
    log(draft, { classification: 'quota_spend', todo_id, agent_id });
  }
  return { turn_id, todo_id, outcome, summary, spent };
}

function writeBack(
  draft: Draft,
  turn: Turn,
  input: SettleTurn,
): Pick<Settlement, 'outcome' | 'summary'> {
  const todo = todoIn(draft, turn.todo_id);
  const attempts = todo ?? draft.goal;
  const problem = problemWith(draft, turn, input);
  if (problem !== undefined || !input.writeback) {
    const summary = oneLine(problem ?? 'There was no writeback.', MAX_RESULT_CHARS);
    attempts.last_result = summary;
    fail(draft, todo, summary);
    return { outcome: 'invalid', summary };
  }
  const summary = oneLine(input.writeback.summary, MAX_RESULT_CHARS);
  attempts.last_result = summary;
  // A replan or a repair is not yet the work, so the count of its failures goes on.
  if (!todo || turn.duty === 'deliver' || turn.duty === 'monitor') attempts.failures = 0;
  accept(draft, turn, { ...input.writeback, summary });
  return { outcome: input.writeback.outcome, summary };
}

function problemWith(draft: Draft, turn: Turn, input: SettleTurn): string | undefined {
  const { writeback, problem, passed_check, capabilities } = input;
  if (!writeback || problem !== undefined) return problem;
  const allowed = OUTCOMES[turn.duty];
  if (!allowed.includes(writeback.outcome)) return `The outcome must be ${allowed.join(', ')}.`;
  if (writeback.outcome === 'planned') return problemWithPlan(draft, writeback);
  if (writeback.outcome !== 'done') return undefined;

  const todo = todoIn(draft, turn.todo_id);
  const check = checkFor(draft, turn.duty, todo);
  if (check !== undefined && check !== passed_check) return `The check was not run: ${check}`;
  const missing = todo ? missingCapabilities(todo, capabilities) : [];
  const isUnrepaired = turn.duty === 'repair_capability' && missing.length > 0;
  return isUnrepaired ? `Still not on PATH: ${missing.join(', ')}.` : undefined;
}

function problemWithPlan(draft: Draft, { todos }: Writeback): string | undefined {
  try {
    requireSoundPlan(draft, todos ?? []);
    return undefined;
  } catch (error) {
    if (error instanceof GoalRefusal) return error.message;
    throw error;
  }
}

function fail(draft: Draft, todo: Todo | undefined, problem: string): void {
  const failures = ++(todo ?? draft.goal).failures;
  if (todo && failures >= MAX_TODO_FAILURES) {
    setStatus(draft, todo, 'blocked', `${failures} turns failed validation. The last: ${problem}`);
  } else if (!todo && failures >= MAX_PLAN_FAILURES) {
    draft.goal.failures = 0;
    const last = oneLine(problem, MAX_PROBLEM_IN_A_QUESTION_CHARS);
    askUser(draft, `Planning or the review failed ${failures} times. Try again? The last: ${last}`);
  }
}

function accept(draft: Draft, turn: Turn, { outcome, summary, todos }: Writeback): void {
  const todo = todoIn(draft, turn.todo_id);
  if (outcome === 'needs_user') return askUser(draft, summary, todo);
  if (outcome === 'planned') {
    addPlan(draft, todos ?? [], todo);
    return countRound(draft);
  }
  if (!todo) {
    if (outcome === 'blocked') insertTodo(draft, { text: summary, task_class: 'blocker' }, 'agent');
    // Somebody may have added a todo during the review.
    else if (draft.todos.every(isClosed)) draft.goal.completed_at = draft.now;
    return;
  }
  if (outcome === 'blocked') setStatus(draft, todo, 'blocked', summary);
  else if (turn.duty === 'repair_workspace') delete todo.is_stale;
  else if (turn.duty === 'repair_capability') countRound(draft, todo);
  else if (outcome === 'done') setStatus(draft, todo, 'done');
  else if (todo.every_seconds) todo.next_due_at = secondsAfter(draft.now, todo.every_seconds);
  else countRound(draft, todo);
}

function countRound(draft: Draft, todo?: Todo): void {
  const attempts = todo ?? draft.goal;
  if (++attempts.rounds < MAX_ROUNDS) return;
  attempts.rounds = 0;
  const what = todo
    ? `${todo.todo_id} has had ${MAX_ROUNDS} turns`
    : `${MAX_ROUNDS} plans were made`;
  askUser(draft, `${what}, and the work is not finished. Go on?`, todo);
}

function askUser(draft: Draft, text: string, todo?: Todo): void {
  const blocks = todo ? [todo.todo_id] : [];
  insertTodo(draft, { text, task_class: 'user_gate', blocks }, 'agent');
}

function deliveryOutcomeOf(
  { goal }: Draft,
  outcome: Settlement['outcome'],
): DeliveryOutcome | undefined {
  if (outcome === 'lost') return undefined;
  if (outcome === 'unchanged') return 'surface_only';
  if (['invalid', 'blocked', 'needs_user'].includes(outcome)) return 'outcome_gap';
  return goal.completed_at ? 'primary_goal_outcome' : 'outcome_progress';
}
