import type { Risk } from '../../protocol/approvals.js';
import type { TurnRecord } from '../../protocol/team.js';
import { awaitApproval } from '../approvals/wait.js';
import { Memory } from '../memory/client.js';
import { actorPort } from '../memory/port.js';
import type { MemoryBinding } from '../memory/tools/index.js';
import type { SkillRun } from './run.js';

export interface AssistantMemory extends MemoryBinding {
  /** Asks the user in the middle of a call, which must be safe to repeat. */
  isAllowed(question: { stepName: string; tool: string; risk: Risk }): Promise<boolean>;
}

/** Ties a skill's memory tools to its user. Consent is an approval like any other. */
export function memoryBindingOf(run: SkillRun, hasReadToolOutput: () => boolean): AssistantMemory {
  const { call, context, services } = run;
  const isAllowed: AssistantMemory['isAllowed'] = async (question) =>
    (await awaitApproval(run, question)) === 'allowed';
  return {
    mode: 'on',
    memoryFor: (stepName) =>
      new Memory(actorPort(context, call.site.memory, stepName), services.embedder),
    said: () => call.said ?? [],
    hasReadToolOutput,
    isAllowed,
    consent({ action, subject, stepName }) {
      const risk = { action: `${action} ${subject}`.trim(), reason: 'It changes your memory.' };
      return isAllowed({ stepName, tool: 'memory', risk });
    },
  };
}

/** Whether an agent has read what someone other than the user may have written. */
export function holdsOutsideText(
  history: readonly TurnRecord[],
  tools: readonly { name: string; isTrusted?: boolean }[],
): boolean {
  const trusted = tools.filter(({ isTrusted }) => isTrusted).map(({ name }) => name);
  return history.some(({ calls }) => calls.some(({ tool }) => !trusted.includes(tool)));
}
