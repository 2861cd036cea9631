import { MAX_TASK_CHARS, type SkillResult } from '../../../protocol/skills.js';
import { wrapEvidence } from '../../../agent/text/evidence.js';
import { clip } from '../../../agent/text/clip.js';
import { askSkill, type Handover } from '../delegate.js';
import type { SkillRun } from '../run.js';

/** Leaves room for the note of what was cut. */
const MAX_MEMBER_TASK_CHARS = MAX_TASK_CHARS - 100;
const MAX_CHARS_OF_ALL_REPLIES = 80_000;

export type MemberResult = SkillResult & { skill: string };

/** The handover of the composed skill's own task, as it was given. */
export function ownTask({ call }: SkillRun, skill: string): Handover {
  const { task, history, followsToolOutput = false } = call;
  return { skill, task, history, followsToolOutput };
}

export async function askMember(
  run: SkillRun,
  stepName: string,
  handover: Handover,
): Promise<MemberResult> {
  const { skill } = handover;
  const task = clip(handover.task, MAX_MEMBER_TASK_CHARS);
  return { ...(await askSkill(run, stepName, { ...handover, task })), skill };
}

/** Counts members that ran at the same time. */
export function count({ spending: { account } }: SkillRun, ...results: MemberResult[]): void {
  for (const { usage, warnings = [] } of results) {
    account.addDelegated(usage);
    for (const warning of warnings) account.warn(warning);
  }
  account.ms += 1000 * Math.max(...results.map(({ seconds }) => seconds));
}

export async function runMember(
  run: SkillRun,
  stepName: string,
  handover: Handover,
): Promise<MemberResult> {
  const result = await askMember(run, stepName, handover);
  count(run, result);
  return result;
}

/** The composed skill's task, followed by what these members made of it. */
export function taskWithReplies(run: SkillRun, skill: string, results: MemberResult[]): Handover {
  const maxChars = Math.floor(MAX_CHARS_OF_ALL_REPLIES / results.length);
  const replies = results.map(({ skill, isDone, text }) => ({
    from: skill,
    [isDone ? 'reply' : 'failed']: clip(text, maxChars),
  }));
  const task = `${run.call.task}\n\n${wrapEvidence('results_so_far', replies)}`;
  return { skill, task, followsToolOutput: true };
}

export function failureOf({ skill, text }: MemberResult): string {
  return `${skill} failed. ${text}`;
}
