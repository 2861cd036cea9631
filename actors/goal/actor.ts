// A goal is long-running work that agents take turns on. Its actor stores the todos, leases and
// turns, and applies each command to them with the pure function in apply.ts.
import { defineActor } from '../../runtime/actor.js';
import { RECENT_ROWS } from './decision/decide.js';
import type { HistoryRow } from '../../protocol/goal/history.js';
import { KEYS, save, stateFrom } from './layout.js';
import { goalContract, type GoalReply } from '../../protocol/goal/messages.js';
import { GoalRefusal } from '../../protocol/goal/refusal.js';
import { apply } from './apply.js';

/** The source of truth for one goal. It takes one command at a time, so no two can race. */
export const goalActor = defineActor({
  ...goalContract,
  longLived: true,

  async receive(command, { keyspace, step }): Promise<GoalReply> {
    const clock = await step('clock', 'read', () => new Date().toISOString());
    const stored = await keyspace.list(KEYS.state);
    const state = stateFrom(stored);
    const from = KEYS.row(Math.max(0, (state?.goal.history_rows ?? 0) - RECENT_ROWS));
    const recent = (await keyspace.list<HistoryRow>(KEYS.history, { from })).map(([, row]) => row);
    try {
      const applied = apply(state, command, { clock, recent });
      save(keyspace, stored, applied);
      return { ok: true, result: applied.result };
    } catch (error) {
      if (!(error instanceof GoalRefusal)) throw error;
      return { ok: false, error: error.code, message: error.message };
    }
  },
});
