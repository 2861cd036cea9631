// What schedules and subscriptions have in common.
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { z } from 'zod';
import { wrapEvidence, type EvidenceItem } from '../../../agent/text/evidence.js';
import type { Machine } from '../../../agent/tools/assistant-context.js';
import { isWithin } from '../../../agent/tools/permissions/paths.js';
import { optionalCount, optionalText } from '../../../agent/tools/schemas.js';
import { defineTool, ToolError, type Tool } from '../../../agent/tools/tool.js';
import { QUERIES } from '../../../protocol/organiser/messages.js';
import {
  EventType,
  MAX_TRIGGER_CHARS,
  type NewTrigger,
} from '../../../protocol/organiser/records.js';
import type { ContextWithMemory } from '../../memory/tools/binding.js';
import { listingOf, summaryOf } from '../listing.js';
import { warningIfUnserved } from '../servers.js';
import { survey } from '../survey.js';
import { planOf } from '../time/plan.js';
import { describeTime, zoneOf } from '../time/zone.js';
import { change, CHANGES, filledUpTo, pageOf, read, show, textUpTo, vouchFor } from './common.js';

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

async function usersZone(context: ContextWithMemory): Promise<string> {
  return zoneOf((await read(context, QUERIES.preferences, null)).profile);
}

const listSchedules = defineTool({
  name: 'schedule_list',
  description: 'List the schedules, and tell the time.',
  effect: 'read',
  isTrusted: true,
  input: z.object({ offset: optionalCount }),
  async run({ offset }, context: ContextWithMemory) {
    const page = pageOf('schedules', await listTriggers(context, 'schedule'), offset);
    return `It is ${describeTime(Date.now(), await usersZone(context))}.\n${page}`;
  },
});

const remove = defineTool({
  ...CHANGES,
  name: 'schedule_delete',
  description: 'Delete a schedule or an event subscription, and stop its task.',
  input: z.object({ id: z.int() }),
  async run({ id }, context: ContextWithMemory) {
    // Journaled, since a replay would no longer find it.
    const trigger = await context.actor.step(`${context.stepName}/find`, 'read', async () => {
      const { triggers } = await read(context, QUERIES.agenda, null);
      return triggers.find((each) => each.id === id);
    });
    if (!trigger) throw new ToolError(`There is no schedule or subscription ${id}.`);
    const what = `the ${summaryOf({ ...trigger, next: undefined })}: ${trigger.text}`;
    await vouchFor(context, 'schedule_delete', `delete ${what}`);
    await change(context, { type: 'delete-trigger', id });
    return `Deleted ${id}.`;
  },
});

export function scheduleTools(machine: Machine): Tool[] {
  const create = defineTool({
    ...CHANGES,
    name: 'schedule_create',
    description: 'Schedule a reminder or a task. Give one of at, delay, every and cron.',
    input: z.object({
      ...ACTION_FIELDS,
      at: optionalText.describe('Such as "tomorrow 9am" or "2031-03-09 17:30".'),
      delay: optionalText.describe('Such as "20 minutes".'),
      every: optionalText.describe('Such as "2 hours". With at, it starts then.'),
      cron: optionalText,
      timezone: optionalText.describe("Such as Europe/Oslo. Default: the user's."),
    }),
    async run(input, context: ContextWithMemory) {
      const action = actionOf(input);
      if (action.text === '') throw new ToolError('Give a message or a task.');
      // Journaled, so that "in an hour" means the same after a crash.
      const plan = await context.actor.step(`${context.stepName}/plan`, 'read', async () =>
        planOf(input, { zone: await usersZone(context), now: Date.now() }),
      );
      return createTrigger(context, { ...action, ...plan }, { tool: 'schedule_create', machine });
    },
  });
  return [create, listSchedules, remove];
}

const MAX_CHARS = { message: 10_000, title: 200 };

const event = z.preprocess(
  (given) => (typeof given === 'string' ? given.toLowerCase().replace(/[ .-]/g, '_') : given),
  EventType,
);

const listEvents = defineTool({
  name: 'event_list',
  description: 'List the event subscriptions, and the latest events.',
  effect: 'read',
  isTrusted: true,
  input: z.object({ offset: optionalCount }),
  async run({ offset }, context: ContextWithMemory) {
    const page = pageOf('subscriptions', await listTriggers(context, 'subscription'), offset);
    const events = (await read(context, QUERIES.events, null)).map(({ at, event, about }) => ({
      at: new Date(at).toISOString(),
      event,
      about,
    }));
    return offset || events.length === 0 ? page : `${page}\n${wrapEvidence('events', events)}`;
  },
});

async function watchOn(path: string, home: string): Promise<Pick<NewTrigger, 'when' | 'mark'>> {
  if (isWithin(home, path)) throw new ToolError("Lilith's own folder cannot be watched.");
  // The file itself may be yet to come.
  if (!existsSync(dirname(path))) throw new ToolError(`There is no folder ${dirname(path)}.`);
  const { mark } = await survey(path, home);
  return { when: { kind: 'event', event: 'file_changed', path }, mark };
}

export function eventTools(machine: Machine): Tool[] {
  const notify = defineTool({
    ...CHANGES,
    name: 'notify',
    description: 'Send the user a notification now.',
    input: z.object({
      message: filledUpTo(MAX_CHARS.message),
      title: textUpTo(MAX_CHARS.title).optional(),
    }),
    async run({ message: text, title }, context: ContextWithMemory) {
      const reply = await change(context, { type: 'notify', title: title || 'Lilith', text });
      const isShown = await show(context, reply, machine);
      const where = isShown ? 'is on the desktop' : 'could not be shown on a desktop';
      return `It ${where}. Chat and \`lilith notifications\` will show it.`;
    },
  });

  const subscribe = defineTool({
    ...CHANGES,
    name: 'event_subscribe',
    description: 'Notify the user, or run a task, each time that an event occurs.',
    input: z.object({
      event,
      path: optionalText.describe('For file_changed: a file or folder.'),
      ...ACTION_FIELDS,
    }),
    needs: ({ event, path }) => ({ reads: event === 'file_changed' ? [path || '.'] : [] }),
    async run(input, context: ContextWithMemory) {
      const { event, path } = input;
      const action = actionOf(input);
      if (path && event !== 'file_changed') throw new ToolError('Only file_changed has a path.');
      const occasion =
        event === 'file_changed'
          ? await watchOn(context.resolvePath(path || '.').absolute, machine.home)
          : { when: { kind: 'event', event } as const };
      const creator = { tool: 'event_subscribe', machine };
      return createTrigger(context, { ...action, ...occasion }, creator);
    },
  });

  return [notify, subscribe, listEvents];
}
