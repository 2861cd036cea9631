import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { oneLine } from '../../text/one-line.js';
import type { AssistantContext, Machine } from '../assistant-context.js';
import { findProgram } from '../find-program.js';
import { picturePath, savePicture } from '../media/picture-file.js';
import { follow } from '../permissions/paths.js';
import { runProgram, withScratch } from '../program.js';
import { optionalText } from '../schemas.js';
import { defineTool, ToolError, type Tool } from '../tool.js';

export function hasDisplay({ environment }: Machine): boolean {
  return process.platform === 'darwin' || !!(environment.DISPLAY || environment.WAYLAND_DISPLAY);
}

export function requireDisplay(machine: Machine): void {
  if (hasDisplay(machine)) return;
  throw new ToolError(
    'There is no display: neither DISPLAY nor WAYLAND_DISPLAY is set. The browser tool needs none.',
  );
}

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

const TIME_LIMIT_MS = 20_000;

/** A program and its options. The file to write comes after them. */
type Camera = [program: string, ...options: string[]];

const ON_MACOS: Camera[] = [['screencapture', '-x']];
const OF_DESKTOPS: Camera[] = [
  ['gnome-screenshot', '-f'],
  ['spectacle', '-b', '-n', '-f', '-o'],
];
// Under Wayland, X's programs would give a black picture.
const ON_WAYLAND: Camera[] = [['grim'], ...OF_DESKTOPS];
const ON_X: Camera[] = [['maim'], ['scrot'], ['import', '-window', 'root'], ...OF_DESKTOPS];

export function screenshot(machine: Machine): Tool {
  return defineTool({
    name: 'screenshot',
    description: "Save a picture of the user's desktop.",
    effect: 'write',
    mayRepeat: true,
    input: z.object({ path: optionalText.describe('A .png file') }),

    needs({ path }, { folder }) {
      camerasOf(machine);
      const file = picturePath(path, folder);
      const reason = 'It records all that is on your screen.';
      const [detail, wider] = [`It is saved to ${file}.`, 'every screenshot of your desktop'];
      const risk = { action: 'take a screenshot', reason, detail, wider };
      return { writes: [file], risk };
    },

    async run({ path }, context: AssistantContext): Promise<string> {
      return savePicture(await capture(machine, context.signal), path, context);
    },
  });
}

function camerasOf(machine: Machine): Camera[] {
  requireDisplay(machine);
  const { PATH = '', WAYLAND_DISPLAY } = machine.environment;
  const onLinux = WAYLAND_DISPLAY ? ON_WAYLAND : ON_X;
  const known = process.platform === 'darwin' ? ON_MACOS : onLinux;
  const installed = known.flatMap(([name, ...options]): Camera[] => {
    const program = findProgram(name, PATH);
    return program ? [[program, ...options]] : [];
  });
  if (installed.length > 0) return installed;
  const names = known.map(([name]) => name).join(', ');
  throw new ToolError(`A screenshot needs one of these programs on the PATH: ${names}.`);
}

async function capture(machine: Machine, signal: AbortSignal): Promise<Buffer> {
  const { environment } = machine;
  const failures: string[] = [];
  for (const camera of camerasOf(machine)) {
    const png = await withScratch(async (folder) => {
      const file = join(folder, 'screen.png');
      const options = { folder, environment, signal, timeLimitMs: TIME_LIMIT_MS };
      const { status, stderr } = await runProgram([...camera, file], options);
      failures.push(`${camera[0]}: ${oneLine(stderr.toString()) || 'it wrote no picture'}`);
      return status === 0 ? readFile(file).catch(() => undefined) : undefined;
    });
    if (png?.length) return png;
  }
  throw new ToolError(['The screen could not be captured.', ...failures].join('\n'));
}
