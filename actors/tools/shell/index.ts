import { z } from 'zod';
import { follow } from '../../skills/paths.js';
import { defineAssistantTool, type AssistantTool, type Machine } from '../../skills/tool.js';
import { optionalCount, optionalText } from '../schemas.js';
import { requireFolder, runCommand } from './command.js';

const DEFAULT_SECONDS = 120;
const MAX_SECONDS = 3600;

export function shellTools({ environment }: Machine): AssistantTool[] {
  const runShell = defineAssistantTool({
    name: 'run_shell',
    description: 'Run a Bash command, once the user approves it. It gets no input.',
    effect: 'write',
    input: z.object({
      command: z.string(),
      timeout: optionalCount.describe(`Seconds, by default ${DEFAULT_SECONDS}`),
      working_dir: optionalText,
    }),

    needs({ command, working_dir = '.' }, site) {
      const folder = requireFolder(follow(site.folder, working_dir));
      return { risk: { action: command, reason: 'It runs a command as you.', folder } };
    },

    run({ command, timeout, working_dir = '.' }, { site, signal }): Promise<string> {
      const folder = requireFolder(follow(site.folder, working_dir));
      const timeLimitMs = Math.min(timeout || DEFAULT_SECONDS, MAX_SECONDS) * 1000;
      return runCommand(command, { folder, environment, signal, timeLimitMs });
    },
  });
  return [runShell];
}
