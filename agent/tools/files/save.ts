import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ResolvedPath } from '../permissions/paths.js';
import { replaceFile, requireRegularFile } from './disk.js';
import { ToolError } from '../tool.js';

export async function save(
  { workspace, path }: ResolvedPath,
  content: string | Uint8Array,
): Promise<void> {
  const file = workspace.locate(path);
  if (file.inside.length > 0) throw new ToolError(`${file.names.join('/')} is not a folder.`);
  if (file.stats) requireRegularFile(file.names, file.stats);
  await replaceFile(workspace, file, content);
}

/** For a file that nobody named, which must not take the place of another. */
export function unusedName(folder: string, stem: string, extension: string): string {
  for (let number = 1; ; number++) {
    const name = `${stem}${number === 1 ? '' : `-${number}`}.${extension}`;
    if (!existsSync(join(folder, name))) return name;
  }
}
