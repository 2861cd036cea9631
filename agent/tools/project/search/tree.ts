import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { someOf } from '../../../text/clip.js';
import { missing } from '../../files/missing.js';
import { linesIn, textOf } from '../../files/search/grep.js';
import { filesUnder } from '../../files/search/walk.js';
import { formatSize, MEGABYTE } from '../../files/sizes.js';
import { Workspace } from '../../workspace.js';
import { projectSieve } from './ignored.js';

const MAX_SEARCHED_BYTES = 8 * MEGABYTE;
const TIME_LIMIT_MS = 30_000;
const MAX_RESULT_CHARS = 30_000;

export const LEFT_OUT = 'Ignored files, node_modules and files that may hold keys are left out.';

/** Where a search begins, as plain data that a child process can be given. */
export interface Start {
  /** The job's folder, or `/` for a path outside it. */
  root: string;
  path: string;
  /** Lilith's own folder. */
  home: string;
}

/** The project's own files at and below one path. They are named as `read_file` takes them. */
export class Tree {
  private readonly workspace: Workspace;
  private readonly deadline = Date.now() + TIME_LIMIT_MS;
  private readonly tooLarge: string[] = [];
  private isOutOfTime = false;

  constructor(private readonly start: Start) {
    this.workspace = new Workspace(start.root);
  }

  async *files(pattern?: string): AsyncGenerator<string> {
    const { root, path, home } = this.start;
    const { names, stats } = this.workspace.locate(path);
    if (!stats) throw await missing(this.workspace, names);
    if (!stats.isDirectory()) {
      yield path;
      return;
    }

    const sieve = projectSieve(root, join(root, ...names), home);
    for await (const file of filesUnder(this.workspace, names, pattern, sieve)) {
      this.isOutOfTime = Date.now() > this.deadline;
      if (this.isOutOfTime) return;
      yield root === '/' ? `/${file}` : file;
    }
  }

  /** None for a file that is not text, unless it is the very one that was asked for. */
  async lines(file: string): Promise<string[]> {
    if (file === this.start.path) return linesIn(await textOf(this.workspace, file));
    // A link may lead to a private file. If it leads to any other here, that is met by its own name.
    const stats = lstatSync(join(this.start.root, file), { throwIfNoEntry: false });
    if (!stats?.isFile()) return [];
    if (stats.size <= MAX_SEARCHED_BYTES) {
      return textOf(this.workspace, file).then(linesIn, () => []);
    }
    this.tooLarge.push(file);
    return [];
  }

  /** Cuts a result to size, and says what the search did not get to. */
  report(lines: string[], notes: string[] = []): string {
    let room = MAX_RESULT_CHARS;
    const shown = lines.filter((line) => (room -= line.length + 1) >= 0);
    const limit = formatSize(MAX_SEARCHED_BYTES);
    const remarks = [
      shown.length < lines.length && `${lines.length - shown.length} more lines. Ask for less.`,
      this.tooLarge.length > 0 && `Over ${limit}, so not read: ${someOf(this.tooLarge)}.`,
      this.isOutOfTime && `Stopped after ${TIME_LIMIT_MS / 1000} s. Name a folder in path.`,
      ...notes,
    ];
    return [...shown, ...remarks.filter(Boolean).map((remark) => `[${remark}]`)].join('\n');
  }
}
