import picomatch from 'picomatch';
import { ToolError } from '../../tool.js';
import { Workspace } from '../../workspace.js';
import { listFolder, missing, type Entry } from '../disk.js';

const MAX_ENTRIES = 200_000;
const MAX_FILES = 500;

/** Chooses the entries of a folder that are looked at. It meets a folder after those above it. */
export type Sieve = (folder: string[], entries: Entry[]) => Promise<Entry[]>;

/** The paths of the files under `folder` that match `pattern`. Links are listed, not entered. */
export async function* filesUnder(
  workspace: Workspace,
  folder: string[],
  pattern = '**',
  sieve?: Sieve,
): AsyncGenerator<string> {
  const matches = matcherFor(workspace, pattern);
  let seen = 0;

  async function* walk(names: string[], entries: Entry[]): AsyncGenerator<string> {
    seen += entries.length;
    if (seen > MAX_ENTRIES) {
      throw new ToolError(`There are over ${MAX_ENTRIES} files here. Name a folder in path.`);
    }
    for (const { name, kind } of sieve ? await sieve(names, entries) : entries) {
      const path = [...names, name];
      if (kind === 'folder') {
        // A folder that is closed to us, or has just gone, should not end the search.
        yield* walk(path, await listFolder(workspace, path).catch(() => []));
      } else if (matches(path.slice(folder.length).join('/')) || matches(path.join('/'))) {
        yield path.join('/');
      }
    }
  }
  yield* walk(folder, await listFolder(workspace, folder));
}

/** As in .gitignore, a pattern without a slash matches at any depth. */
function matcherFor(workspace: Workspace, pattern: string): (path: string) => boolean {
  const relative = workspace.relative(pattern) || '**';
  if (relative.split('/').includes('..')) {
    throw new ToolError('A pattern cannot hold "..": searches stay inside the workspace.');
  }
  return picomatch(relative, { dot: true, nocase: true, basename: !pattern.includes('/') });
}

interface Query {
  root: string;
  pattern: string;
  path?: string;
}

export async function findFiles({ root, pattern, path = '.' }: Query): Promise<string> {
  const workspace = new Workspace(root);
  const { names, stats } = workspace.locate(path);
  if (!stats) throw await missing(workspace, names);

  const found: string[] = [];
  for await (const file of filesUnder(workspace, names, pattern)) {
    if (found.length === MAX_FILES) {
      found.push(`[Stopped at ${MAX_FILES} files. Narrow the pattern.]`);
      break;
    }
    found.push(file);
  }
  return found.join('\n') || 'No files match.';
}
