import type { Draft } from '../rules/draft.js';
import { conflictWith } from '../rules/leases.js';
import {
  holdOn,
  isClosed,
  isWork,
  leaseOn,
  todoIn,
  type Lease,
  type Todo,
} from '../../../protocol/goal/state.js';

/** Why a todo can or cannot be worked on now. */
export interface Standing {
  code: 'ready' | 'closed' | 'for_user' | 'blocked' | 'waiting' | 'not_due' | 'in_turn';
  why: string;
}

/** With no agent, claims and exclusions stand in nobody's way. */
export function standingOf(draft: Draft, todo: Todo, agentId?: string): Standing {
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
  if (lease?.status === 'active') return behind(draft, lease, `is leased by ${lease.owner}`);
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
  if (conflict) return behind(draft, conflict.lease, `must wait: ${conflict.message}`);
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
function behind({ turns }: Draft, lease: Lease, why: string): Standing {
  const isInTurn = turns.some(({ todo_id, is_lost }) => todo_id === lease.todo_id && !is_lost);
  return { code: isInTurn ? 'in_turn' : 'blocked', why };
}
