// `run_shell`, for any shell: a run's is in the sandbox (`code/`), and the assistant's is on the
// user's machine (`shell/`).
import { z } from 'zod';
import type { Risk } from '../../protocol/approvals.js';
import type { JobContext } from '../../protocol/job-context.js';
import { optionalCount, optionalText, shellText } from './schemas.js';
import { defineTool, ToolError, type Tool, type ToolContext } from './tool.js';

export interface ShellCommand {
  command: string;
  workingDir?: string;
  isBackground: boolean;
}

export interface Shell {
  description: string;
  /** In seconds. The hint is what the model is told of the argument. */
  timeout: { usual: number; most: number; hint: string };
  /** What the user must approve first. Absent, commands run unasked. */
  riskOf?(command: ShellCommand, job: JobContext): Risk;
  run(command: ShellCommand, seconds: number, context: ToolContext): Promise<string>;
  /** Absent, the tool takes no argument about background jobs. */
  jobsFor?(context: ToolContext): {
    show(id: string): Promise<string>;
    stop(id: string, signal: AbortSignal): Promise<string>;
  };
}

interface Input {
  command?: string;
  timeout?: number;
  working_dir?: string;
  run_in_background?: boolean;
  job?: string;
  stop?: boolean;
}

export function runShellTool(shell: Shell): Tool {
  return defineTool({
    name: 'run_shell',
    description: shell.description,
    effect: 'write',
    // A background job is watched by making the same call again.
    mayRepeat: shell.jobsFor !== undefined,
    input: inputOf(shell),

    needs(input, jobContext) {
      const { command, job } = input;
      if (job && !command) return {};
      if (job || !command?.trim()) {
        throw new ToolError('Give either command or job. To run a command, leave job out.');
      }
      return { risk: shell.riskOf?.(commandOf(input), jobContext) };
    },

    run(input, context): Promise<string> {
      const { job, stop, timeout, run_in_background } = input;
      if (job && shell.jobsFor) {
        const jobs = shell.jobsFor(context);
        return stop ? jobs.stop(job, context.signal) : jobs.show(job);
      }
      const { usual, most } = shell.timeout;
      const seconds = Math.min(timeout || (run_in_background ? most : usual), most);
      return shell.run(commandOf(input), seconds, context);
    },
  });
}

function commandOf({ command = '', working_dir, run_in_background = false }: Input): ShellCommand {
  return { command, workingDir: working_dir, isBackground: run_in_background };
}

function inputOf(shell: Shell): z.ZodType<Input> {
  const input = z.object({
    command: shellText,
    timeout: optionalCount.describe(shell.timeout.hint),
    working_dir: optionalText,
  });
  if (!shell.jobsFor) return z.preprocess(refuseBackground, input);
  return input.extend({
    command: shellText.optional(),
    run_in_background: z.boolean().optional(),
    job: optionalText.describe('In place of command: show this background job, or "all"'),
    stop: z.boolean().optional().describe('Stop that job'),
  });
}

/** Models know the argument from other shells, so it must not be dropped in silence. */
function refuseBackground(args: unknown, context: z.RefinementCtx): unknown {
  if ((args as { run_in_background?: unknown }).run_in_background === true) {
    context.addIssue('Nothing outlives a command in the sandbox. Leave out run_in_background.');
  }
  return args;
}
