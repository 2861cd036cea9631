import { oneLine } from '../../../agent/text/one-line.js';
import type { Observer } from '../../../protocol/goal/messages.js';
import {
  isClosed,
  isRegistered,
  isWork,
  leaseOn,
  PLAN,
  type Duty,
  type Todo,
} from '../../../protocol/goal/state.js';
import type { Draft } from '../rules/draft.js';
import type { DecisionClass, TodoStatus } from './types.js';
import { missingCapabilities, quotaOf, type Readiness } from './status.js';

/** After this many failed turns in a row, a todo is replanned, once. */
const STALL_FAILURES = 3;
const MAX_TODOS_IN_A_REASON = 3;
const MAX_WHY_CHARS = 300;

/** The reason code of a block that ends when another agent's turn does. */
export const TURNS_UNDER_WAY = 'turns_under_way';

export interface Verdict {
  decision: DecisionClass;
  reason: string;
  reason_code?: string;
  /** Absent unless the agent is to run. */
  duty?: Duty;
  todo?: Todo;
  not_before?: string;
}

export function classify(draft: Draft, todos: TodoStatus[], observer: Observer): Verdict {
  const { goal } = draft;
  if (goal.completed_at) return { decision: 'complete', reason: 'The goal is complete.' };
  if (!isRegistered(goal, observer.agent_id)) {
    const reason = `${observer.agent_id} is not among the goal's agents: ${goal.agents.join(', ')}.`;
    return { decision: 'blocked', reason, reason_code: 'agent_not_registered' };
  }
  const verdict = draft.todos.every(isClosed)
    ? whenAllIsClosed(draft)
    : (workOn(todos, observer) ?? whyWait(todos));
  const { remaining, spent, reserved, turns, recovers_at } = quotaOf(draft);
  if (!verdict.duty || remaining > 0) return verdict;
  const used = `${spent} of ${turns} turns are spent${reserved ? ` and ${reserved} under way` : ''}`;
  const reason = `The quota is used up: ${used}.`;
  return { decision: 'throttled', reason, not_before: recovers_at };
}

function whenAllIsClosed(draft: Draft): Verdict {
  const lease = leaseOn(draft, PLAN);
  if (lease?.status === 'active') {
    const reason = `${lease.owner} is planning.`;
    return { decision: 'blocked', reason, reason_code: TURNS_UNDER_WAY };
  }
  if (!draft.todos.some(isWork)) {
    return { decision: 'autonomous_replan', duty: 'plan', reason: 'The goal has no todos yet.' };
  }
  const reason = 'Every todo is closed, and none has a successor.';
  return { decision: 'successor_replan', duty: 'review', reason };
}

function workOn(todos: TodoStatus[], { capabilities }: Observer): Verdict | undefined {
  const ready = withCode(todos, 'ready').sort((left, right) =>
    left.priority.localeCompare(right.priority),
  );
  // Half-changed files come first, and work that needs no repair before work that does.
  const stale = ready.filter(({ is_stale }) => is_stale);
  const candidates = stale.length > 0 ? stale : ready;
  const isEquipped = (todo: Todo): boolean => missingCapabilities(todo, capabilities).length === 0;
  const todo = candidates.find(isEquipped) ?? candidates[0];
  if (!todo) return undefined;

  const { todo_id, failures } = todo;
  const missing = missingCapabilities(todo, capabilities);
  if (todo.is_stale) {
    const reason = `A turn on ${todo_id} was cut off, and may have left files half changed.`;
    return { decision: 'workspace_guard', duty: 'repair_workspace', todo, reason };
  }
  if (missing.length > 0) {
    const reason = `${todo_id} needs programs that are not on PATH: ${missing.join(', ')}.`;
    return { decision: 'capability_gate', duty: 'repair_capability', todo, reason };
  }
  if (failures >= STALL_FAILURES && !todo.is_replanned) {
    const reason = `${failures} turns in a row on ${todo_id} failed validation.`;
    return { decision: 'autonomous_replan', duty: 'unstall', todo, reason };
  }
  const duty = todo.task_class === 'continuous_monitor' ? 'monitor' : 'deliver';
  return { decision: 'delivery', duty, todo, reason: `${todo_id} is ready.` };
}

function whyWait(todos: TodoStatus[]): Verdict {
  const inTurn = withCode(todos, 'in_turn');
  if (inTurn.length > 0) {
    return { decision: 'blocked', reason: explain(inTurn), reason_code: TURNS_UNDER_WAY };
  }
  const forUser = withCode(todos, 'for_user');
  if (forUser.length > 0) return { decision: 'user_gate', reason: explain(forUser) };

  const blocked = withCode(todos, 'blocked');
  if (blocked.length > 0) return { decision: 'blocked', reason: explain(blocked) };
  const monitors = withCode(todos, 'not_due');
  const [not_before] = monitors.map(({ next_due_at }) => next_due_at).sort();
  return { decision: 'monitor_quiet_skip', reason: explain(monitors), not_before };
}

function withCode(todos: TodoStatus[], code: Readiness['code']): TodoStatus[] {
  return todos.filter(({ standing }) => standing.code === code);
}

function explain(entries: TodoStatus[]): string {
  const shown = entries
    .slice(0, MAX_TODOS_IN_A_REASON)
    .map(({ todo_id, standing }) => `${todo_id} ${oneLine(standing.why, MAX_WHY_CHARS)}`)
    .map((sentence) => sentence.replace(/(?<![.?!…。])$/, '.'));
  const more = entries.length - shown.length;
  return [...shown, ...(more > 0 ? [`And ${more} more.`] : [])].join(' ');
}
