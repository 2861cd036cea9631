import {
  holdOn,
  isClosed,
  isWork,
  leaseOn,
  secondsAfter,
  todoIn,
  type Lease,
  type Todo,
  type Turn,
} from '../../../protocol/goal/state.js';
import type { Draft } from '../rules/draft.js';
import { conflictWith, shown } from '../rules/leases.js';
import type { GoalStatus } from './types.js';

/** Why a todo can or cannot be worked on now. */
export interface Readiness {
  code: 'ready' | 'closed' | 'for_user' | 'blocked' | 'waiting' | 'not_due' | 'in_turn';
  why: string;
}

export interface Quota {
  turns: number;
  window_seconds: number;
  spent: number;
  /** Turns under way. They count against the quota, so that racing agents cannot overspend. */
  reserved: number;
  remaining: number;
  /** If no turn remains, when the next becomes available. */
  recovers_at?: string;
}

export function statusOf(draft: Draft, agentId?: string): GoalStatus {
  const all = draft.todos.map((todo) => ({ ...todo, standing: readinessOf(draft, todo, agentId) }));
  return {
    goal: draft.goal,
    quota: quotaOf(draft),
    todos: all.filter(({ task_class }) => task_class !== 'user_gate'),
    gates: all.filter(({ task_class }) => task_class === 'user_gate'),
    leases: draft.leases.map(shown),
    turns: draft.turns.map(withoutTask),
  };
}

function withoutTask(turn: Turn): Omit<Turn, 'task'> {
  const copy: Omit<Turn, 'task'> & Partial<Turn> = { ...turn };
  delete copy.task;
  return copy;
}

/** Without an agent, claims and exclusions are ignored. */
function readinessOf(draft: Draft, todo: Todo, agentId?: string): Readiness {
  const { todo_id, status, claimed_by, next_due_at } = todo;
  if (isClosed(todo)) return { code: 'closed', why: `is ${status}` };
  if (status === 'blocked') {
    const what = todo.task_class === 'user_gate' ? 'was rejected' : 'is blocked';
    return { code: 'blocked', why: todo.note ? `${what}: ${todo.note}` : what };
  }
  if (todo.task_class === 'blocker') return { code: 'blocked', why: `blocks: ${todo.text}` };
  if (!isWork(todo)) return { code: 'for_user', why: 'waits for the user' };

  const first = holdOn(draft, todo_id)?.todo_id ?? todo.after.find((id) => !isOver(draft, id));
  if (first) return { code: 'waiting', why: `waits for ${first}` };
  const lease = leaseOn(draft, todo_id);
  if (lease?.status === 'active') return waitingFor(draft, lease, `is leased by ${lease.owner}`);
  if (agentId !== undefined && (claimed_by ?? agentId) !== agentId) {
    return { code: 'blocked', why: `is claimed by ${claimed_by}` };
  }
  if (agentId !== undefined && todo.excluded_agents.includes(agentId)) {
    return { code: 'blocked', why: `excludes ${agentId}` };
  }
  if (next_due_at && next_due_at > draft.now) {
    return { code: 'not_due', why: `is next due at ${next_due_at}` };
  }
  const conflict = conflictWith(draft, todo_id, todo.write_scope ?? draft.goal.write_scope);
  if (conflict) return waitingFor(draft, conflict.lease, `must wait: ${conflict.message}`);
  return { code: 'ready', why: 'is ready' };
}

export function missingCapabilities(todo: Todo, available: string[]): string[] {
  return todo.required_capabilities.filter((name) => !available.includes(name));
}

function isOver(draft: Draft, todoId: string): boolean {
  const todo = todoIn(draft, todoId);
  return todo !== undefined && isClosed(todo);
}

/** A turn's lease ends soon, one way or the other. One that was taken by hand may last a day. */
function waitingFor({ turns }: Draft, lease: Lease, why: string): Readiness {
  const isInTurn = turns.some(({ todo_id, is_lost }) => todo_id === lease.todo_id && !is_lost);
  return { code: isInTurn ? 'in_turn' : 'blocked', why };
}

export function quotaOf(draft: Draft): Quota {
  const { quota_turns: turns, quota_window_seconds: window_seconds } = draft.goal;
  const spends = spendsInWindow(draft);
  const reserved = draft.turns.filter(({ is_lost }) => !is_lost).length;
  const excess = spends.length + reserved - turns;
  const freed = spends[excess];
  return {
    turns,
    window_seconds,
    spent: spends.length,
    reserved,
    remaining: Math.max(0, -excess),
    recovers_at: freed && secondsAfter(freed, window_seconds),
  };
}

export function spend(draft: Draft): void {
  draft.goal.spends = [...spendsInWindow(draft), draft.now];
}

function spendsInWindow({ goal, now }: Draft): string[] {
  const start = secondsAfter(now, -goal.quota_window_seconds);
  return goal.spends.filter((at) => at > start);
}
