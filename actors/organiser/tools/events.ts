import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { z } from 'zod';
import { QUERIES } from '../../../protocol/organiser/messages.js';
import { EventType, type NewTrigger } from '../../../protocol/organiser/records.js';
import { wrapEvidence } from '../../../agent/text/evidence.js';
import { isWithin } from '../../../agent/tools/permissions/paths.js';
import type { Machine } from '../../../agent/tools/assistant-context.js';
import { defineTool, ToolError, type Tool } from '../../../agent/tools/tool.js';
import type { ContextWithMemory } from '../../memory/tools/binding.js';
import { optionalCount, optionalText } from '../../../agent/tools/schemas.js';
import { survey } from '../survey.js';
import { change, CHANGES, filledUpTo, pageOf, read, show, textUpTo } from './common.js';
import { ACTION_FIELDS, actionOf, createTrigger, listTriggers } from './triggers.js';

const MAX_CHARS = { message: 10_000, title: 200 };

const event = z.preprocess(
  (given) => (typeof given === 'string' ? given.toLowerCase().replace(/[ .-]/g, '_') : given),
  EventType,
);

const list = defineTool({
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

  return [notify, subscribe, list];
}
