import { z } from 'zod';
import { QUERIES } from '../../../protocol/organiser/messages.js';
import { defineTool, ToolError, type Tool } from '../../../agent/tools/tool.js';
import type { ContextWithMemory } from '../../memory/tools/binding.js';
import { optionalCount } from '../../../agent/tools/schemas.js';
import { bestFirst } from '../briefing.js';
import { readZone, ZONE_KEY } from '../time/zone.js';
import { change, CHANGES, filledUpTo, pageOf, read, textUpTo, vouchFor } from './common.js';

const MAX_CHARS = 1000;
const MAX_KEY_CHARS = 100;

function keyOf(given: string): string {
  const key = given.toLowerCase().replace(/[\s_-]+/g, '_');
  return /^(time_zone|tz|时区)$/.test(key) ? ZONE_KEY : key;
}

const profileGet = defineTool({
  name: 'profile_get',
  description: "Show the user's profile.",
  effect: 'read',
  isTrusted: true,
  input: z.object({ offset: optionalCount }),
  async run({ offset }, context: ContextWithMemory) {
    const { profile } = await read(context, QUERIES.preferences, null);
    return pageOf('profile entries', profile, offset);
  },
});

const profileUpdate = defineTool({
  ...CHANGES,
  name: 'profile_update',
  description:
    'Set what every agent should know of the user, such as name, language or timezone. ' +
    'An empty value removes the key.',
  input: z.object({ key: filledUpTo(MAX_KEY_CHARS), value: textUpTo(MAX_CHARS) }),
  async run(input, context: ContextWithMemory) {
    const key = keyOf(input.key);
    const value = key === ZONE_KEY && input.value ? readZone(input.value) : input.value;
    const action = value ? `set ${key} to ${value}` : `remove ${key}`;
    await vouchFor(context, 'profile_update', `in your profile, ${action}`);
    await change(context, { type: 'set-profile', key, value });
    return `Done: ${action}.`;
  },
});

const feedback = defineTool({
  ...CHANGES,
  name: 'learning_feedback',
  description: "Record the user's feedback on your work. Later agents are shown it.",
  input: z.object({
    feedback: textUpTo(MAX_CHARS).optional().describe('What the user said.'),
    strategy: textUpTo(MAX_CHARS).optional().describe('The rule to follow from now on.'),
    drop: z.int().optional().describe('Instead: the id of a strategy that no longer holds.'),
  }),
  async run(input, context: ContextWithMemory) {
    const { drop, strategy } = input;
    if (drop !== undefined) {
      if (strategy) throw new ToolError('Drop the old strategy and add the new one in two calls.');
      await vouchFor(context, 'learning_feedback', `drop strategy ${drop}`);
      await change(context, { type: 'drop-lesson', id: drop });
      return `Dropped strategy ${drop}.`;
    }
    const said = input.feedback || strategy;
    if (!said) throw new ToolError('Give feedback, a strategy or both.');
    const rule = strategy ? ` and follow the strategy "${strategy}"` : '';
    await vouchFor(context, 'learning_feedback', `record the feedback "${said}"${rule}`);
    const lesson = { feedback: said, strategy: strategy || undefined };
    const { id } = await change(context, { type: 'learn', ...lesson });
    return `Recorded as ${strategy ? 'strategy' : 'feedback'} ${id}.`;
  },
});

const strategies = defineTool({
  name: 'learning_strategies',
  description: 'List the strategies and feedback so far, best supported first.',
  effect: 'read',
  isTrusted: true,
  input: z.object({ offset: optionalCount }),
  async run({ offset }, context: ContextWithMemory) {
    const { lessons } = await read(context, QUERIES.preferences, null);
    return pageOf('strategies', bestFirst(lessons), offset);
  },
});

export const PREFERENCE_TOOLS: Tool[] = [profileGet, profileUpdate, feedback, strategies];
