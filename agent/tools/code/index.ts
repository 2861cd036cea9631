// A run's code tools. The model's Python and shell commands run in a sandbox (bubblewrap,
// sandbox-exec or Docker), with limits on time, memory and disk.
import { realpath } from 'node:fs/promises';
import { z } from 'zod';
import { runShellTool } from '../run-shell.js';
import { defineTool, ToolError, type Tool, type ToolContext } from '../tool.js';
import { execute } from './execute.js';
import { pythonScript } from './launch.js';
import { resultOf } from './result.js';
import { DEFAULT_LIMITS, MEBIBYTE, type Limits, type Sandbox } from './sandbox.js';

export { findSandbox, type SandboxRequest } from './find-sandbox.js';
export type { Sandbox } from './sandbox.js';

export function codeTools(sandbox: Sandbox, limits: Partial<Limits> = {}): Tool[] {
  const all = { ...DEFAULT_LIMITS, ...limits };
  return [runPython(sandbox, all), runShell(sandbox, all)];
}

function runPython(sandbox: Sandbox, limits: Limits): Tool {
  return defineTool({
    name: 'run_python',
    description: descriptionOf(sandbox, limits),
    // Code can change files, and a second run would change them again.
    effect: 'write',
    input: z.object({ code: z.string().describe('A whole program. Print what you want to see.') }),
    run: ({ code }, context) => runCode(sandbox, { code, limits }, context),
  });
}

function runShell(sandbox: Sandbox, limits: Limits): Tool {
  const network = sandbox.kind === 'unconfined' ? 'Install nothing.' : 'There is no network.';
  return runShellTool({
    description: `Run a shell command in the workspace, for at most ${limits.seconds} s. ${network}`,
    timeout: { usual: limits.seconds, most: limits.seconds, hint: 'Seconds' },

    run({ command, workingDir }, seconds, context): Promise<string> {
      const { names, stats } = context.workspace.locate(workingDir ?? '.');
      if (!stats?.isDirectory()) throw new ToolError(`${workingDir} is not a folder.`);
      // Python reads a JSON list of strings as the same texts.
      const args = JSON.stringify([command, ['.', ...names].join('/')]);
      const code = `${pythonScript('shell')}\nrun(*${args})\n`;
      const program = { code, limits: { ...limits, seconds }, ifSilent: '[It printed nothing.]' };
      return runCode(sandbox, program, context);
    },
  });
}

async function runCode(
  sandbox: Sandbox,
  { code, limits, ifSilent }: { code: string; limits: Limits; ifSilent?: string },
  { workspace, signal }: ToolContext,
): Promise<string> {
  const root = await realpath(workspace.root);
  const job = { code, limits, workspace: root, workspaceLimit: workspace.limit };
  return resultOf(await execute(sandbox, job, signal), limits, ifSilent);
}

function descriptionOf({ kind, version, libraries }: Sandbox, limits: Limits): string {
  return [
    `Run a Python ${version} program and return what it prints.`,
    'It runs in the workspace: use relative paths. Files there are kept and can be imported,',
    'but variables are not kept between calls.',
    `Limits: ${limits.seconds} s and ${limits.memoryBytes / MEBIBYTE} MiB.`,
    kind === 'unconfined'
      ? 'Install nothing.'
      : 'There is no network, so nothing can be installed.',
    libraries.length > 0
      ? `Besides the standard library you can import: ${libraries.join(', ')}.`
      : 'Use only the standard library: numpy, pandas and the like are not installed.',
  ].join(' ');
}
