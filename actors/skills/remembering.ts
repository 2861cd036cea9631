import type { Risk } from '../../protocol/approvals.js';
import { awaitApproval } from '../approvals/wait.js';
import { Memory } from '../memory/client.js';
import { actorPort } from '../memory/port.js';
import type { MemoryBinding } from '../memory/tools/index.js';
import type { SkillRun } from './run.js';
import type { Taint } from './taint.js';

export interface AssistantMemory extends MemoryBinding {
  /** Asks the user in the middle of a call, which must be safe to repeat. */
  isAllowed(question: { stepName: string; tool: string; risk: Risk }): Promise<boolean>;
}

/** Ties a skill's memory tools to its user. Consent is an approval like any other. */
export function memoryBindingOf(run: SkillRun, taint: Taint): AssistantMemory {
  const { call, context, services } = run;
  const isAllowed: AssistantMemory['isAllowed'] = async (question) =>
    (await awaitApproval(run, question)) === 'allowed';
  return {
    mode: 'on',
    memoryFor: (stepName) =>
      new Memory(actorPort(context, call.site.memory, stepName), services.embedder),
    said: () => call.said ?? [],
    hasReadToolOutput: () => taint.isPresent,
    isAllowed,
    consent({ action, subject, stepName }) {
      const risk = { action: `${action} ${subject}`.trim(), reason: 'It changes your memory.' };
      return isAllowed({ stepName, tool: 'memory', risk });
    },
  };
}
