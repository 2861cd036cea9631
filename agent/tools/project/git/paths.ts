import { basename, dirname, join } from 'node:path';
import { follow } from '../../permissions/paths.js';
import { ToolError } from '../../tool.js';

/** The path as Git knows it from the folder. To Git a link is a file, so the last is not followed. */
export function pathInFolder(folder: string, given: string): string {
  const whole = follow(folder, given);
  const parent = follow(folder, dirname(given));
  const path = join(parent.path, basename(given));
  if (parent.path !== parent.absolute && path.split('/')[0] !== '..') return path;
  if (whole.path !== whole.absolute) return whole.path;
  throw new ToolError(`${given} is outside the folder.`);
}
