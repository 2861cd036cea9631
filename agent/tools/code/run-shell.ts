import { realpath } from 'node:fs/promises';
import { z } from 'zod';
import { optionalCount, optionalText, shellText } from '../schemas.js';
import { defineTool, ToolError, type Tool } from '../tool.js';
import { execute } from './execute.js';
import type { Limits } from './limits.js';
import { resultOf } from './result.js';
import type { Sandbox } from './sandbox.js';
import { pythonScript } from './scripts.js';

const Request = z.preprocess(
  refuseBackground,
  z.object({
    command: shellText,
    timeout: optionalCount.describe('Seconds'),
    working_dir: optionalText,
  }),
);

export function runShell(sandbox: Sandbox, most: Limits): Tool {
  const network = sandbox.kind === 'unconfined' ? 'Install nothing.' : 'There is no network.';
  return defineTool({
    name: 'run_shell',
    description: `Run a shell command in the workspace, for at most ${most.seconds} s. ${network}`,
    effect: 'write',
    input: Request,

    async run({ command, timeout, working_dir }, { workspace, signal }): Promise<string> {
      const { names, stats } = workspace.locate(working_dir ?? '.');
      if (!stats?.isDirectory()) throw new ToolError(`${working_dir} is not a folder.`);
      // Python reads a JSON list of strings as the same texts.
      const args = JSON.stringify([command, ['.', ...names].join('/')]);
      const code = `${pythonScript('shell')}\nrun(*${args})\n`;
      const limits = { ...most, seconds: Math.min(timeout || most.seconds, most.seconds) };
      const job = {
        code,
        limits,
        workspace: await realpath(workspace.root),
        workspaceLimit: workspace.limit,
      };
      return resultOf(await execute(sandbox, job, signal), limits, '[It printed nothing.]');
    },
  });
}

/** The assistant's tool of this name has that argument, so it must not be passed over in silence. */
function refuseBackground(args: unknown, context: z.RefinementCtx): unknown {
  if ((args as { run_in_background?: unknown }).run_in_background === true) {
    context.addIssue('Nothing outlives a command in the sandbox. Leave out run_in_background.');
  }
  return args;
}
