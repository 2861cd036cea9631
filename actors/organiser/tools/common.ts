import { z } from 'zod';
import type { Query } from '../../../protocol/contract.js';
import {
  organiserContract,
  QUERIES,
  type Change,
  type Reply,
} from '../../../protocol/organiser/messages.js';
import { evidenceLine, wrapEvidence, type EvidenceItem } from '../../../agent/text/evidence.js';
import type { Machine } from '../../../agent/tools/assistant-context.js';
import { RefusedCall, ToolError } from '../../../agent/tools/tool.js';
import type { ContextWithMemory } from '../../memory/tools/binding.js';
import { showOnDesktop } from '../desktop.js';

const MAX_PAGE_CHARS = 8000;

/** Safe to repeat, since an ask takes effect once. Changes run alone, in the model's order. */
export const CHANGES = { effect: 'read', changesFiles: () => true, isTrusted: true } as const;

/** A refinement, since bounds in the schema would be sent with every model call. */
export function textUpTo(maxChars: number): z.ZodString {
  return z
    .string()
    .trim()
    .refine((text) => text.length <= maxChars, `At most ${maxChars} characters`);
}

export function filledUpTo(maxChars: number): z.ZodString {
  return textUpTo(maxChars).refine((text) => text !== '', 'Must not be empty');
}

export function read<Input, Output>(
  { actor, job }: ContextWithMemory,
  query: Query<Input, Output>,
  body: Input,
): Promise<Output> {
  return actor.query(job.organiser, query, body);
}

/** One change for each call. */
export async function change(context: ContextWithMemory, wanted: Change): Promise<Reply> {
  const { actor, job, stepName } = context;
  const organiser = { address: job.organiser, contract: organiserContract };
  const reply = await actor.ask(`${stepName}/change`, organiser, {
    change: wanted,
    now: Date.now(),
  });
  if (reply.refusal) throw new ToolError(reply.refusal);
  return reply;
}

/** Shows the notifications that a change made. Resolves to whether there is a desktop for them. */
export async function show(
  context: ContextWithMemory,
  { notified }: Reply,
  { environment }: Machine,
): Promise<boolean> {
  if (notified.length === 0) return false;
  return context.actor.step(`${context.stepName}/desktop`, 'read', async () => {
    const notifications = await read(context, QUERIES.notifications, notified);
    const shown = await Promise.all(notifications.map((each) => showOnDesktop(each, environment)));
    return shown.includes(true);
  });
}

/** What lasts and steers later work needs the user's leave, if a page may be what asks for it. */
export async function vouchFor(
  { memory, stepName }: ContextWithMemory,
  tool: string,
  action: string,
): Promise<void> {
  if (!memory.hasReadToolOutput()) return;
  const reason = 'It lasts, and the agent may have it from something that you did not write.';
  if (await memory.isAllowed({ stepName, tool, risk: { action, reason } })) return;
  throw new RefusedCall("It needs the user's approval, and did not get it. Nothing was changed.");
}

/** As many items from `offset` on as fit, and how to see the rest. */
export function pageOf(kind: string, items: EvidenceItem[], offset = 0): string {
  if (items.length <= offset) return `There are no ${offset > 0 ? 'more ' : ''}${kind}.`;
  const shown: EvidenceItem[] = [];
  let room = MAX_PAGE_CHARS;
  for (const item of items.slice(offset)) {
    room -= evidenceLine(item).length;
    if (room < 0 && shown.length > 0) break;
    shown.push(item);
  }
  const end = offset + shown.length;
  const more = end < items.length ? `\n${items.length - end} more: call with offset ${end}.` : '';
  return wrapEvidence(kind, shown) + more;
}
