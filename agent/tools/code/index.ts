// A run's code tools. The model's Python and shell commands run in a sandbox (bubblewrap,
// sandbox-exec or Docker), with limits on time, memory and disk.
import { realpathSync } from 'node:fs';
import { z } from 'zod';
import { runShellTool } from '../run-shell.js';
import { defineTool, ToolError, type Tool } from '../tool.js';
import type { Times } from '../shared-time.js';
import type { Workspace } from '../workspace.js';
import { Interpreter, runOnce } from './interpreter.js';
import { pythonScript, type Job } from './launch.js';
import { resultOf, VARIABLES_LOST } from './result.js';
import {
  DEFAULT_LIMITS,
  DEFAULT_MAX_INTERPRETERS,
  MEBIBYTE,
  type Limits,
  type Sandbox,
} from './sandbox.js';
import { Session } from './session.js';
import { slotMemory, Slots } from './slots.js';

export { findSandbox, type SandboxRequest } from './find-sandbox.js';
export type { Sandbox } from './sandbox.js';

const PYTHON_TOOL = 'run_python';
const VARIABLES_KEPT = '[Variables are kept, as they were when the code stopped.]';

/** Threads that are given the same `slots` share one bound on live interpreters. */
export type CodeSettings = Partial<Limits> & { slots?: Times };

export function codeTools(sandbox: Sandbox, settings: CodeSettings = {}): Tool[] {
  const { slots = slotMemory(DEFAULT_MAX_INTERPRETERS), ...given } = settings;
  const limits = { ...DEFAULT_LIMITS, ...given };
  limits.seconds = Math.min(limits.seconds, limits.maxSeconds);
  return [runPython(sandbox, limits, new Slots(slots)), runShell(sandbox, limits)];
}

function runPython(sandbox: Sandbox, limits: Limits, slots: Slots): Tool {
  return defineTool({
    name: PYTHON_TOOL,
    description: descriptionOf(sandbox, limits),
    // Code can change files, and a second run would change them again.
    effect: 'write',
    // The same code may find other variables.
    mayRepeat: true,
    input: z.object({
      code: z.string().describe('Print what you want to see.'),
      timeout: z
        .number()
        .refine((seconds) => seconds >= 0, 'Expected a number of seconds')
        .optional()
        .describe(timeoutHint(limits)),
    }),

    async run({ code, timeout }, { workspace, signal, hold }): Promise<string> {
      const start = (): Interpreter => new Interpreter(sandbox, jobIn(workspace, limits));
      const session = hold(PYTHON_TOOL, (wasLost) => new Session(slots, start, wasLost));
      const seconds = Math.min(timeout || limits.seconds, limits.maxSeconds);
      const outcome = await session.run(code, seconds, signal);
      const before = outcome.wasLost ? VARIABLES_LOST : '';
      const ifKept = outcome.ending.kind === 'limit' ? VARIABLES_KEPT : '';
      const after = outcome.isKept ? ifKept : VARIABLES_LOST;
      return resultOf(outcome, { ...limits, seconds }, { before, after });
    },
  });
}

function runShell(sandbox: Sandbox, limits: Limits): Tool {
  const network = sandbox.kind === 'unconfined' ? 'Install nothing.' : 'There is no network.';
  return runShellTool({
    description: `Run a shell command in the workspace. ${network}`,
    timeout: { usual: limits.seconds, most: limits.maxSeconds, hint: timeoutHint(limits) },

    async run({ command, workingDir }, seconds, { workspace, signal }): Promise<string> {
      const { names, stats } = workspace.locate(workingDir ?? '.');
      if (!stats?.isDirectory()) throw new ToolError(`${workingDir} is not a folder.`);
      // Python reads a JSON list of strings as the same texts.
      const args = JSON.stringify([command, ['.', ...names].join('/')]);
      const code = `${pythonScript('shell')}\nrun(*${args})\n`;
      const job = jobIn(workspace, { ...limits, seconds });
      const outcome = await runOnce(sandbox, { ...job, code }, signal);
      return resultOf(outcome, job.limits, { ifSilent: '[It printed nothing.]' });
    },
  });
}

function jobIn({ root, limit }: Workspace, limits: Limits): Job {
  return { limits, workspace: realpathSync(root), workspaceLimit: limit };
}

function timeoutHint({ seconds, maxSeconds }: Limits): string {
  return `Seconds: ${seconds} by default, at most ${maxSeconds}`;
}

function descriptionOf({ kind, version, libraries }: Sandbox, limits: Limits): string {
  return [
    `Run Python ${version} code and return what it prints.`,
    'Variables, imports and files are kept between calls; threads and processes pause.',
    'Each call starts in the workspace: use relative paths.',
    `Memory: ${limits.memoryBytes / MEBIBYTE} MiB.`,
    kind === 'unconfined'
      ? 'Install nothing.'
      : 'There is no network, so nothing can be installed.',
    libraries.length > 0
      ? `Besides the standard library you can import: ${libraries.join(', ')}.`
      : 'Use only the standard library: numpy, pandas and the like are not installed.',
  ].join(' ');
}
