// Opens a user's input file, and collects what is wrong with it.
import { readFile, stat } from 'node:fs/promises';
import { isAbsolute, relative, sep } from 'node:path';
import { escapeInJson } from '../../../agent/text/plain.js';
import { codeOf, InputError, messageOf } from '../../../protocol/errors.js';

const MAX_FILE_MEGABYTES = 256;
const LFS_POINTER_START = 'version https://git-lfs.github.com/spec/';

export const LFS_PROBLEM =
  'is a Git LFS pointer, not the file itself. Run `git lfs pull` or `lilith gaia download`.';
const MAX_PROBLEMS_SHOWN = 20;
/** With this many, it is the wrong file, and reading on would only take time. */
const MAX_PROBLEMS = 1000;
const MAX_QUOTED_CHARS = 120;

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

/** Gathers what is wrong with a file, so that the user can fix it in one go. */
export class Problems {
  private readonly shown: string[] = [];
  private count = 0;

  add(where: string, problem: string): void {
    this.count++;
    if (this.count <= MAX_PROBLEMS_SHOWN) this.shown.push(`${where}: ${problem}`);
    if (this.count === MAX_PROBLEMS) this.throwIfAny();
  }

  /** Runs `read`. If it throws an InputError, notes that and returns undefined. */
  attempt<Value>(where: string, read: () => Value): Value | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.add(where, error.message);
      return undefined;
    }
  }

  throwIfAny(): void {
    if (this.count === 0) return;
    const hidden = this.count - this.shown.length;
    const amount = this.count === MAX_PROBLEMS ? `at least ${hidden}` : hidden;
    const lines = hidden > 0 ? [...this.shown, `... and ${amount} more.`] : this.shown;
    throw new InputError(lines.join('\n'));
  }
}

/** Outside text as it may appear in a message: short, and with no control of the terminal. */
export function quote(text: string, maxChars = MAX_QUOTED_CHARS): string {
  const short = text.length > maxChars ? `${text.slice(0, maxChars)}...` : text;
  return JSON.stringify(short).replace(/[\p{Cc}\p{Cf}]/gu, escapeInJson);
}
