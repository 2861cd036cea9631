import type { HistoryRow } from '../../../protocol/goal/history.js';
import type { Author } from '../../../protocol/goal/messages.js';
import { holdOn, isRegistered, leaseOn, PLAN, todoIn } from '../../../protocol/goal/state.js';
import type { GoalState, Lease, Turn } from '../../../protocol/goal/state.js';
import { log, type Draft } from './draft.js';

/** All that a rule knows besides the state. */
export interface Moment {
  clock: string;
  recent: HistoryRow[];
}

/** A copy of the state as it stands at this moment, with what has lapsed marked so. */
export function draftAt(state: GoalState, { clock, recent }: Moment, by: Author = 'agent'): Draft {
  const now = clock > state.goal.updated_at ? clock : state.goal.updated_at;
  const draft: Draft = { ...structuredClone(state), now, by, recent, rows: [] };
  markLapses(draft);
  return draft;
}

/** Ends leases for good. One that came back with its todo could overlap a lease made meanwhile. */
export function markLapses(draft: Draft): void {
  for (const lease of draft.leases.filter(({ status }) => status === 'active')) {
    if (!isWarranted(draft, lease)) lease.status = 'void';
    else if (lease.expires_at <= draft.now) lease.status = 'expired';
    else continue;
    log(draft, { classification: 'state_refreshed', todo_id: lease.todo_id });
  }
  for (const turn of draft.turns) {
    const lease = leaseOf(draft, turn);
    if (turn.is_lost || lease?.status === 'active') continue;
    turn.is_lost = true;
    const todo = todoIn(draft, turn.todo_id);
    if (todo && turn.duty !== 'unstall') todo.is_stale = true;
  }
}

/** The turn's own lease, unless its todo has had another since. */
export function leaseOf(state: GoalState, { todo_id, epoch }: Turn): Lease | undefined {
  const lease = leaseOn(state, todo_id);
  return lease?.epoch === epoch ? lease : undefined;
}

export function isWarranted(state: GoalState, { todo_id, owner }: Lease): boolean {
  if (!isRegistered(state.goal, owner) || holdOn(state, todo_id)) return false;
  if (todo_id === PLAN) return true;
  const todo = todoIn(state, todo_id);
  return (
    todo?.status === 'open' &&
    !todo.excluded_agents.includes(owner) &&
    (todo.claimed_by ?? owner) === owner
  );
}
