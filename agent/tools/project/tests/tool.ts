import { z } from 'zod';
import type { AssistantContext, Machine } from '../../assistant-context.js';
import { defineTool, ProgramError, type Tool } from '../../tool.js';
import { optionalCount, optionalText } from '../../schemas.js';
import { approvedCommand, folderFor, MAX_SECONDS } from '../../shell/approval.js';
import { quoted, runToEnd, shellCommand } from '../../shell/command.js';
import { wordOf } from '../arguments.js';
import { FRAMEWORK_NAMES, testCommand, testScriptIn } from './frameworks.js';

const DEFAULT_SECONDS = 600;

export function runTests({ environment }: Machine): Tool {
  return defineTool({
    name: 'run_tests',
    description: "Run the project's tests, once the user approves. It detects the framework.",
    effect: 'write',
    input: z.object({
      target: optionalText
        .refine((target = '') => !/^[-@]/.test(target), 'A target cannot be an option')
        .describe("A path or a test's name"),
      framework: wordOf(['auto', ...FRAMEWORK_NAMES]).optional(),
      verbose: z.boolean().optional(),
      working_dir: optionalText,
      timeout: optionalCount.describe('Seconds'),
    }),

    needs({ target, framework, verbose, working_dir }, job) {
      const folder = folderFor(job, working_dir);
      const request = {
        folder,
        target: target || undefined,
        verbose,
        searchPath: environment.PATH ?? '',
      };
      const command = testCommand(request, framework === 'auto' ? undefined : framework);
      const script = command[0] === 'npm' ? testScriptIn(folder) : undefined;
      const detail = script && `The script is: ${script}`;
      const reason = "It runs the project's code as you.";
      return { risk: { action: quoted(command), reason, detail, folder } };
    },

    async run({ timeout }, context: AssistantContext): Promise<string> {
      const { command, folder } = approvedCommand(context);
      const options = {
        folder,
        // Without CI, some runners wait for files to change.
        environment: { CI: 'true', ...environment },
        signal: context.signal,
        timeLimitMs: Math.min(timeout || DEFAULT_SECONDS, MAX_SECONDS) * 1000,
      };
      try {
        return `$ ${command}\n${await runToEnd(shellCommand(command), options)}`;
      } catch (error) {
        if (error instanceof ProgramError) throw new ProgramError(`$ ${command}\n${error.message}`);
        throw error;
      }
    },
  });
}
