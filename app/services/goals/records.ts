import type { HistoryRow } from '../../../protocol/goal/history.js';
import { KEYS, stateFrom } from '../../../actors/goal/layout.js';
import { GOAL_SCOPE_PREFIX, goalIn } from '../../../protocol/goal/messages.js';
import { refuse } from '../../../protocol/goal/refusal.js';
import { Name } from '../../../protocol/goal/inputs.js';
import type { Goal, GoalState, Lease } from '../../../protocol/goal/state.js';
import { decode } from '../../../protocol/codec.js';
import type { KeyRange } from '../../../runtime/actor.js';
import type { Backend } from '../../../runtime/backend.js';

/** A read-only view of one goal's keyspace. It needs no runtime. */
export class GoalRecords {
  private constructor(
    private readonly backend: Backend,
    readonly scope: string,
    readonly goal: Goal,
  ) {}

  /** Throws `GoalRefusal` if there is no such goal. */
  static async open(backend: Backend, goalId: string): Promise<GoalRecords> {
    const isName = Name.safeParse(goalId).success;
    const scope = isName && (await backend.scopes.current(GOAL_SCOPE_PREFIX + goalId));
    const records = scope && (await GoalRecords.in(backend, scope));
    return records || refuse('goal_not_found', noGoal(goalId));
  }

  static async all(backend: Backend): Promise<GoalRecords[]> {
    const scopes = await backend.scopes.list(GOAL_SCOPE_PREFIX);
    const found = await Promise.all(scopes.map((scope) => GoalRecords.in(backend, scope)));
    return found.filter((records) => records !== undefined);
  }

  private static async in(backend: Backend, scope: string): Promise<GoalRecords | undefined> {
    const { address } = goalIn(scope);
    await backend.journal.catchUp(address);
    const bytes = backend.journal.local.value(address, KEYS.goal);
    return bytes && new GoalRecords(backend, scope, decode(bytes) as Goal);
  }

  state(): GoalState {
    return (
      stateFrom(this.entries(KEYS.state)) ?? refuse('goal_not_found', noGoal(this.goal.goal_id))
    );
  }

  lease(todoId: string): Lease | undefined {
    const bytes = this.backend.journal.local.value(
      goalIn(this.scope).address,
      KEYS.leases + todoId,
    );
    return bytes && (decode(bytes) as Lease);
  }

  /** The latest rows of the compact index, oldest first. */
  history(count: number): HistoryRow[] {
    const from = KEYS.row(Math.max(0, this.goal.history_rows - count));
    return this.entries(KEYS.history, { from, limit: count }).map(([, row]) => row as HistoryRow);
  }

  private entries(prefix: string, range?: KeyRange): [string, unknown][] {
    const entries = this.backend.journal.local.entries(goalIn(this.scope).address, prefix, range);
    return entries.map(([key, bytes]) => [key, decode(bytes)]);
  }
}

function noGoal(goalId: string): string {
  return `There is no goal ${JSON.stringify(goalId.slice(0, 64))}. See \`lilith goal list\`.`;
}
