import { z } from 'zod';
import { QUERIES } from '../../../protocol/organiser/messages.js';
import type { Machine } from '../../../agent/tools/assistant-context.js';
import { defineTool, ToolError, type Tool } from '../../../agent/tools/tool.js';
import type { ContextWithMemory } from '../../memory/tools/binding.js';
import { optionalCount, optionalText } from '../../../agent/tools/schemas.js';
import { summaryOf } from '../listing.js';
import { planOf } from '../time/plan.js';
import { describeTime, zoneOf } from '../time/zone.js';
import { change, CHANGES, pageOf, read, vouchFor } from './common.js';
import { ACTION_FIELDS, actionOf, createTrigger, listTriggers } from './triggers.js';

async function usersZone(context: ContextWithMemory): Promise<string> {
  return zoneOf((await read(context, QUERIES.preferences, null)).profile);
}

const list = defineTool({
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
  return [create, list, remove];
}
