import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import type { AssistantContext, Machine } from '../assistant-context.js';
import { defineTool, ToolError, type Tool } from '../tool.js';
import { findProgram } from '../find-program.js';
import { oneLine } from '../../text/one-line.js';
import { runProgram } from '../program.js';
import { optionalText } from '../schemas.js';
import { withScratch } from '../scratch.js';
import { requireDisplay } from './desktop.js';
import { picturePath, savePicture } from './picture.js';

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
