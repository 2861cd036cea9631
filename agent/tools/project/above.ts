import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The folders above this one, nearest first, up to the top of its repository. None if it is in none. */
export function foldersAbove(start: string): string[] {
  const folders: string[] = [];
  for (let folder = start; !existsSync(join(folder, '.git')); folders.push(folder)) {
    if (folder === dirname(folder)) return [];
    folder = dirname(folder);
  }
  return folders;
}
