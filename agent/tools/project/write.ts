import type { AssistantContext } from '../assistant-context.js';
import { defineTool } from '../tool.js';
import { formatSize } from '../files/sizes.js';
import { writeFile } from '../files/write-file.js';
import { refuseFolder, withFilePath } from './arguments.js';

export const write = defineTool({
  name: writeFile.name,
  description: writeFile.description,
  effect: 'write',
  input: withFilePath(writeFile.input),

  needs({ path, content }, job) {
    refuseFolder(path, job);
    return { writes: [path], preview: content };
  },

  async run(input, context: AssistantContext): Promise<string> {
    const { workspace, path } = context.resolvePath(input.path);
    await writeFile.run({ ...input, path }, { ...context, workspace });
    return `Wrote ${formatSize(Buffer.byteLength(input.content))} to ${path}.`;
  },
});
