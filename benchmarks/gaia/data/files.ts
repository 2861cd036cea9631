import { readFile, stat } from 'node:fs/promises';
import { isAbsolute, relative, sep } from 'node:path';
import { codeOf, InputError, messageOf } from '../../../protocol/errors.js';

const MAX_FILE_MEGABYTES = 256;
const LFS_POINTER_START = 'version https://git-lfs.github.com/spec/';

export const LFS_PROBLEM =
  'is a Git LFS pointer, not the file itself. Run `git lfs pull` or `lilith gaia download`.';

export function isLfsPointer(bytes: Buffer): boolean {
  return bytes.toString('latin1', 0, LFS_POINTER_START.length) === LFS_POINTER_START;
}

/** The whole of a metadata or answers file. */
export async function readInputFile(path: string): Promise<Buffer> {
  const refuse = (error: unknown): never => {
    throw new InputError(`${path} ${whyUnreadable(error)}`, { cause: error });
  };

  const { size } = await stat(path).catch(refuse);
  if (size > MAX_FILE_MEGABYTES * 2 ** 20) {
    throw new InputError(`${path} is over the limit of ${MAX_FILE_MEGABYTES} MB.`);
  }
  const bytes = await readFile(path).catch(refuse);
  if (isLfsPointer(bytes)) throw new InputError(`${path}:1: this ${LFS_PROBLEM}`);
  return bytes;
}

/** Completes a sentence that starts with the file's name. */
export function whyUnreadable(error: unknown): string {
  const code = codeOf(error);
  if (code === 'ENOENT' || code === 'ENOTDIR') return 'does not exist.';
  if (code === 'EISDIR') return 'is a folder, not a file.';
  if (code === 'EACCES') return 'cannot be read: permission denied.';
  return `cannot be read: ${typeof code === 'string' ? code : messageOf(error)}.`;
}

/** Whether `path` lies beneath `folder`, going by their names alone. */
export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route !== '' && route.split(sep)[0] !== '..' && !isAbsolute(route);
}
