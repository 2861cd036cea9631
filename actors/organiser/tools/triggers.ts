// What schedules and subscriptions have in common.
import { QUERIES } from '../../../protocol/organiser/messages.js';
import { MAX_TRIGGER_CHARS, type NewTrigger } from '../../../protocol/organiser/records.js';
import type { EvidenceItem } from '../../../agent/text/evidence.js';
import type { Machine } from '../../../agent/tools/assistant-context.js';
import { ToolError } from '../../../agent/tools/tool.js';
import type { ContextWithMemory } from '../../memory/tools/binding.js';
import { listingOf, summaryOf } from '../listing.js';
import { warningIfUnserved } from '../servers.js';
import { change, read, textUpTo, vouchFor } from './common.js';

export const ACTION_FIELDS = {
  message: textUpTo(MAX_TRIGGER_CHARS).optional().describe('To show the user.'),
  task: textUpTo(MAX_TRIGGER_CHARS).optional().describe('Instead: work for the assistant to do.'),
};

export function actionOf(input: {
  message?: string;
  task?: string;
}): Pick<NewTrigger, 'action' | 'text'> {
  const { message = '', task } = input;
  if (message && task) throw new ToolError('Give a message or a task, and not both.');
  return task ? { action: 'task', text: task } : { action: 'reminder', text: message };
}

/** Its task will run in the call's folder with its agents, and may write no more than the call may. */
export async function createTrigger(
  context: ContextWithMemory,
  fields: Omit<NewTrigger, 'user' | 'folder' | 'writeScope' | 'config'>,
  { tool, machine }: { tool: string; machine: Machine },
): Promise<string> {
  const { user, folder, writeScope, config } = context.job;
  const trigger = { ...fields, user, folder, writeScope, config };
  await vouchFor(context, tool, `set up a ${summaryOf(trigger)}: ${trigger.text}`);
  const { id } = await change(context, { type: 'add-trigger', trigger });
  const kind = trigger.when.kind === 'event' ? 'subscription' : 'schedule';
  const warning = await warningIfUnserved(machine.home);
  const created = `Created ${kind} ${id}: a ${summaryOf(trigger)}.`;
  if (!warning) return created;
  // A model may not pass it on.
  context.warn(warning);
  return `${created}\n${warning}`;
}

export async function listTriggers(
  context: ContextWithMemory,
  kind: 'schedule' | 'subscription',
): Promise<EvidenceItem[]> {
  return listingOf(await read(context, QUERIES.agenda, null))
    .filter((listed) => listed.kind === kind)
    .map(({ id, action, text, when, next_local, state, folder }) => ({
      id,
      [action]: text,
      when,
      next: next_local ?? undefined,
      state,
      folder: action === 'task' ? folder : undefined,
    }));
}
