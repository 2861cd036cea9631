import type { Draft } from '../rules/draft.js';
import { secondsAfter } from '../../../protocol/goal/state.js';

export interface Quota {
  turns: number;
  window_seconds: number;
  spent: number;
  /** Turns under way. Each holds a place, so that racing agents cannot overspend. */
  reserved: number;
  remaining: number;
  /** When enough of the spends will have left the window, if none remains. */
  recovers_at?: string;
}

export function quotaOf(draft: Draft): Quota {
  const { quota_turns: turns, quota_window_seconds: window_seconds } = draft.goal;
  const spends = spendsInWindow(draft);
  const reserved = draft.turns.filter(({ is_lost }) => !is_lost).length;
  const excess = spends.length + reserved - turns;
  const freed = spends[excess];
  return {
    turns,
    window_seconds,
    spent: spends.length,
    reserved,
    remaining: Math.max(0, -excess),
    recovers_at: freed && secondsAfter(freed, window_seconds),
  };
}

export function spend(draft: Draft): void {
  draft.goal.spends = [...spendsInWindow(draft), draft.now];
}

function spendsInWindow({ goal, now }: Draft): string[] {
  const start = secondsAfter(now, -goal.quota_window_seconds);
  return goal.spends.filter((at) => at > start);
}
