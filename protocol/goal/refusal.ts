export type RefusalCode =
  | 'invalid_input'
  | 'goal_not_found'
  | 'goal_exists'
  | 'todo_not_found'
  | 'turn_not_found'
  | 'too_many_todos'
  | 'user_required'
  | 'agent_not_registered'
  | 'agent_excluded'
  | 'todo_not_open'
  | 'todo_closed'
  | 'todo_not_work'
  | 'todo_held'
  | 'todo_claimed'
  | 'check_required'
  | 'write_scope_outside_goal'
  | 'write_scope_conflict'
  | 'todo_lease_conflict'
  | 'idempotency_key_reuse'
  | 'leases_disabled'
  | 'lease_not_active'
  | 'lease_cas_mismatch'
  | 'lease_fence_required'
  | 'version_required'
  | 'version_mismatch'
  | 'decision_too_large';

/** A goal would not do what was asked, and nothing has changed. */
export class GoalRefusal extends Error {
  override name = 'GoalRefusal';

  constructor(
    readonly code: RefusalCode,
    message: string,
  ) {
    super(message);
  }
}

export function refuse(code: RefusalCode, message: string): never {
  throw new GoalRefusal(code, message);
}
