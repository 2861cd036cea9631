import { lstat, readdir } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import { fingerprint } from '../../protocol/codec.js';
import { InputError } from '../../protocol/errors.js';
import type { FileMark } from '../../protocol/organiser/records.js';
import { someOf } from '../../agent/text/clip.js';

const MAX_ENTRIES = 20_000;
const MAX_NAMED_FILES = 20;
const PASSED_OVER = new Set(['.git', 'node_modules', '__pycache__', '.venv', '.DS_Store']);

interface SeenFile {
  path: string;
  size: number;
  modified: number;
  /** Unlike `modified`, it is also renewed when the file is moved here. */
  changed: number;
}

export interface Survey {
  mark: FileMark;
  /** What has changed since an earlier mark. */
  describeSince(earlier: FileMark): string;
}

/** Looks at a file, or at all the files under a folder. It enters no link, and not `home`. */
export async function survey(root: string, home: string): Promise<Survey> {
  const files: SeenFile[] = [];
  let entries = 0;

  async function visit(path: string): Promise<void> {
    const status = await lstat(path).catch(() => undefined);
    if (!status || path === home) return;
    if (!status.isDirectory()) {
      files.push({ path, size: status.size, modified: status.mtimeMs, changed: status.ctimeMs });
      return;
    }
    const names = (await readdir(path).catch(() => [])).filter((name) => !PASSED_OVER.has(name));
    entries += names.length;
    if (entries > MAX_ENTRIES) {
      throw new InputError(`${root} holds over ${MAX_ENTRIES} files, which is too many to watch.`);
    }
    await Promise.all(names.map((name) => visit(join(path, name))));
  }
  await visit(root);

  files.sort((left, right) => (left.path < right.path ? -1 : 1));
  const digest = fingerprint(...files.map((file) => `${file.size} ${file.modified} ${file.path}`));
  const newest = files.reduce((latest, { changed }) => Math.max(latest, changed), 0);
  return { mark: { digest, newest }, describeSince: (earlier) => describe(root, files, earlier) };
}

function describe(root: string, files: SeenFile[], earlier: FileMark): string {
  const names = files
    .filter(({ changed }) => changed > earlier.newest)
    .map(({ path }) => relative(root, path) || basename(path));
  if (names.length === 0) return `A file was removed or moved: ${root}`;
  return `New or changed in ${root}: ${someOf(names, MAX_NAMED_FILES)}`;
}
