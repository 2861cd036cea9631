import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { decode } from '../../../agent/tools/decode.js';
import { InputError, messageOf } from '../../../protocol/errors.js';

export function check<T>(schema: z.ZodType<T>, value: unknown, place: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const path = place + z.core.toDotPath(issue?.path ?? []);
  throw new InputError(`${path.trim() || 'the top level'}: ${issue?.message}`);
}

/** Gives the file's text to `parse`, whose errors then say that it is not JSON, or not of this kind. */
export async function readData<Data>(
  path: string,
  kind: string,
  parse: (text: string) => Data,
): Promise<Data> {
  const bytes = await readFile(path).catch((error: unknown) => {
    throw new InputError(`Cannot read ${path}: ${messageOf(error)}`);
  });
  const text = await decode(bytes, { isMarkup: false });
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof InputError || error instanceof SyntaxError)) throw error;
    throw new InputError(
      `${path} is not ${error instanceof SyntaxError ? 'JSON' : kind}: ${error.message}`,
    );
  }
}
