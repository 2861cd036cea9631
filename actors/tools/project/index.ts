import type { AssistantTool, Machine } from '../../skills/tool.js';
import { writeFile } from '../files/write-file.js';

const write: AssistantTool<{ path: string; content: string }> = {
  ...writeFile,
  needs: ({ path, content }) => ({ writes: [path], preview: content }),
  run(input, context): Promise<string> {
    const { workspace, path } = context.reach(input.path);
    return writeFile.run({ ...input, path }, { ...context, workspace });
  },
};

export function projectTools(machine: Machine): AssistantTool[] {
  void machine;
  return [write];
}
