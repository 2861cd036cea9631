import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { follow } from '../permissions/paths.js';
import type { AssistantContext, Machine } from '../assistant-context.js';
import { defineTool, ToolError, type Tool } from '../tool.js';
import { findProgram } from '../find-program.js';
import { optionalText } from '../schemas.js';
import { requireDisplay } from './desktop.js';

/** A program that still runs after this long is taken to have opened. */
const WATCH_MS = 1500;
const ADDRESS = /^(https?:\/\/|mailto:)/i;
/** Neither a path nor an option. */
const APPLICATION_NAME = /^[^-/][^/]*$/;

const Request = z.object({
  application: optionalText.describe('Its name'),
  target: optionalText.describe('A file, folder or URL to open'),
});
type Request = z.infer<typeof Request>;

type Command = [program: string, ...args: string[]];

export function openApplication(machine: Machine): Tool {
  return defineTool({
    name: 'open_application',
    description: "Open an application, or a file or URL, on the user's desktop.",
    effect: 'write',
    input: Request,

    // The command names the file, so reading it is no second question.
    needs(request, { folder }) {
      const action = actionOf(commandOf(request, folder, machine));
      return { risk: { action, reason: 'It starts a program on your desktop.' } };
    },

    async run(request, { job, approved }: AssistantContext): Promise<string> {
      const command = commandOf(request, job.folder, machine);
      if (actionOf(command) !== approved?.action) {
        throw new ToolError('Another program or file would now be opened than was approved.');
      }
      await start(command, job.folder, machine);
      return `Opened ${[request.target, request.application].filter(Boolean).join(' with ')}.`;
    },
  });
}

function actionOf(command: Command): string {
  return command.map((word) => (/[\s"]/.test(word) ? JSON.stringify(word) : word)).join(' ');
}

/** A web address or an absolute path, so no program takes it for an option. */
function placeOf(target: string, folder: string): string {
  if (ADDRESS.test(target)) return target;
  const { absolute } = follow(folder, target);
  if (existsSync(absolute)) return absolute;
  throw new ToolError(`${absolute} does not exist. A URL starts with http://, https:// or mailto:`);
}

function commandOf({ application, target }: Request, folder: string, machine: Machine): Command {
  if (!application && !target) throw new ToolError('Give application, target or both.');
  if (application && !APPLICATION_NAME.test(application)) {
    throw new ToolError('Give the application by its name alone, with no path or option.');
  }
  const targets = target ? [placeOf(target, folder)] : [];
  requireDisplay(machine);
  if (process.platform === 'darwin') {
    return ['/usr/bin/open', ...(application ? ['-a', application] : []), ...targets];
  }

  const find = (name: string): string | undefined =>
    findProgram(name, machine.environment.PATH ?? '');
  const name = application || 'xdg-open';
  const program = find(name) ?? find(name.toLowerCase().replaceAll(' ', '-'));
  if (program) return [program, ...targets];
  // It knows the desktop's own names, such as org.gnome.Calculator.
  const launcher = application && find('gtk-launch');
  if (launcher) return [launcher, name, ...targets];
  throw new ToolError(`There is no program named ${name} on the PATH.`);
}

/** Unlike every other program that a tool runs, this one must outlive Lilith. */
async function start([program, ...args]: Command, cwd: string, machine: Machine): Promise<void> {
  const options = { cwd, env: machine.environment, stdio: 'ignore', detached: true } as const;
  const child = spawn(program, args, options);
  child.unref();
  const watch = new AbortController();
  const ending = once(child, 'exit') as Promise<[number | null, string | null]>;
  const stillRuns = delay(WATCH_MS, [0, null] as const, { signal: watch.signal });
  const [status, killer] = await Promise.race([ending, stillRuns]).finally(() => watch.abort());
  if (status !== 0) throw new ToolError(`${program} failed at once (${status ?? killer}).`);
}
