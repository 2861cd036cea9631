import { oneLine } from '../../agent/text/one-line.js';
import { actionLabel, type DeliveryOutcome } from '../../protocol/goal/history.js';
import type { BeginTurn, SettleTurn } from '../../protocol/goal/messages.js';
import { GoalRefusal, refuse } from '../../protocol/goal/refusal.js';
import {
  isClosed,
  PLAN,
  secondsAfter,
  todoIn,
  turnIn,
  type Todo,
  type Turn,
} from '../../protocol/goal/state.js';
import { OUTCOMES, type PlannedTodo, type Writeback } from '../../protocol/goal/writeback.js';
import { MAX_TASK_CHARS } from '../../protocol/skills.js';
import { decide } from './decision/decide.js';
import type { Decision } from './decision/types.js';
import { missingCapabilities, quotaOf, spend } from './decision/status.js';
import { checkFor } from './decision/terms.js';
import { envelopeOf } from './decision/envelope.js';
import { isLeaseValid, leaseOf, log, requireWithin, type Draft } from './rules/draft.js';
import { conflictWith, grant } from './rules/leases.js';
import { insertTodo, requireRoom, setStatus } from './rules/todos.js';

const MAX_RESULT_CHARS = 1500;
/** Kept short, since an approved question is repeated in every later turn's guards. */
const MAX_PROBLEM_IN_A_QUESTION_CHARS = 200;
const MAX_TODO_FAILURES = 6;
const MAX_PLAN_FAILURES = 3;
/** After this many plans, or unfinished turns on one todo, the user is asked whether to go on. */
const MAX_ROUNDS = 10;
/** A lost turn is kept so that its runner can tidy up after it, but that runner may be gone. */
const MAX_LOST_TURNS = 50;

export interface TurnResult {
  turn_id: string;
  todo_id: string;
  outcome: Writeback['outcome'] | 'invalid' | 'lost';
  /** Untrusted text. */
  summary: string;
  spent: boolean;
}

/** Decides, takes the lease and builds the agent's task in one command. Null if it should not run. */
export function beginTurn(draft: Draft, input: BeginTurn): Turn | null {
  const { turn_id, agent_id, home, ttl_seconds } = input;
  const decision = decide(draft, input);
  const { duty, action, boundary } = decision;
  if (!duty) return null;

  const todo_id = action.selected_todo?.todo_id ?? PLAN;
  const { write_scope } = boundary;
  const terms = { todo_id, owner: agent_id, idempotency_key: turn_id, write_scope, ttl_seconds };
  const turn: Turn = {
    turn_id,
    agent_id,
    home,
    todo_id,
    epoch: grant(draft, terms).epoch,
    duty,
    action: actionLabel(decision.effective_action, action.primary_action),
    primary_action: action.primary_action,
    ...viewOf(decision, input.full_decision),
  };
  const forgotten = draft.turns.filter(({ is_lost }) => is_lost).slice(MAX_LOST_TURNS);
  draft.turns = [...draft.turns.filter((old) => !forgotten.includes(old)), turn];
  log(draft, { classification: 'quota_should_run', todo_id, agent_id });
  return turn;
}

function viewOf(decision: Decision, isFull: boolean): Pick<Turn, 'view' | 'task'> {
  if (!isFull) {
    const envelope = envelopeOf(decision);
    if (envelope.ok) return { view: 'turn_envelope', task: JSON.stringify(envelope) };
  }
  const task = JSON.stringify(isFull ? decision : { ...decision, diagnostics: undefined });
  if (task.length > MAX_TASK_CHARS) {
    refuse('decision_too_large', `The decision is over ${MAX_TASK_CHARS} characters long.`);
  }
  return { view: isFull ? 'full_decision' : 'full_summary', task };
}

/** Grants an expired lease again if nobody has taken it since. Otherwise the turn stays lost. */
export function resumeTurn(draft: Draft, { turn_id }: { turn_id: string }): Turn | null {
  const turn = turnIn(draft, turn_id);
  // Its runner was alive after all, and has just finished.
  if (!turn) return null;
  const lease = leaseOf(draft, turn);
  if (lease?.status !== 'expired' || !isLeaseValid(draft, lease)) return turn;
  const { todo_id, owner, write_scope, ttl_seconds } = lease;
  if (conflictWith(draft, todo_id, write_scope) || quotaOf(draft).remaining === 0) return turn;

  const idempotency_key = `${turn_id}-${lease.epoch}`;
  turn.epoch = grant(draft, { todo_id, owner, idempotency_key, write_scope, ttl_seconds }).epoch;
  delete turn.is_lost;
  if (turn.duty !== 'repair_workspace') delete todoIn(draft, todo_id)?.is_stale;
  log(draft, { classification: 'state_refreshed', todo_id, agent_id: owner });
  return turn;
}

/** Ends a turn: validates its result and applies it. The turn is removed, so it is counted once. */
export function settleTurn(draft: Draft, input: SettleTurn): TurnResult {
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
): Pick<TurnResult, 'outcome' | 'summary'> {
  const todo = todoIn(draft, turn.todo_id);
  const attempts = todo ?? draft.goal;
  const problem = problemWith(draft, turn, input);
  if (problem !== undefined || !input.writeback) {
    const summary = oneLine(problem ?? 'There was no writeback.', MAX_RESULT_CHARS);
    attempts.last_result = summary;
    countFailure(draft, todo, summary);
    return { outcome: 'invalid', summary };
  }
  const summary = oneLine(input.writeback.summary, MAX_RESULT_CHARS);
  attempts.last_result = summary;
  // A successful replan or repair does not reset the todo's count of failures.
  if (!todo || turn.duty === 'deliver' || turn.duty === 'monitor') attempts.failures = 0;
  applyOutcome(draft, turn, { ...input.writeback, summary });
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
    requireValidPlan(draft, todos ?? []);
    return undefined;
  } catch (error) {
    if (error instanceof GoalRefusal) return error.message;
    throw error;
  }
}

function requireValidPlan(draft: Draft, plan: PlannedTodo[]): void {
  if (plan.length === 0) refuse('invalid_input', 'A plan needs at least one todo.');
  requireRoom(draft, plan.length);
  for (const [index, { write_scope, after }] of plan.entries()) {
    requireWithin(draft.goal, write_scope ?? []);
    if (after?.some((place) => place > index)) {
      refuse('invalid_input', `Todo ${index + 1} can only come after earlier todos of the list.`);
    }
  }
}

function countFailure(draft: Draft, todo: Todo | undefined, problem: string): void {
  const failures = ++(todo ?? draft.goal).failures;
  if (todo && failures >= MAX_TODO_FAILURES) {
    setStatus(draft, todo, 'blocked', `${failures} turns failed validation. The last: ${problem}`);
  } else if (!todo && failures >= MAX_PLAN_FAILURES) {
    draft.goal.failures = 0;
    const last = oneLine(problem, MAX_PROBLEM_IN_A_QUESTION_CHARS);
    askUser(draft, `Planning or the review failed ${failures} times. Try again? The last: ${last}`);
  }
}

function applyOutcome(draft: Draft, turn: Turn, { outcome, summary, todos }: Writeback): void {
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

/** A stalled todo waits for the new ones. It stays, so that no plan can drop the user's check. */
function addPlan(draft: Draft, plan: PlannedTodo[], stalled?: Todo): void {
  const added: string[] = [];
  for (const { text, write_scope, after, check } of plan) {
    const input = {
      text,
      // New todos inherit the limits of the stalled one.
      write_scope: stalled?.write_scope ?? write_scope ?? undefined,
      guards: stalled?.guards,
      excluded_agents: stalled?.excluded_agents,
      after: after ? added.filter((_, index) => after.includes(index + 1)) : added.slice(-1),
      check: check ?? undefined,
    };
    added.push(insertTodo(draft, input, 'agent').todo_id);
  }
  if (!stalled) return;
  stalled.after.push(...added);
  stalled.is_replanned = true;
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
  outcome: TurnResult['outcome'],
): DeliveryOutcome | undefined {
  if (outcome === 'lost') return undefined;
  if (outcome === 'unchanged') return 'surface_only';
  if (['invalid', 'blocked', 'needs_user'].includes(outcome)) return 'outcome_gap';
  return goal.completed_at ? 'primary_goal_outcome' : 'outcome_progress';
}
