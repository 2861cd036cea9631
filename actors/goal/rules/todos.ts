import { actionLabel } from '../../../protocol/goal/history.js';
import type {
  AddTodo,
  AnswerGate,
  ClaimTodo,
  Fence,
  MoveTodo,
  OpenGate,
  UnclaimTodo,
  UpdateTodo,
} from '../../../protocol/goal/inputs.js';
import type { Author } from '../../../protocol/goal/messages.js';
import { refuse } from '../../../protocol/goal/refusal.js';
import { isClosed, isWork, leaseOn, type Todo } from '../../../protocol/goal/state.js';
import {
  log,
  requireEligible,
  requireNoHold,
  requireOpen,
  requireTodo,
  requireUnclaimedByOthers,
  requireUser,
  requireWithin,
  setCheck,
  type Draft,
} from './draft.js';
import { requireFence } from './leases.js';

const MAX_TODOS = 2000;
const DEFAULT_MONITOR_SECONDS = 3600;

export function addTodo(draft: Draft, input: AddTodo): Todo {
  requireRoom(draft, 1);
  const todo = insertTodo(draft, input, draft.by);
  const classification = todo.task_class === 'user_gate' ? 'gate_opened' : 'todo_added';
  log(draft, { classification, todo_id: todo.todo_id, material_change: true });
  return todo;
}

export function openGate(draft: Draft, { question, blocks }: OpenGate): Todo {
  return addTodo(draft, { text: question, task_class: 'user_gate', blocks });
}

export function requireRoom({ todos }: Draft, count: number): void {
  if (todos.length + count <= MAX_TODOS) return;
  refuse('too_many_todos', `A goal holds at most ${MAX_TODOS} todos and gates.`);
}

export function insertTodo(draft: Draft, input: AddTodo, by: Author): Todo {
  const { text, write_scope, after = [], blocks = [], every_seconds } = input;
  const task_class =
    input.task_class ?? (every_seconds ? 'continuous_monitor' : 'advancement_task');
  const isGate = task_class === 'user_gate';
  const number = draft.todos.filter((old) => (old.task_class === 'user_gate') === isGate).length;
  const todo: Todo = {
    todo_id: `${isGate ? 'g' : 't'}${number + 1}`,
    text,
    status: 'open',
    task_class,
    priority: input.priority ?? 'P1',
    write_scope,
    guards: input.guards ?? [],
    required_capabilities: input.required_capabilities ?? [],
    excluded_agents: input.excluded_agents ?? [],
    after,
    blocks,
    failures: 0,
    rounds: 0,
    created_at: draft.now,
  };
  for (const other of [...after, ...blocks]) requireTodo(draft, other);
  requireWithin(draft.goal, write_scope ?? []);
  if (isWork(todo) && blocks.length > 0) {
    refuse('invalid_input', 'Only a gate, a blocker or a user action can hold other todos.');
  }
  if (task_class === 'continuous_monitor') {
    todo.every_seconds = every_seconds ?? DEFAULT_MONITOR_SECONDS;
    todo.next_due_at = draft.now;
  } else if (every_seconds) {
    refuse('invalid_input', 'Only a monitor has an interval.');
  }
  setCheck(todo, input.check, by);
  delete draft.goal.completed_at;
  draft.todos.push(todo);
  return todo;
}

export function updateTodo(draft: Draft, { todo_id, text, priority, check }: UpdateTodo): Todo {
  const todo = requireUnclosed(draft, todo_id);
  if (!isWork(todo)) requireUser(draft, `change a ${todo.task_class}`);
  todo.text = text ?? todo.text;
  todo.priority = priority ?? todo.priority;
  setCheck(todo, check, draft.by);
  log(draft, { classification: 'todo_updated', todo_id });
  return todo;
}

export function moveTodo(draft: Draft, input: MoveTodo): Todo {
  const { todo_id, agent_id, status } = input;
  const todo = requireUnclosed(draft, todo_id);
  if (todo.task_class === 'user_gate') {
    refuse('todo_not_work', `${todo_id} is a gate. Approve or reject it.`);
  }
  if (todo.task_class === 'user_action') requireUser(draft, 'close a user action');
  if (draft.by !== 'user' || agent_id !== undefined) requireUnclaimedByOthers(todo, agent_id);
  if (isWork(todo) && status === 'done') requireCompletable(draft, todo, input);
  if (todo.check !== undefined && draft.by !== 'user' && ['done', 'deferred'].includes(status)) {
    refuse('check_required', `${todo_id} has a check, so only a turn or the user may close it.`);
  }
  if (status === 'open' && todo.status === 'blocked') startAfresh(todo);

  setStatus(draft, todo, status, input.note);
  const delivery = isWork(todo) &&
    status === 'done' && {
      recommended_action: actionLabel('complete', todo.text),
      delivery_outcome: 'outcome_progress' as const,
    };
  const classification = `todo_${status}`;
  log(draft, { classification, todo_id, agent_id, material_change: true, ...delivery });
  return todo;
}

function requireCompletable(draft: Draft, todo: Todo, fence: MoveTodo): void {
  requireOpen(todo);
  requireNoHold(draft, todo.todo_id);
  const needsLease =
    draft.goal.handoff_mode === 'hard_lease' ||
    leaseOn(draft, todo.todo_id)?.status === 'active' ||
    // An agent that gives a key must be told if its lease has ended.
    fence.idempotency_key !== undefined;
  if (needsLease) requireFence(draft, fence);
}

export function answerGate(draft: Draft, { gate_id, decision, note }: AnswerGate): Todo {
  requireUser(draft, 'answer a gate');
  const gate = requireUnclosed(draft, gate_id);
  if (gate.task_class !== 'user_gate') refuse('invalid_input', `${gate_id} is not a gate.`);
  setStatus(draft, gate, decision === 'approve' ? 'done' : 'blocked', note);
  log(draft, { classification: 'gate_answered', todo_id: gate_id, operator_gate: { decision } });
  return gate;
}

export function claimTodo(draft: Draft, input: ClaimTodo): Todo {
  const todo = requireTodo(draft, input.todo_id);
  requireEligible(draft, todo, input.agent_id);
  requireUnclaimedByOthers(todo, input.agent_id);
  return setClaim(draft, todo, input.agent_id, input);
}

/** The user may clear or pass on any claim, and an agent only its own. */
export function unclaimTodo(draft: Draft, input: UnclaimTodo): Todo {
  const { agent_id, to_agent_id } = input;
  const todo = requireTodo(draft, input.todo_id);
  if (draft.by !== 'user' || agent_id !== undefined) {
    requireUnclaimedByOthers(todo, agent_id);
    if (to_agent_id !== undefined && todo.claimed_by === undefined) {
      refuse('user_required', 'An agent claims only for itself.');
    }
  }
  if (to_agent_id !== undefined) requireEligible(draft, todo, to_agent_id);
  return setClaim(draft, todo, to_agent_id, input);
}

function setClaim(draft: Draft, todo: Todo, owner: string | undefined, fence: Fence): Todo {
  if (todo.claimed_by === owner) return todo;
  // With no lease out, a claim may still be cleared: its agent may be gone for good.
  const isLeased = leaseOn(draft, todo.todo_id)?.status === 'active';
  if (draft.goal.handoff_mode === 'hard_lease' && (isLeased || owner !== undefined)) {
    requireFence(draft, fence);
  }
  todo.claimed_by = owner;
  const classification = owner === undefined ? 'claim_cleared' : 'todo_claimed';
  log(draft, { classification, todo_id: todo.todo_id, agent_id: owner });
  return todo;
}

export function setStatus(draft: Draft, todo: Todo, status: Todo['status'], note?: string): void {
  Object.assign(todo, { status, note });
  if (isClosed(todo)) todo.closed_at = draft.now;
}

function startAfresh(todo: Todo): void {
  todo.failures = 0;
  delete todo.is_replanned;
}

function requireUnclosed(draft: Draft, todoId: string): Todo {
  const todo = requireTodo(draft, todoId);
  if (isClosed(todo)) refuse('todo_closed', `${todoId} is ${todo.status}, which is final.`);
  return todo;
}
