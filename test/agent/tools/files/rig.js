import * as assert from 'uvu/assert';
import { fileTools } from '../../../../dist/agent/tools/files/index.js';
import { Workspace } from '../../../../dist/agent/tools/workspace.js';
import { withFolder } from '../../../support/folder.js';

/** The file tools by name, as a model calls them, working in `root`. */
export function toolsIn(root) {
  const context = { workspace: new Workspace(root), signal: new AbortController().signal };
  return Object.fromEntries(
    fileTools.map((tool) => [tool.name, (input) => tool.run(tool.input.parse(input), context)]),
  );
}

export function withTools(files, use) {
  return withFolder(files, (root) => use(toolsIn(root), root));
}

/** What read_file shows of one file with this content. */
export function read(path, content, options) {
  return withTools({ [path]: content }, (tools) => tools.read_file({ path, ...options }));
}

/** The message of the tool error that `call` must end with. */
export async function refusal(call) {
  const outcome = await call.catch((error) => error);
  assert.is(outcome.name, 'ToolError', `Expected a tool error, got: ${outcome}`);
  return outcome.message;
}
