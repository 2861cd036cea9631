import { isDeepStrictEqual } from 'node:util';
import type { Keyspace } from '../../runtime/actor.js';
import { MAX_HISTORY_ROWS, type HistoryRow } from '../../protocol/goal/history.js';
import type { Goal, GoalState, Lease, Todo, Turn } from '../../protocol/goal/state.js';

/** A goal's keyspace. All its state is under one prefix, so that one read sees one moment. */
export const KEYS = {
  state: 'state/',
  goal: 'state/goal',
  todos: 'state/todo/',
  leases: 'state/lease/',
  turns: 'state/turn/',
  history: 'history/',
  row: (number: number): string => `history/${padded(number)}`,
};

function padded(number: number): string {
  return String(number).padStart(10, '0');
}

/** Undefined if the goal was never created. */
export function stateFrom(entries: [string, unknown][]): GoalState | undefined {
  const under = <Value>(prefix: string): Value[] =>
    entries.filter(([key]) => key.startsWith(prefix)).map(([, value]) => value as Value);
  const [goal] = under<Goal>(KEYS.goal);
  if (!goal) return undefined;
  return {
    goal,
    todos: under<Todo>(KEYS.todos),
    leases: under<Lease>(KEYS.leases),
    turns: under<Turn>(KEYS.turns),
  };
}

function entriesOf({ goal, todos, leases, turns }: GoalState): Map<string, unknown> {
  return new Map<string, unknown>([
    [KEYS.goal, goal],
    ...todos.map((todo, index) => [KEYS.todos + padded(index), todo] as const),
    ...leases.map((lease) => [KEYS.leases + lease.todo_id, lease] as const),
    ...turns.map((turn) => [KEYS.turns + turn.turn_id, turn] as const),
  ]);
}

/** Stores what differs from `stored`. `rows` are the history rows that this command added. */
export function save(
  keyspace: Keyspace,
  stored: [string, unknown][],
  { state, rows }: { state: GoalState; rows: HistoryRow[] },
): void {
  const before = new Map(stored);
  const after = entriesOf(state);
  for (const key of before.keys()) if (!after.has(key)) keyspace.delete(key);
  for (const [key, value] of after) {
    if (!isDeepStrictEqual(value, before.get(key))) keyspace.set(key, value);
  }
  for (const [index, row] of rows.entries()) {
    const number = state.goal.history_rows - rows.length + index;
    keyspace.set(KEYS.row(number), row);
    if (number >= MAX_HISTORY_ROWS) keyspace.delete(KEYS.row(number - MAX_HISTORY_ROWS));
  }
}
