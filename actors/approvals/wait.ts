import { setTimeout as delay } from 'node:timers/promises';
import { partsOf } from '../../protocol/address.js';
import {
  approvalsContract,
  approvalStateQuery,
  type ApprovalRequest,
  type ApprovalState,
  type Risk,
} from '../../protocol/approvals.js';
import { fingerprint } from '../../protocol/codec.js';
import type { SkillRun } from '../skills/run.js';

/** Another process may store the answer, so the wait looks for it. */
const LOOK_INTERVAL_MS = 100;
const ID_CHARS = 10;

/** Asks the user, and journals the answer. After a crash, the same question is still open. */
export async function awaitApproval(
  { context, call, emit }: SkillRun,
  { stepName, tool, risk }: { stepName: string; tool: string; risk: Risk },
): Promise<ApprovalState> {
  const { site, skill } = call;
  const folder = risk.folder ?? site.folder;
  // An answer holds for one action. If a link now leads elsewhere, that is a new question.
  const id = idOf(context.self, stepName, risk.action, folder);
  const { scope } = partsOf(context.self);
  const request: ApprovalRequest = {
    ...risk,
    id,
    folder,
    tool,
    skill,
    origin: site.origin,
    scope,
    asker: context.self,
  };

  const name = `${stepName}/approval-${id}`;
  const desk = { address: site.approvals, contract: approvalsContract };
  const canWait = site.unapproved === 'wait';
  const first = await context.ask(name, desk, { type: 'request', request, canWait });
  if (first === 'unattended') emit({ kind: 'unattended', request });
  if (first !== 'pending') return first ?? 'withdrawn';

  return context.step(`${name}/answer`, 'read', async (signal) => {
    for (let looks = 0; ; looks++) {
      const state = await context.query(site.approvals, approvalStateQuery, id);
      if (state !== 'pending') return state ?? 'withdrawn';
      if (looks === 0) emit({ kind: 'approval', request });
      await delay(LOOK_INTERVAL_MS, undefined, { signal });
    }
  });
}

/** In hex, since people type it and a leading dash would read as a flag. */
function idOf(...parts: string[]): string {
  return Buffer.from(fingerprint(...parts), 'base64url')
    .toString('hex')
    .slice(0, ID_CHARS);
}
