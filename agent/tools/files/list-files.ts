import { z } from 'zod';
import { defineTool, ToolError } from '../tool.js';
import type { Workspace } from '../workspace.js';
import { listFolder, type Entry } from './disk.js';
import { missing } from './missing.js';
import { readFile } from './read-file.js';
import { formatSize } from './sizes.js';

const MAX_ENTRIES = 500;

export const listFiles = defineTool({
  name: 'list_files',
  description: 'List a folder or a zip of the workspace.',
  effect: 'read',
  input: z.object({ path: z.string().optional() }),

  async run({ path = '.' }, context): Promise<unknown> {
    const { workspace } = context;
    const { names, stats } = workspace.locate(path);
    if (!stats) throw await missing(workspace, names);
    if (stats.isFile() && /\.zip\/?$/i.test(path)) return readFile.run({ path }, context);
    if (!stats.isDirectory()) {
      throw new ToolError(`${names.join('/')} is not a folder. Use read_file.`);
    }
    const entries = await listFolder(workspace, names);
    if (entries.length === 0) return '[The folder is empty.]';

    const lines = entries.slice(0, MAX_ENTRIES).map((entry) => describe(workspace, names, entry));
    const others = entries.length - MAX_ENTRIES;
    if (others > 0) lines.push(`[${others} more. Use glob to find some of them.]`);
    return lines.join('\n');
  },
});

function describe(workspace: Workspace, folder: string[], { name, kind }: Entry): string {
  const path = [...folder, name].join('/');
  if (kind === 'folder') return `${path}/`;
  const stats = kind === 'file' ? workspace.locate(path).stats : undefined;
  return `${path} (${stats ? formatSize(stats.size) : kind})`;
}
