import { realpath, stat } from 'node:fs/promises';
import { InputError } from '../../../protocol/errors.js';
import { readOptionalText } from '../../settings/text-file.js';
import { parseYaml, type YamlValue } from '../../settings/yaml-file.js';

const MAX_BYTES = 1_000_000;

/** Undefined if there is none. A link to a device or a pipe, which may never end, is no file. */
export async function readSmallFile(path: string): Promise<string | undefined> {
  const found = await stat(path).catch(() => undefined);
  if (found && !found.isFile()) return undefined;
  if (found && found.size > MAX_BYTES) throw new InputError(`${path} is over ${MAX_BYTES} bytes.`);
  return readOptionalText(path);
}

export async function readAgentFile(
  path: string,
): Promise<{ yaml: YamlValue; realPath: string } | undefined> {
  const text = await readSmallFile(path);
  if (text === undefined) return undefined;
  return { yaml: await parseYaml(text, path), realPath: await realpath(path) };
}
