import type { Level } from '../../protocol/task.js';

export interface Budget {
  /** From this many tool calls on, the model is told to finish. */
  warnAt: number;
  maxToolCalls: number;
  maxTurns: number;
}

const TOOL_CALLS_BY_LEVEL = {
  1: { warnAt: 8, cap: 12 },
  2: { warnAt: 15, cap: 25 },
  3: { warnAt: 25, cap: 40 },
};

/** For turns that call no tool: the answer, and replies that have to be asked for again. */
const SPARE_TURNS = 8;

/** A cap of the user's own moves the warning with it. */
export function budgetFor(level: Level, maxToolCalls: number | null): Budget {
  const usual = TOOL_CALLS_BY_LEVEL[level];
  const cap = maxToolCalls ?? usual.cap;
  const warnAt = Math.floor((cap * usual.warnAt) / usual.cap);
  return { warnAt, maxToolCalls: cap, maxTurns: cap + SPARE_TURNS };
}
