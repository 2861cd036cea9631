import { realpath } from 'node:fs/promises';
import { z } from 'zod';
import { shellText } from '../schemas.js';
import { defineTool, type Tool } from '../tool.js';
import { execute } from './execute.js';
import type { Limits } from './limits.js';
import { resultOf } from './result.js';
import type { Sandbox } from './sandbox.js';
import { pythonScript } from './scripts.js';

export function runShell(sandbox: Sandbox, limits: Limits): Tool<{ command: string }> {
  const network = sandbox.kind === 'unconfined' ? 'Install nothing.' : 'There is no network.';
  return defineTool({
    name: 'run_shell',
    description: `Run a shell command in the workspace, for at most ${limits.seconds} s. ${network}`,
    effect: 'write',
    input: z.object({ command: shellText }),

    async run({ command }, { workspace, signal }): Promise<string> {
      // Python reads a JSON string as the same text.
      const code = `${pythonScript('shell')}\nrun(${JSON.stringify(command)})\n`;
      const job = { code, limits, workspace: await realpath(workspace.root) };
      return resultOf(await execute(sandbox, job, signal), limits, '[It printed nothing.]');
    },
  });
}
