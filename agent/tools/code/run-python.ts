import { realpath } from 'node:fs/promises';
import { z } from 'zod';
import { defineTool, type Tool } from '../tool.js';
import { execute } from './execute.js';
import { DEFAULT_LIMITS, type Limits, MEBIBYTE } from './limits.js';
import { resultOf } from './result.js';
import { runShell } from './run-shell.js';
import type { Sandbox } from './sandbox.js';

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

    async run({ code }, { workspace, signal }): Promise<string> {
      const job = {
        code,
        limits,
        workspace: await realpath(workspace.root),
        workspaceLimit: workspace.limit,
      };
      return resultOf(await execute(sandbox, job, signal), limits);
    },
  });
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
