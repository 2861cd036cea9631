import type { Flaw } from '../model/model.js';
import { clip } from '../text/clip.js';
import type { AgentSpec } from './spec.js';
import type { View } from './view.js';

const RESTATE_GOAL_FROM_CALLS = 5;
const RESTATE_GOAL_EVERY_CALLS = 10;
const MAX_GOAL_CHARS = 800;

const BUDGET_WARNING = 'Budget warning:';
const WARN_EVERY_CALLS = 5;

const CORRECTIONS: Record<Flaw, string> = {
  empty: 'Your last reply was empty. Call a tool, or give your final answer.',
  'cut-off':
    'Your last reply was cut off at the output limit. Be much briefer: call a tool, or give your final answer.',
  'unreadable-call':
    'Your last reply looked like a tool call written as text, and could not be read. ' +
    'Make a real tool call, or give your final answer.',
};

/** A `reminder` comes before the goal, when that is restated. */
const WORDINGS = {
  question: {
    reminder: 'Remember the question:',
    answerNow:
      'From what you have found, give your best answer now, even if you are unsure. ' +
      'End with "FINAL ANSWER: " and the answer.',
  },
  conversation: {
    reminder: "Remember the user's message:",
    answerNow: 'Reply to the user now. If you do not know, say so.',
  },
};

/** A second try must differ, or a model at temperature 0 would give the same reply again. */
export function failSafeNote(isRetry: boolean, { style }: AgentSpec): string {
  const note = `You have no more tool calls. ${WORDINGS[style].answerNow}`;
  if (!isRetry) return note;
  return `Your last reply held no answer. No tool will run, so write no call.\n${note}`;
}

export function lastTurnNote(advice: string, { style }: AgentSpec): string {
  return `${advice}\nThis is your last turn, and no tool will run. ${WORDINGS[style].answerNow}`;
}

/** Where an agent stands before a model call. */
export interface Progress {
  toolCalls: number;
  flaw?: Flaw;
  guidance?: string;
}

/** What the model should be told now. Notes stay in view, so each is said only when it is due. */
export function controlNote(
  { spec, goal, view }: { spec: AgentSpec; goal: string; view: View },
  before: Progress,
  { toolCalls, flaw, guidance }: Progress,
): string | undefined {
  const { budget, style } = spec;
  const isDue = (first: number, every: number): boolean =>
    toolCalls >= first &&
    Math.floor((toolCalls - first) / every) > Math.floor((before.toolCalls - first) / every);

  const lines: string[] = [];
  if (flaw) lines.push(CORRECTIONS[flaw]);
  if (isDue(RESTATE_GOAL_FROM_CALLS, RESTATE_GOAL_EVERY_CALLS)) {
    lines.push(`${WORDINGS[style].reminder} ${clip(goal, MAX_GOAL_CHARS)}`);
  }
  const left = budget.maxToolCalls - toolCalls;
  const isShort = (used: number): boolean => budget.maxToolCalls - used < budget.maxToolCalls / 3;
  const hasBecomeShort = isShort(toolCalls) && !isShort(before.toolCalls);
  const isWarningDue =
    left === 1 ||
    hasBecomeShort ||
    isDue(budget.warnAt, WARN_EVERY_CALLS) ||
    !view.hasNote(BUDGET_WARNING);
  if (toolCalls > before.toolCalls && toolCalls >= budget.warnAt && isWarningDue) {
    const advice = isShort(toolCalls) ? ' Use them on what you still lack, and then answer.' : '';
    lines.push(
      `${BUDGET_WARNING} you have ${left} of ${budget.maxToolCalls} tool calls left.${advice}`,
    );
  }
  if (guidance !== undefined && (guidance !== before.guidance || !view.hasNote(guidance))) {
    lines.push(guidance);
  }
  if (lines.length > 0) return lines.join('\n');
  return view.endsWithReply ? (guidance ?? 'Try again.') : undefined;
}
