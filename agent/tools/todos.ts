import { z } from 'zod';
import { readBytes, replaceFile } from './files/disk.js';
import { oneLine } from '../text/one-line.js';
import { defineTool, ToolError } from './tool.js';
import type { Workspace } from './workspace.js';

/** In the workspace, which follows a task through a crash, a resume and a move to another node. */
const FILE = '.todos.md';
const MAX_ITEMS = 50;
const MAX_ITEM_CHARS = 300;
const ITEM_LINE = /^\d+\. \[([ x])\] (.*)$/gm;

interface Item {
  text: string;
  isDone: boolean;
}

export const todos = defineTool({
  name: 'todos',
  description: 'Keep a plan. Returns the list.',
  effect: 'write',
  input: z.object({
    items: z.array(z.string()).optional().describe('Replaces the list'),
    done: z.array(z.int()).optional().describe('Numbers to tick, from 1'),
  }),

  async run({ items = [], done = [] }, { workspace }): Promise<string> {
    const before = await load(workspace);
    // Models write an empty list for an argument that they leave out.
    const list = items.length > 0 ? rewritten(before, items) : before;
    for (const number of done) {
      const item = list[number - 1];
      if (!item) throw new ToolError(`There is no item ${number}: the list has ${list.length}.`);
      item.isDone = true;
    }
    if (list.length === 0) return 'The list is empty.';

    const text = list.map(formatItem).join('\n');
    await replaceFile(workspace, workspace.locate(FILE), `${text}\n`);
    return text;
  },
});

async function load(workspace: Workspace): Promise<Item[]> {
  const { names, stats } = workspace.locate(FILE);
  if (!stats) return [];
  const lines = [...(await readBytes(workspace, names)).toString().matchAll(ITEM_LINE)];
  return lines
    .slice(0, MAX_ITEMS)
    .map(([, mark, text = '']) => ({ text: oneLine(text, MAX_ITEM_CHARS), isDone: mark === 'x' }));
}

/** An item that stays keeps its tick. */
function rewritten(before: Item[], items: string[]): Item[] {
  if (items.length > MAX_ITEMS) throw new ToolError(`A list holds at most ${MAX_ITEMS} items.`);
  const finished = new Set(before.filter(({ isDone }) => isDone).map(({ text }) => text));
  return items
    .map((item) => oneLine(item, MAX_ITEM_CHARS))
    .map((text) => ({ text, isDone: finished.has(text) }));
}

function formatItem({ text, isDone }: Item, index: number): string {
  return `${index + 1}. [${isDone ? 'x' : ' '}] ${text}`;
}
