// The file tools. `read_file`, `write_file` and `list_files` are defined here for every caller: a run
// gets them within its workspace, and `../project` sets them up for the user's own folders.
import { z } from 'zod';
import type { JobContext } from '../../../protocol/job-context.js';
import { follow } from '../permissions/paths.js';
import { defineTool, ToolError, type Tool, type ToolContext } from '../tool.js';
import type { Workspace } from '../workspace.js';
import { listFolder, missing, replaceFile, requireRegularFile, type Entry } from './disk.js';
import { inWorkspace, readFile, type ResolveFile } from './read-file.js';
import { glob, grep } from './search/tools.js';
import { formatSize } from './sizes.js';

const MAX_ENTRIES = 500;

export const WriteInput = z.object({ path: z.string(), content: z.string() });

export function writeFileTool(options: {
  input: z.ZodType<z.infer<typeof WriteInput>>;
  resolve: ResolveFile;
}): Tool {
  return defineTool({
    name: 'write_file',
    description: 'Create or replace a text file.',
    effect: 'write',
    input: options.input,

    needs({ path, content }, job) {
      refuseFolder(path, job);
      return { writes: [path], preview: content };
    },

    async run({ path: given, content }, context): Promise<string> {
      context.signal.throwIfAborted();
      const { workspace, path } = options.resolve(given, context);
      const file = workspace.locate(path);
      const name = file.names.join('/');
      if (file.inside.length > 0) throw new ToolError(`${name} is a file, not a folder.`);
      if (file.stats) requireRegularFile(file.names, file.stats);
      if (name === '' || path.endsWith('/')) throw new ToolError('The path needs a file name.');

      await replaceFile(workspace, file, content);
      const shown = workspace.root === '/' ? path : name;
      return `Wrote ${formatSize(Buffer.byteLength(content))} to ${shown}.`;
    },
  });
}

/** So that the user is not asked about a write that cannot be made. */
export function refuseFolder(path: string, { folder }: JobContext): void {
  const reached = follow(folder, path);
  if (path.endsWith('/') || reached.workspace.locate(reached.path).stats?.isDirectory()) {
    throw new ToolError(`${path || '.'} is a folder. The path needs a file name.`);
  }
}

export function listFilesTool<Input extends { path?: string }>(options: {
  description: string;
  input: z.ZodType<Input>;
  resolve: ResolveFile;
  /** A run sees one level, with sizes. The assistant sees a whole tree, less what Git ignores. */
  list(folder: ReturnType<ResolveFile>, input: Input, context: ToolContext): unknown;
}): Tool {
  return defineTool({
    name: 'list_files',
    description: options.description,
    effect: 'read',
    input: options.input,
    needs: ({ path }) => ({ reads: [path || '.'] }),
    run: (input, context) =>
      options.list(options.resolve(input.path || '.', context), input, context),
  });
}

/** A run's file tools. */
export const fileTools: Tool[] = [
  readFile,
  writeFileTool({ input: WriteInput, resolve: inWorkspace }),
  listFilesTool({
    description: 'List a folder or a zip of the workspace.',
    input: z.object({ path: z.string().optional() }),
    resolve: inWorkspace,
    list: ({ path }, _, context) => listOneLevel(path, context),
  }),
  glob,
  grep,
];

async function listOneLevel(path: string, context: ToolContext): Promise<unknown> {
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
}

function describe(workspace: Workspace, folder: string[], { name, kind }: Entry): string {
  const path = [...folder, name].join('/');
  if (kind === 'folder') return `${path}/`;
  const stats = kind === 'file' ? workspace.locate(path).stats : undefined;
  return `${path} (${stats ? formatSize(stats.size) : kind})`;
}
