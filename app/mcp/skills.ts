import type { EventEmitter } from 'node:events';
import { z } from 'zod';
import { freeName } from '../../actors/mcp/names.js';
import type { Activity } from '../../actors/skills/activity.js';
import { DelegateInput } from '../../actors/skills/delegate.js';
import type { ApprovalRequest } from '../../protocol/approvals.js';
import type { Assistant } from '../assistant/assistant.js';
import { jobNameOf } from '../skills/registry.js';
import type { SkillRegistry } from '../skills/types.js';
import type { Call, Offers } from './offer.js';

/** A person may be away from the host for long. */
const ANSWER_TIMEOUT_MS = 86_400_000;

/** Each activity is an event that is named after its job. */
export type Activities = EventEmitter<Record<string, [Activity]>>;

export interface SkillHost {
  registry: SkillRegistry;
  assistant: Assistant;
  activities: Activities;
  waitForApproval?: boolean;
}

const Input = DelegateInput.extend({
  id: z.string().optional().describe('The same id again resumes the run, or repeats its answer.'),
});

/** Each skill is a tool of its own name. */
export function offerSkills(offers: Offers, host: SkillHost, closing: AbortSignal): void {
  for (const skill of host.registry.list()) {
    offers.add({
      name: freeName('skill', skill.name, offers.names),
      description: skill.description,
      input: Input,
      async run({ task, id: given }, call) {
        const id = `mcp ${given ?? crypto.randomUUID()}`;
        const job = jobNameOf(skill.name, id);
        const canAsk = offers.server.server.getClientCapabilities()?.elicitation !== undefined;
        const ended = new AbortController();
        const relay = relayTo(call, (request) => {
          if (canAsk) void askHost(request, { offers, host, signal: ended.signal });
        });
        host.activities.on(job, relay);
        try {
          const waitForApproval = canAsk || host.waitForApproval;
          const signal =
            given === undefined ? AbortSignal.any([call.signal, closing]) : call.signal;
          const { ok, answer } = await skill.run(task, { id, waitForApproval, signal });
          if (ok) return answer;
          throw new Error(answer);
        } finally {
          ended.abort();
          host.activities.off(job, relay);
          if (given === undefined) await host.assistant.forget(job);
        }
      },
    });
  }
}

/** Progress keeps a host's timeout from running out while a skill works. */
function relayTo(
  call: Call,
  onApproval: (request: ApprovalRequest) => void,
): (activity: Activity) => void {
  const progressToken = call._meta?.progressToken;
  let progress = 0;
  return (activity) => {
    if (activity.kind === 'approval') onApproval(activity.request);
    if (activity.kind !== 'tool-start' || progressToken === undefined) return;
    const message = `${activity.skill}: ${activity.tool}`;
    const params = { progressToken, progress: ++progress, message };
    call.sendNotification({ method: 'notifications/progress', params }).catch(() => {});
  };
}

/** The host shows the question to its user. Anything but a clear yes is a no. */
async function askHost(
  { id, skill, action, folder, reason, detail = '' }: ApprovalRequest,
  { offers, host, signal }: { offers: Offers; host: SkillHost; signal: AbortSignal },
): Promise<void> {
  const message = `May ${skill} do this in ${folder}? ${reason}\n\n${action}\n\n${detail}`.trim();
  const question = { message, requestedSchema: { type: 'object', properties: {} } } as const;
  const isAllowed = await offers.server.server
    .elicitInput(question, { signal, timeout: ANSWER_TIMEOUT_MS })
    .then(({ action }) => action === 'accept')
    .catch(() => false);
  if (!signal.aborted) await host.assistant.approvals.answer(id, isAllowed ? 'once' : 'deny');
}
