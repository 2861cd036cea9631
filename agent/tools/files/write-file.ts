import { z } from 'zod';
import { defineTool, ToolError } from '../tool.js';
import { replaceFile, requireRegularFile } from './disk.js';
import { formatSize } from './sizes.js';

export const writeFile = defineTool({
  name: 'write_file',
  description: 'Create or replace a text file.',
  effect: 'write',
  input: z.object({ path: z.string(), content: z.string() }),

  async run({ path, content }, { workspace, signal }): Promise<string> {
    signal.throwIfAborted();
    const file = workspace.locate(path);
    const name = file.names.join('/');
    if (file.inside.length > 0) throw new ToolError(`${name} is a file, not a folder.`);
    if (file.stats) requireRegularFile(file.names, file.stats);
    if (name === '' || path.endsWith('/')) throw new ToolError('The path needs a file name.');

    await replaceFile(workspace, file, content);
    return `Wrote ${formatSize(Buffer.byteLength(content))} to ${name}.`;
  },
});
