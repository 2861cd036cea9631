import { areSameScopes, overlapOf } from '../../../agent/tools/permissions/write-scope.js';
import type {
  AcquireLease,
  Fence,
  ReleaseLease,
  RenewLease,
  TransferLease,
} from '../../../protocol/goal/inputs.js';
import { refuse } from '../../../protocol/goal/refusal.js';
import { leaseOn, secondsAfter, type GoalState, type Lease } from '../../../protocol/goal/state.js';
import { log, requireEligible, requireNoHold, requireTodo } from './draft.js';
import { requireUnclaimedByOthers, requireWithin, type Draft } from './draft.js';

const DEFAULT_LEASE_SECONDS = 45 * 60;
const MAX_RETIRED_KEYS = 1000;

type LeaseRequest = Pick<
  Lease,
  'todo_id' | 'owner' | 'idempotency_key' | 'write_scope' | 'ttl_seconds'
>;

/** `idempotent` marks a request that had already been carried out. */
export type LeaseResult = Omit<Lease, 'retired_keys'> & { idempotent?: boolean };

export function shown(lease: Lease): LeaseResult {
  const copy: LeaseResult & Partial<Lease> = { ...lease };
  delete copy.retired_keys;
  return copy;
}

export function acquireLease(draft: Draft, input: AcquireLease): LeaseResult {
  const { todo_id, agent_id: owner, idempotency_key, ttl_seconds = DEFAULT_LEASE_SECONDS } = input;
  const todo = requireTodo(draft, todo_id);
  const write_scope = input.write_scope ?? todo.write_scope ?? draft.goal.write_scope;
  requireEligible(draft, todo, owner);

  const held = leaseOn(draft, todo_id);
  if (held?.status === 'active') {
    if (held.owner !== owner || held.idempotency_key !== idempotency_key) {
      refuse('todo_lease_conflict', `${held.owner} holds ${todo_id} until ${held.expires_at}.`);
    }
    if (held.ttl_seconds !== ttl_seconds || !areSameScopes(held.write_scope, write_scope)) {
      refuse('idempotency_key_reuse', 'That key was given with other scopes or another duration.');
    }
    return { ...shown(held), idempotent: true };
  }
  requireUnclaimedByOthers(todo, owner);
  requireNoHold(draft, todo_id);
  requireWithin(draft.goal, write_scope);
  const lease = grant(draft, { todo_id, owner, idempotency_key, write_scope, ttl_seconds });
  log(draft, { classification: 'lease_acquired', todo_id, agent_id: owner });
  return { ...shown(lease), idempotent: false };
}

/** Begins a todo's next epoch. Every lease is made here, and so none overlaps another. */
export function grant(draft: Draft, terms: LeaseRequest): Lease {
  if (draft.goal.handoff_mode === 'soft_claim') {
    refuse('leases_disabled', "This goal's handoff mode is soft_claim, which allows no lease.");
  }
  const last = leaseOn(draft, terms.todo_id);
  const usedKeys = last ? [...last.retired_keys, last.idempotency_key] : [];
  if (usedKeys.includes(terms.idempotency_key)) {
    refuse('idempotency_key_reuse', `That key has had a lease on ${terms.todo_id}. Use a new one.`);
  }
  const conflict = conflictWith(draft, terms.todo_id, terms.write_scope);
  if (conflict) refuse('write_scope_conflict', conflict.message);

  const lease: Lease = {
    ...terms,
    version: (last?.version ?? 0) + 1,
    epoch: (last?.epoch ?? 0) + 1,
    expires_at: secondsAfter(draft.now, terms.ttl_seconds),
    status: 'active',
    retired_keys: usedKeys.slice(-MAX_RETIRED_KEYS),
  };
  draft.leases = [...draft.leases.filter((other) => other !== last), lease];
  return lease;
}

/** Another todo's active lease that these scopes overlap. */
export function conflictWith(
  { leases }: GoalState,
  todoId: string,
  scopes: string[],
): { lease: Lease; message: string } | undefined {
  for (const lease of leases) {
    if (lease.status !== 'active' || lease.todo_id === todoId) continue;
    const overlap = overlapOf(scopes, lease.write_scope);
    if (!overlap) continue;
    const [ours, theirs] = overlap.map((scope) => JSON.stringify(scope));
    const holder = `${lease.owner} holds for ${lease.todo_id} until ${lease.expires_at}`;
    return { lease, message: `${ours} overlaps ${theirs}, which ${holder}.` };
  }
  return undefined;
}

export function renewLease(draft: Draft, input: RenewLease): LeaseResult {
  const lease = requireFence(draft, input);
  lease.version++;
  lease.expires_at = secondsAfter(draft.now, input.ttl_seconds ?? lease.ttl_seconds);
  return shown(lease);
}

/** The holder's claim, if it has one, goes with the lease. */
export function transferLease(draft: Draft, input: TransferLease): LeaseResult {
  const { todo_id, write_scope, ttl_seconds } = requireFence(draft, input);
  const { to_agent_id: owner, new_idempotency_key: idempotency_key } = input;
  const todo = requireTodo(draft, todo_id);
  requireEligible(draft, todo, owner);
  todo.claimed_by &&= owner;
  log(draft, { classification: 'lease_transferred', todo_id, agent_id: owner });
  const terms = { todo_id, owner, idempotency_key, write_scope };
  return shown(grant(draft, { ...terms, ttl_seconds: input.ttl_seconds ?? ttl_seconds }));
}

export function releaseLease(draft: Draft, input: ReleaseLease): LeaseResult {
  const lease = requireHolder(draft, input);
  const idempotent = lease.status === 'released';
  if (!idempotent) {
    lease.status = 'released';
    log(draft, { classification: 'lease_released', todo_id: lease.todo_id, agent_id: lease.owner });
  }
  return { ...shown(lease), idempotent };
}

/** The todo's active lease. Refuses unless the sender gave its owner, key and version. */
export function requireFence(state: GoalState, fence: Fence): Lease {
  const lease = requireHolder(state, fence);
  if (lease.status === 'active') return lease;
  return refuse('lease_not_active', `The lease on ${lease.todo_id} is ${lease.status}.`);
}

function requireHolder(state: GoalState, fence: Fence): Lease {
  const { todo_id, agent_id, idempotency_key, expected_version } = fence;
  if (idempotency_key === undefined) {
    refuse('lease_fence_required', `That needs the owner, key and version of ${todo_id}'s lease.`);
  }
  const lease = leaseOn(state, todo_id) ?? refuse('lease_not_active', `${todo_id} has no lease.`);
  if (lease.owner !== agent_id || lease.idempotency_key !== idempotency_key) {
    refuse('lease_cas_mismatch', `The lease on ${todo_id} has another owner or key.`);
  }
  if (expected_version === undefined) refuse('version_required', "Give the lease's version.");
  if (expected_version !== lease.version) {
    refuse('version_mismatch', `The lease is at version ${lease.version}.`);
  }
  return lease;
}
