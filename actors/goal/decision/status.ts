import type { Draft } from '../rules/draft.js';
import { shown } from '../rules/leases.js';
import type { Turn } from '../../../protocol/goal/state.js';
import { standingOf } from './frontier.js';
import { quotaOf } from './quota.js';
import type { GoalStatus } from './shape.js';

export function statusOf(draft: Draft, agentId?: string): GoalStatus {
  const all = draft.todos.map((todo) => ({ ...todo, standing: standingOf(draft, todo, agentId) }));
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
