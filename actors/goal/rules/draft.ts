import { scopeOutside } from '../../../agent/tools/permissions/write-scope.js';
import type { HistoryRow } from '../../../protocol/goal/history.js';
import type { Author } from '../../../protocol/goal/messages.js';
import { refuse } from '../../../protocol/goal/refusal.js';
import { holdOn, isRegistered, isWork, todoIn } from '../../../protocol/goal/state.js';
import type { Checked, Goal, GoalState, Todo } from '../../../protocol/goal/state.js';

/** A copy of a goal's state, which a rule changes freely. A refusal throws it away. */
export interface Draft extends GoalState {
  now: string;
  by: Author;
  /** The history's latest rows, and those that this command adds. */
  recent: HistoryRow[];
  rows: HistoryRow[];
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
