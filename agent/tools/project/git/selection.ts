import { join, posix } from 'node:path';
import type { JobContext } from '../../../../protocol/job-context.js';
import { isWithin } from '../../permissions/paths.js';
import { privacyOf } from '../../permissions/sensitive.js';
import { isInScope } from '../../permissions/write-scope.js';
import { someOf } from '../../../text/clip.js';
import { ToolError } from '../../tool.js';
import { pathInFolder } from './paths.js';
import { NOT_IN_SUBMODULES, type Repository } from './repository.js';

export interface Change {
  /** From the folder. It begins with `../` if it lies elsewhere in the repository. */
  path: string;
  /** Git's two letters, for the index and for the file. */
  state: string;
}

/** What a commit would hold. */
export interface Selection {
  changes: Change[];
  /** Whether they go in as they were staged, and not as they are on the disk. */
  isAsStaged: boolean;
  leftOut: string[];
}

/** The files that are named. Failing those, what is staged. Failing that, all that has changed. */
export async function select(
  repository: Repository,
  files: string[],
  { job, home }: { job: JobContext; home: string },
): Promise<Selection> {
  const { folder, writeScope } = job;
  const isAllowed = (path: string): boolean =>
    !path.startsWith('../') && (!writeScope || isInScope(path, writeScope));
  const all = await changesIn(repository);

  const staged = all.filter(({ state }) => !/^[ ?]/.test(state));
  if (files.length === 0 && staged.length > 0) {
    const strays = staged.map(({ path }) => path).filter((path) => !isAllowed(path));
    if (strays.length === 0) return { changes: staged, isAsStaged: true, leftOut: [] };
    throw new ToolError(
      `Changes outside the folder or its write scope are staged: ${someOf(strays)}. Name the files to commit.`,
    );
  }

  const named = files.map((file) => pathInFolder(folder, file));
  const isUnder = (name: string, { path }: Change): boolean =>
    isWithin(join(folder, name), join(folder, path));
  for (const name of named) {
    if (!all.some((change) => isUnder(name, change))) {
      throw new ToolError(`${name} has no changes to commit. It may be missing, or ignored.`);
    }
    if (all.some(({ path }) => path === name) && !isAllowed(name)) {
      throw new ToolError(`${name} is outside the write scope, so it cannot be committed.`);
    }
  }

  const whyPrivate = privacyOf(folder, home);
  const isTaken = ({ path }: Change): boolean =>
    isAllowed(path) && (named.includes(path) || !whyPrivate(join(folder, path)));
  const places = named.length > 0 ? named : ['.'];
  const wanted = all.filter((change) => places.some((name) => isUnder(name, change)));
  const changes = wanted.filter(isTaken);
  const leftOut = wanted.filter((change) => !isTaken(change)).map(({ path }) => path);
  if (changes.length > 0) return { changes, isAsStaged: false, leftOut };
  throw new ToolError(`There is nothing to commit. ${explainLeftOut(leftOut)}`.trim());
}

export function explainLeftOut(paths: string[]): string {
  if (paths.length === 0) return '';
  return `Left out, as outside the write scope or likely to hold keys: ${someOf(paths)}.`;
}

async function changesIn(repository: Repository): Promise<Change[]> {
  const entries = await repository.list([
    ...['status', '--porcelain', '-z', '--no-renames'],
    ...['--untracked-files=all', NOT_IN_SUBMODULES],
  ]);
  return entries.map((entry) => ({
    state: entry.slice(0, 2),
    path: posix.relative(`/${repository.prefix}`, `/${entry.slice(3)}`),
  }));
}
