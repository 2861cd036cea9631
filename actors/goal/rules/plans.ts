import { refuse } from '../../../protocol/goal/refusal.js';
import type { Todo } from '../../../protocol/goal/state.js';
import type { PlannedTodo } from '../../../protocol/goal/writeback.js';
import { requireWithin, type Draft } from './draft.js';
import { insertTodo, requireRoom } from './todos.js';

export function requireSoundPlan(draft: Draft, plan: PlannedTodo[]): void {
  if (plan.length === 0) refuse('invalid_input', 'A plan needs at least one todo.');
  requireRoom(draft, plan.length);
  for (const [index, { write_scope, after }] of plan.entries()) {
    requireWithin(draft.goal, write_scope ?? []);
    if (after?.some((place) => place > index)) {
      refuse('invalid_input', `Todo ${index + 1} can only come after earlier todos of the list.`);
    }
  }
}

/** A stalled todo waits for the new ones. It stays, so that no plan can drop the user's check. */
export function addPlan(draft: Draft, plan: PlannedTodo[], stalled?: Todo): void {
  const added: string[] = [];
  for (const { text, write_scope, after, check } of plan) {
    const input = {
      text,
      // The steps towards a todo have no more leave than it has.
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
