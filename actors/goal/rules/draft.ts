// The rules for changing a goal's todos and leases. Each rule edits a draft of the state, or refuses.
import { scopeOutside } from '../../../agent/tools/permissions/write-scope.js';
import type { HistoryRow } from '../../../protocol/goal/history.js';
import type { Author } from '../../../protocol/goal/messages.js';
import { refuse } from '../../../protocol/goal/refusal.js';
import {
  holdOn,
  isRegistered,
  isWork,
  leaseOn,
  PLAN,
  todoIn,
  type Checked,
  type Goal,
  type GoalState,
  type Lease,
  type Todo,
  type Turn,
} from '../../../protocol/goal/state.js';

/** A copy of a goal's state, which a rule changes freely. A refusal throws it away. */
export interface Draft extends GoalState {
  now: string;
  by: Author;
  /** The history's latest rows, and those that this command adds. */
  recent: HistoryRow[];
  rows: HistoryRow[];
}

/** All that a rule knows besides the state. */
export interface Moment {
  clock: string;
  recent: HistoryRow[];
}

/** A copy of the state, in which leases that are no longer valid have been ended. */
export function draftAt(state: GoalState, { clock, recent }: Moment, by: Author = 'agent'): Draft {
  const now = clock > state.goal.updated_at ? clock : state.goal.updated_at;
  const draft: Draft = { ...structuredClone(state), now, by, recent, rows: [] };
  endInvalidLeases(draft);
  return draft;
}

/**
 * Ends each lease that is invalid or has expired, and marks its turn as lost. Reopening the todo
 * does not bring the lease back, since its write scope may have been leased out meanwhile.
 */
export function endInvalidLeases(draft: Draft): void {
  for (const lease of draft.leases.filter(({ status }) => status === 'active')) {
    if (!isLeaseValid(draft, lease)) lease.status = 'void';
    else if (lease.expires_at <= draft.now) lease.status = 'expired';
    else continue;
    log(draft, { classification: 'state_refreshed', todo_id: lease.todo_id });
  }
  for (const turn of draft.turns) {
    const lease = leaseOf(draft, turn);
    if (turn.is_lost || lease?.status === 'active') continue;
    turn.is_lost = true;
    const todo = todoIn(draft, turn.todo_id);
    if (todo && turn.duty !== 'unstall') todo.is_stale = true;
  }
}

/** The turn's own lease, unless its todo has had another since. */
export function leaseOf(state: GoalState, { todo_id, epoch }: Turn): Lease | undefined {
  const lease = leaseOn(state, todo_id);
  return lease?.epoch === epoch ? lease : undefined;
}

/**
 * A lease is invalid when:
 * - its owner is no longer among the goal's agents, or is excluded from the todo;
 * - its todo is not open, or is held by a gate or a blocker;
 * - another agent has claimed the todo.
 */
export function isLeaseValid(state: GoalState, { todo_id, owner }: Lease): boolean {
  if (!isRegistered(state.goal, owner) || holdOn(state, todo_id)) return false;
  if (todo_id === PLAN) return true;
  const todo = todoIn(state, todo_id);
  return (
    todo?.status === 'open' &&
    !todo.excluded_agents.includes(owner) &&
    (todo.claimed_by ?? owner) === owner
  );
}

export function log(draft: Draft, row: HistoryRow): void {
  draft.rows.push({ at: draft.now, ...row });
  draft.goal.history_rows++;
}

export function requireUser({ by }: Draft, what: string): void {
  if (by !== 'user') refuse('user_required', `Only the user may ${what}.`);
}

export function requireTodo(state: GoalState, todoId: string): Todo {
  return todoIn(state, todoId) ?? refuse('todo_not_found', `There is no todo or gate ${todoId}.`);
}

export function requireOpen({ todo_id, status }: Todo): void {
  if (status !== 'open') refuse('todo_not_open', `${todo_id} is ${status}, not open.`);
}

export function requireNoHold(state: GoalState, todoId: string): void {
  const hold = holdOn(state, todoId);
  if (hold) refuse('todo_held', `${todoId} is held by ${hold.todo_id}: ${hold.text}`);
}

/** Whether this agent may claim or lease the todo, were it free. */
export function requireEligible({ goal }: GoalState, todo: Todo, agentId: string): void {
  requireOpen(todo);
  if (!isWork(todo)) refuse('todo_not_work', `${todo.todo_id} is a ${todo.task_class}.`);
  if (!isRegistered(goal, agentId)) {
    refuse('agent_not_registered', `${agentId} is not among ${goal.agents.join(', ')}.`);
  }
  if (todo.excluded_agents.includes(agentId)) {
    refuse('agent_excluded', `${agentId} is excluded from ${todo.todo_id}.`);
  }
}

export function requireUnclaimedByOthers({ todo_id, claimed_by }: Todo, agentId?: string): void {
  if (claimed_by === undefined || claimed_by === agentId) return;
  refuse('todo_claimed', `${claimed_by} has claimed ${todo_id}. Clear or transfer that first.`);
}

export function requireWithin(goal: Goal, scopes: string[]): void {
  const outside = scopeOutside(scopes, goal.write_scope);
  if (outside === undefined) return;
  refuse('write_scope_outside_goal', `${JSON.stringify(outside)} is outside the goal's scope.`);
}

export function setCheck(target: Checked, check: string | undefined, by: Author): void {
  if (check === undefined) return;
  delete target.proposed_check;
  target[by === 'user' ? 'check' : 'proposed_check'] = check;
}
