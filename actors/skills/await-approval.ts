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
import type { SkillRun } from './run.js';
import { RefusedCall } from '../../agent/tools/tool.js';

/** Another process may store the answer, so the wait looks for it. */
const LOOK_INTERVAL_MS = 100;
const ID_CHARS = 10;
/** A question is never cut, and must fit in a message. */
const MAX_QUESTION_BYTES = 900_000;

export interface Question {
  stepName: string;
  tool: string;
  risk: Risk;
}

/** Asks the user, and journals the answer. After a crash, the same question is still open. */
export async function awaitApproval(
  { context, call, emit }: SkillRun,
  { stepName, tool, risk }: Question,
): Promise<ApprovalState> {
  if (Buffer.byteLength(risk.action + (risk.detail ?? '')) > MAX_QUESTION_BYTES) {
    const limit = `The user must see it whole, and a question holds ${MAX_QUESTION_BYTES} bytes.`;
    throw new RefusedCall(`It needs approval. ${limit} Do it in smaller parts.`);
  }
  const { site: job, skill } = call;
  const folder = risk.folder ?? job.folder;
  const id = await idFor(context, stepName, { ...risk, folder });
  const { scope } = partsOf(context.self);
  const request: ApprovalRequest = {
    ...risk,
    id,
    folder,
    tool,
    skill,
    origin: job.origin,
    user: job.user,
    scope,
    asker: context.self,
  };

  const name = `${stepName}/approval-${id}`;
  const approvals = { address: job.approvals, contract: approvalsContract };
  const canWait = job.unapproved === 'wait';
  const first = await context.ask(name, approvals, { type: 'request', request, canWait });
  if (first === 'unattended') emit({ kind: 'unattended', request });
  if (first !== 'pending') return first ?? 'withdrawn';

  return context.step(`${name}/answer`, 'read', async (signal) => {
    for (let looks = 0; ; looks++) {
      const state = await context.query(job.approvals, approvalStateQuery, id);
      if (state !== 'pending') return state ?? 'withdrawn';
      if (looks === 0) emit({ kind: 'approval', request });
      await delay(LOOK_INTERVAL_MS, undefined, { signal });
    }
  });
}

/** An answer holds for what was shown. If that has changed by a resume, it is a new question. */
async function idFor(
  { self, step }: SkillRun['context'],
  stepName: string,
  { action, folder, detail }: Risk & { folder: string },
): Promise<string> {
  const id = idOf(self, stepName, action, folder);
  if (detail === undefined) return id;
  const present = fingerprint(detail);
  const first = await step(`${stepName}/approval-${id}/detail`, 'read', () => present);
  return first === present ? id : idOf(id, present);
}

/** In hex, since people type it and a leading dash would read as a flag. */
function idOf(...parts: string[]): string {
  return Buffer.from(fingerprint(...parts), 'base64url')
    .toString('hex')
    .slice(0, ID_CHARS);
}
