import type { TurnReport } from '../../actors/memory/conversation/index.js';

export interface Check {
  on: 'reply' | 'store';
  assertion: string;
  /** Null for a store assertion where there is no store to look at. */
  passed: boolean | null;
  /** How many records there were. */
  found?: number;
  /** What kept an outside server from being checked. The trial then does not pass. */
  problem?: string;
}

/** What an outside server said of a turn. */
export interface TargetReport {
  /** The name that it knows the user by. Null if it has one memory. */
  user: string | null;
  /** As it gave them after its first reply. Null, with a `problem`, if it gave none. */
  diagnostics: Record<string, unknown> | null;
  problem?: string;
}

/** One user message, and all that came of it. */
export interface Row {
  /** Both count from 1, and `message` within its conversation. */
  conversation: number;
  message: number;
  user: string;
  simulated: boolean;
  text: string;
  /** Null, with an `error`, if the model gave none. */
  reply: string | null;
  error?: string;
  tool_calls: { name: string; arguments: string; result: string }[];
  /** Null for an outside server that does not report as Lilith does. */
  memory: TurnReport | null;
  target?: TargetReport;
  /** Of this user, after the reply. Null if an outside server does not show its records. */
  active_records: number | null;
  checks: Check[];
  /** Learning, recall, the model and its tools. */
  seconds: number;
}

/** Null if none of them could be made. */
export function allPassed(checks: readonly Check[]): boolean | null {
  if (checks.some(({ problem }) => problem !== undefined)) return false;
  const made = checks.filter(({ passed }) => passed !== null);
  return made.length === 0 ? null : made.every(({ passed }) => passed);
}
