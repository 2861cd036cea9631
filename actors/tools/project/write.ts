import { defineAssistantTool } from '../../skills/tool.js';
import { writeFile } from '../files/write-file.js';
import { ToolError } from '../tool.js';
import { withFilePath } from './arguments.js';

export const write = defineAssistantTool({
  name: writeFile.name,
  description: writeFile.description,
  effect: 'write',
  input: withFilePath(writeFile.input),
  needs: ({ path, content }) => ({ writes: [path], preview: content }),

  run(input, context): Promise<string> {
    if (input.path.endsWith('/')) throw new ToolError('The path needs a file name.');
    const { workspace, path } = context.reach(input.path);
    return writeFile.run({ ...input, path }, { ...context, workspace });
  },
});
