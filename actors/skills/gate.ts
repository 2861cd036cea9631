import type { ApprovalState } from '../../protocol/approvals.js';
import { awaitApproval } from './await-approval.js';
import { RefusedCall, type Tool } from '../../agent/tools/tool.js';
import { clip } from '../../agent/text/clip.js';
import { clearanceFor, runCleared, type Clearance } from './clearance.js';
import type { AssistantMemory } from '../memory/tools/binding.js';
import type { SkillRun } from './run.js';

/** Short enough that the reason for a refusal is never cut off. */
const MAX_ACTION_CHARS = 300;

const REFUSALS: Record<Exclude<ApprovalState, 'allowed' | 'pending'>, string> = {
  denied: 'The user denied it. Do not try another way to do the same.',
  unattended: 'It was denied, since nobody is there to approve it. `lilith chat` can ask.',
  withdrawn: 'Its approval was withdrawn.',
};

/** Lets a tool run only once all that it needs is allowed, and reach only that. */
export function gated(tool: Tool, run: SkillRun, memory: AssistantMemory): Tool {
  const job = run.call.site;
  const { home, secrets } = run.services;
  const readable = [...(job.readable ?? []), ...(run.ownFolder ? [run.ownFolder] : [])];
  const bounds = { job: { ...job, readable }, home, sources: run.catalogue.sources };
  const clearedSteps = new Map<string, Clearance>();

  return {
    ...tool,

    async prepare(input, stepName): Promise<void> {
      const clearance = await clearanceFor(tool, input, bounds, secrets);
      for (const risk of clearance.risks) {
        const state = await awaitApproval(run, { stepName, tool: tool.name, risk });
        if (state === 'allowed') continue;
        const action = JSON.stringify(clip(risk.action, MAX_ACTION_CHARS));
        const why = REFUSALS[state as keyof typeof REFUSALS];
        throw new RefusedCall(`${action} needs approval. ${why}`);
      }
      clearedSteps.set(stepName, clearance);
    },

    async run(input, context): Promise<string> {
      const clearance = clearedSteps.get(context.stepName);
      if (!clearance) throw new Error(`${tool.name} was not cleared to run`);
      const { resolvePath, approved } = clearance;
      const full = { ...context, job, resolvePath, approved, actor: run.context, memory };
      return runCleared(tool, input, full, secrets);
    },
  };
}
