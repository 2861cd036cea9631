import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { findProgram } from '../find-program.js';
import { programAt } from '../media/find.js';
import type { Program } from '../media/settings.js';
import { ToolError } from '../tool.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome'];
const MAC_APPLICATIONS = ['Chromium', 'Google Chrome'];

export const HOW_TO_GET_CHROMIUM =
  'Install Chromium or Google Chrome (`apt install chromium`), or set LILITH_CHROMIUM to its path.';

/** Throws if LILITH_CHROMIUM names something else than a program. */
export function findChromium(variables: Record<string, string | undefined>): Program | undefined {
  const { LILITH_CHROMIUM: chosen, PATH = '', HOME = homedir() } = variables;
  const locate = (name: string): string | undefined =>
    name.includes('/') ? findProgram(basename(name), dirname(name)) : findProgram(name, PATH);
  const bundles = ['/Applications', join(HOME, 'Applications')].flatMap((folder) =>
    MAC_APPLICATIONS.map((name) => join(folder, `${name}.app`)),
  );
  // No shell has expanded a tilde that comes from a .env file.
  const names = chosen ? [chosen.replace(/^~(?=\/)/, () => HOME)] : [...NAMES, ...bundles];
  const path = names.map(programOfBundle).map(locate).find(Boolean);
  if (chosen && !path) {
    throw new ToolError(`LILITH_CHROMIUM is ${chosen}, which is not the full path of a program.`);
  }
  return path === undefined ? undefined : programAt(path, variables);
}

export function requireChromium(variables: Record<string, string | undefined>): Program {
  const program = findChromium(variables);
  if (!program) throw new ToolError(`Chromium is not installed. ${HOW_TO_GET_CHROMIUM}`);
  return program;
}

function programOfBundle(name: string): string {
  if (!/\.app\/?$/.test(name)) return name;
  return join(name, 'Contents/MacOS', basename(name, '.app'));
}
