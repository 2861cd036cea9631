// Which parts of a home a backup holds.
import { realpath } from 'node:fs/promises';
import { basename, dirname, join, sep } from 'node:path';
import { InputError } from '../../../protocol/errors.js';
import { FILES_FOLDER } from '../../../runtime/store/environment.js';
import { CACHE } from '../../../runtime/store/files.js';
import type { Home } from '../../settings/environment.js';

export const STORE = 'store';
/** Where a restore gathers the backup's files, and how the folder for what it replaces starts. */
export const RESTORING = '.restoring';
export const REPLACED = 'replaced-';

/** What is fetched again from a cluster, or describes a process of this machine. */
const LEFT_OUT = ['cluster', 'scratch', 'servers', 'jobs', 'lost+found', RESTORING];

const HALF_WRITTEN = /\/[\da-f]{64}\.[\da-f-]+$/;

/** Whether a path in the home is copied as it is. The store's database is not. */
export function isCopied(path: string): boolean {
  const [top = '', part, , name] = path.split(sep);
  if (top !== STORE) return !LEFT_OUT.includes(top) && !top.startsWith(REPLACED);
  return (part ?? FILES_FOLDER) === FILES_FOLDER && name !== CACHE && !HALF_WRITTEN.test(path);
}

export async function checkApart(home: Home, backup: string): Promise<void> {
  const [one, other] = [join(await real(home.root), sep), join(await real(backup), sep)];
  if (!one.startsWith(other) && !other.startsWith(one)) return;
  throw new InputError(
    `A backup needs a folder of its own, apart from the home ${home.root}. ${backup} is not.`,
  );
}

/** The path need not exist. */
function real(path: string): Promise<string> {
  return realpath(path).catch(async () => join(await real(dirname(path)), basename(path)));
}
