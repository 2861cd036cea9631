import { z } from 'zod';
import {
  MAX_TASK_CHARS,
  skillContract,
  type Delegate,
  type SkillCall,
  type SkillResult,
} from '../../protocol/skills.js';
import { AskFailed } from '../../runtime/errors.js';
import { defineTool, ProgramError, type Tool, type ToolContext } from '../../agent/tools/tool.js';
import { usedUntilFailure } from '../../agent/loop/paid.js';
import { subAgentStepName } from '../../agent/loop/step-names.js';
import { clip } from '../../agent/text/clip.js';
import { failed, type SkillRun } from './run.js';
import type { Taint } from './taint.js';

const MAX_REPORT_CHARS = 20_000;

// A refinement, since bounds in the schema would be sent with every model call.
export const Task = z
  .string()
  .refine((task) => task.trim() !== '', 'The task is empty')
  .refine((task) => task.length <= MAX_TASK_CHARS, 'The task is too long');

export const DelegateInput = z.object({ task: Task });

export interface Handover extends Pick<SkillCall, 'history' | 'limits'> {
  skill: string;
  task: string;
  followsToolOutput: boolean;
}

/**
 * Runs another skill with an empty context. A restart finds the same child. One that crashes for
 * good has failed, like any other.
 */
export async function askSkill(
  { context, call, spending }: SkillRun,
  stepName: string,
  handover: Handover,
): Promise<SkillResult> {
  const { site: job, said, depth = 0 } = call;
  const child = context.child(stepName, skillContract);
  const { limits = spending.left() } = handover;
  try {
    const body = { ...handover, site: job, said, depth: depth + 1, limits };
    return await context.ask(stepName, child, body, { derived: true });
  } catch (error) {
    if (!(error instanceof AskFailed)) throw error;
    const used = await usedUntilFailure(context, stepName, child.address);
    return { ...failed(error.message), ...used, toolCalls: 0, seconds: 0 };
  }
}

/** The child's reply is the call's result. */
export async function handOver(
  run: SkillRun,
  handover: Handover,
  { stepName, include, markTrusted }: ToolContext,
): Promise<string> {
  const result = await askSkill(run, subAgentStepName(stepName), handover);
  include(result);
  if (result.isTrusted) markTrusted();
  const text = clip(result.text, MAX_REPORT_CHARS);
  if (!result.isDone) throw new ProgramError(`${handover.skill} failed. ${text}`);
  return text;
}

export function delegateTool(
  { tool, skill, description }: Delegate,
  run: SkillRun,
  taint: Taint,
): Tool {
  return defineTool({
    name: tool,
    description,
    input: DelegateInput,
    // Safe to repeat, as every ask is. Sub-agents share the user's folder, so they run in turn.
    effect: 'read',
    changesFiles: () => true,
    run: ({ task }, context) =>
      handOver(run, { skill, task, followsToolOutput: taint.isPresent }, context),
  });
}
