import { awaitApproval, type Question } from './await-approval.js';
import { Memory } from '../memory/client.js';
import { actorPort } from '../memory/port.js';
import type { AssistantMemory } from '../memory/tools/binding.js';
import type { SkillRun } from './run.js';
import type { Taint } from './taint.js';

/** Ties a skill's memory tools to its user. Consent is an approval like any other. */
export function memoryBindingOf(run: SkillRun, taint: Taint): AssistantMemory {
  const { call, context, services } = run;
  async function isAllowed(question: Question): Promise<boolean> {
    // The same words would change another user's data, which "always" must not cover.
    const risk = { ...question.risk, detail: `For the user ${call.site.user}.` };
    return (await awaitApproval(run, { ...question, risk })) === 'allowed';
  }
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
