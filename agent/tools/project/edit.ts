import { z } from 'zod';
import type { AssistantContext } from '../assistant-context.js';
import { defineTool, ToolError } from '../tool.js';
import { readBytes, replaceFile } from '../files/disk.js';
import { missing } from '../files/missing.js';
import { optionalText } from '../schemas.js';
import { refuseFolder } from '../files/index.js';
import { withFilePath } from './arguments.js';
import { openText } from './editable.js';
import { replaceIn } from './replace.js';

export const edit = defineTool({
  name: 'edit_file',
  description: 'Replace an exact string, which must occur once unless replace_all is set.',
  effect: 'write',
  input: withFilePath(
    z.object({
      path: z.string(),
      old_string: z.string().describe('Without the line numbers of read_file'),
      new_string: z.string(),
      replace_all: z.boolean().optional(),
      encoding: optionalText,
    }),
  ),

  needs({ path, old_string, new_string, replace_all }, job) {
    refuseFolder(path, job);
    const change = `${old_string.replace(/^/gm, '- ')}\n${new_string.replace(/^/gm, '+ ')}`;
    return { writes: [path], preview: replace_all ? `Every occurrence:\n${change}` : change };
  },

  async run(input, { resolvePath, signal }: AssistantContext): Promise<string> {
    signal.throwIfAborted();
    const { workspace, path } = resolvePath(input.path);
    const file = workspace.locate(path);
    if (!file.stats) throw await missing(workspace, file.names);
    if (file.inside.length > 0) throw new ToolError(`${file.names.join('/')} is not a folder.`);

    const editable = await openText(await readBytes(workspace, file.names), input.encoding);
    const { text, count, line } = replaceIn(editable.text, {
      from: editable.spell(input.old_string),
      to: editable.spell(input.new_string),
      isEverywhere: input.replace_all ?? false,
    });
    await replaceFile(workspace, file, editable.toBytes(text));
    return count === 1
      ? `Edited ${path} at line ${line}.`
      : `Edited ${path} in ${count} places, from line ${line}.`;
  },
});
