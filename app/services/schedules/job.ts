import { refTo } from '../../../protocol/contract.js';
import type { Job } from '../../../protocol/organiser/records.js';
import { skillContract, type Catalogue, type SkillResult } from '../../../protocol/skills.js';
import { AskFailed, Suspended } from '../../../runtime/errors.js';
import type { Assistant } from '../assistant/assistant.js';

export type Ending = Pick<SkillResult, 'isDone' | 'text'>;

interface Setting {
  assistant: Assistant;
  /** Claimed by that assistant. */
  scope: string;
  catalogue: Catalogue;
  signal: AbortSignal;
}

/** Begins or resumes a job, or returns its stored result. Throws `Suspended` if it must wait. */
export async function runJob(job: Job, setting: Setting): Promise<Ending> {
  const { assistant, scope, catalogue, signal } = setting;
  const { user, folder, writeScope, config, task } = job;
  const origin = { kind: job.kind, id: String(job.id) };
  const place = { user, folder, writeScope, config, catalogue, origin };
  const jobContext = await assistant.contextIn(scope, { ...place, unapproved: 'wait' });
  // Nobody has just said this, so it may add no further schedule or preference unasked.
  const call = { site: jobContext, task, skill: catalogue.root, followsToolOutput: true };
  const to = refTo(skillContract, scope, `run-${job.run}`);
  try {
    return await assistant.askSkill(to, call, signal);
  } catch (error) {
    // A journal that no longer fits the code will not fit it later either.
    const isHopeless = error instanceof Suspended && error.reason === 'replay';
    if (!(error instanceof AskFailed || isHopeless)) throw error;
    // A cancellation has to reach every sub-agent before their journals go.
    if (signal.aborted) await assistant.runtime.idle();
    return { isDone: false, text: error.message };
  }
}
