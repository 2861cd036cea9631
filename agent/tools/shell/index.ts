import { z } from 'zod';
import type { AssistantContext, Machine } from '../assistant-context.js';
import { defineTool, ToolError, type Tool } from '../tool.js';
import { optionalCount, optionalText, shellText } from '../schemas.js';
import { approvedCommand, folderFor, timeLimitOf } from './approval.js';
import { runToEnd, shellCommand } from './command.js';
import { Jobs } from './jobs.js';

const DEFAULT_SECONDS = 120;

export function shellTools({ environment, home }: Machine): Tool[] {
  const runShell = defineTool({
    name: 'run_shell',
    description: 'Run a Bash command, once the user approves it. It gets no input.',
    effect: 'write',
    // A background job is watched by making the same call again.
    mayRepeat: true,
    input: z.object({
      command: shellText.optional(),
      timeout: optionalCount.describe(`Seconds, by default ${DEFAULT_SECONDS}`),
      working_dir: optionalText,
      run_in_background: z.boolean().optional(),
      job: optionalText.describe('In place of command: show this background job, or "all"'),
      stop: z.boolean().optional().describe('Stop that job'),
    }),

    needs({ command, job, working_dir, run_in_background }, jobContext) {
      if (job && !command) return {};
      if (job || !command?.trim()) {
        throw new ToolError('Give either command or job. To run a command, leave job out.');
      }
      const reason = run_in_background
        ? 'It runs a command as you, which goes on after Lilith ends.'
        : 'It runs a command as you.';
      const detail = run_in_background ? 'In the background.' : undefined;
      return {
        risk: { action: command, reason, detail, folder: folderFor(jobContext, working_dir) },
      };
    },

    run({ timeout, run_in_background, job, stop }, context: AssistantContext): Promise<string> {
      const { job: jobContext, signal } = context;
      const jobs = Jobs.at(home, jobContext);
      if (job) return stop ? jobs.stop(job, signal) : jobs.show(job);

      const { command, folder } = approvedCommand(context);
      const timeLimitMs = timeLimitOf(timeout || (run_in_background ? Infinity : DEFAULT_SECONDS));
      if (run_in_background) return jobs.start({ command, folder, environment, timeLimitMs });
      return runToEnd(shellCommand(command), { folder, environment, signal, timeLimitMs });
    },
  });
  return [runShell];
}
