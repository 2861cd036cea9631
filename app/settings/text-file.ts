import { readFile } from 'node:fs/promises';
import { codeOf, InputError, messageOf } from '../../protocol/errors.js';

/** A folder named `.env` is usually a Python virtual environment. */
const NOT_THERE: unknown[] = ['ENOENT', 'ENOTDIR', 'EISDIR'];

/** The file's text, with every line end as `\n`. Undefined if there is no such file. */
export async function readOptionalText(path: string): Promise<string | undefined> {
  try {
    const bytes = await readFile(path);
    const { decodeBuffer } = await import('encoding-sniffer');
    return decodeBuffer(bytes, { defaultEncoding: 'utf-8' }).replace(/\r\n?/g, '\n');
  } catch (cause) {
    if (NOT_THERE.includes(codeOf(cause))) return undefined;
    throw new InputError(`Cannot read ${path}: ${messageOf(cause)}`, { cause });
  }
}
