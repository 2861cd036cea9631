import type { SkillResult } from '../../../protocol/skills.js';
import { totalUsage } from '../../../protocol/usage.js';
import type { SkillOutcome } from './types.js';

/** How a run of a skill or of an embedded agent ended, as programs are told. */
export function outcomeOf({ text, isDone, toolCalls, usage, seconds }: SkillResult): SkillOutcome {
  const { calls } = totalUsage(usage);
  return { answer: text, ok: isDone, tool_calls: toolCalls, model_calls: calls, seconds };
}
