import type { ClaimTodo, Fence, UnclaimTodo } from '../../../protocol/goal/inputs.js';
import { refuse } from '../../../protocol/goal/refusal.js';
import { leaseOn, type Todo } from '../../../protocol/goal/state.js';
import { log, requireEligible, requireTodo, requireUnclaimedByOthers } from './draft.js';
import type { Draft } from './draft.js';
import { requireFence } from './leases.js';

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
