import { awaitApproval } from '../approvals/wait.js';
import { Memory } from '../memory/client.js';
import { actorPort } from '../memory/port.js';
import type { MemoryBinding } from '../memory/tools/index.js';
import type { SkillRun } from './run.js';

/** Ties a skill's memory tools to its user. Consent is an approval like any other. */
export function memoryBindingOf(run: SkillRun, hasReadToolOutput: () => boolean): MemoryBinding {
  const { call, context, services } = run;
  return {
    mode: 'on',
    memoryFor: (stepName) =>
      new Memory(actorPort(context, call.site.memory, stepName), services.embedder),
    said: () => call.said ?? [],
    hasReadToolOutput,
    async consent({ action, subject, stepName }) {
      const risk = { action: `${action} ${subject}`.trim(), reason: 'It changes your memory.' };
      return (await awaitApproval(run, { stepName, tool: 'memory', risk })) === 'allowed';
    },
  };
}
