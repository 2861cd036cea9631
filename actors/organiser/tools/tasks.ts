import { z } from 'zod';
import { QUERIES } from '../../../protocol/organiser/messages.js';
import { TaskStatus } from '../../../protocol/organiser/records.js';
import type { Machine } from '../../../agent/tools/assistant-context.js';
import { defineTool, ToolError, type Tool } from '../../../agent/tools/tool.js';
import type { ContextWithMemory } from '../../memory/tools/binding.js';
import { optionalCount } from '../../../agent/tools/schemas.js';
import { change, CHANGES, filledUpTo, pageOf, read, show, textUpTo } from './common.js';

const MAX_CHARS = { subject: 500, description: 10_000 };

const subject = filledUpTo(MAX_CHARS.subject);
const description = textUpTo(MAX_CHARS.description).optional();

const OTHER_SPELLINGS = new Map([
  ['done', 'completed'],
  ['complete', 'completed'],
  ['todo', 'pending'],
  ['all', undefined],
]);

const status = z.preprocess((given) => {
  if (typeof given !== 'string') return given;
  const word = given.trim().toLowerCase().replace(/[ -]/g, '_');
  return OTHER_SPELLINGS.has(word) ? OTHER_SPELLINGS.get(word) : word;
}, TaskStatus.optional());

export function taskTools(machine: Machine): Tool[] {
  const create = defineTool({
    ...CHANGES,
    name: 'task_create',
    description: "Add a task to the user's to-do list.",
    input: z.object({ subject, description }),
    async run({ subject, description = '' }, context: ContextWithMemory) {
      const isTrusted = !context.memory.hasReadToolOutput();
      const { id } = await change(context, { type: 'add-task', subject, description, isTrusted });
      return `Created task ${id}.`;
    },
  });

  const update = defineTool({
    ...CHANGES,
    name: 'task_update',
    description: 'Change a task.',
    input: z.object({
      task_id: z.int(),
      status: status.optional(),
      subject: subject.optional(),
      description,
    }),
    async run({ task_id: id, ...fields }, context: ContextWithMemory) {
      if (Object.values(fields).every((value) => value === undefined)) {
        throw new ToolError('Give a status, a subject or a description.');
      }
      const { origin } = context.job;
      const isTrusted = !context.memory.hasReadToolOutput();
      const reply = await change(context, {
        type: 'change-task',
        id,
        origin,
        isTrusted,
        ...fields,
      });
      await show(context, reply, machine);
      return `Task ${id} is ${fields.status ?? 'updated'}.`;
    },
  });

  const list = defineTool({
    name: 'task_list',
    description: "List the user's tasks, open ones first.",
    effect: 'read',
    input: z.object({ status: status.optional(), offset: optionalCount }),
    async run({ status, offset }, context: ContextWithMemory) {
      const order: TaskStatus[] = status ? [status] : ['in_progress', 'pending', 'completed'];
      const tasks = await read(context, QUERIES.tasks, order);
      // A task needs no approval, so its text may come from a page.
      if (tasks.every(({ isTrusted }) => isTrusted)) context.markTrusted();
      const items = tasks
        .sort((left, right) => order.indexOf(left.status) - order.indexOf(right.status))
        .map(({ id, subject, description, status }) => ({
          task_id: id,
          subject,
          description,
          status,
        }));
      return pageOf('tasks', items, offset);
    },
  });

  return [create, update, list];
}
