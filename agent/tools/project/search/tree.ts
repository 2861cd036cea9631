import { lstatSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { someOf } from '../../../text/clip.js';
import { missing, type Entry } from '../../files/disk.js';
import { filesUnder, type Sieve } from '../../files/search/glob.js';
import { linesIn, textOf } from '../../files/search/grep.js';
import { formatSize, MEGABYTE } from '../../files/sizes.js';
import { privacyOf } from '../../permissions/sensitive.js';
import { Workspace } from '../../workspace.js';
import { foldersAbove } from '../above.js';

const NEVER_ENTERED = ['.git', '.hg', '.svn', 'node_modules', '__pycache__'];
const MARKS_VIRTUAL_ENVIRONMENT = 'pyvenv.cfg';
const MAX_RULES_BYTES = MEGABYTE;
const AS_GIT = { ignorecase: false, allowRelativePaths: true };
const MAX_SEARCHED_BYTES = 8 * MEGABYTE;
const TIME_LIMIT_MS = 30_000;
const MAX_RESULT_CHARS = 30_000;

export const LEFT_OUT = 'Ignored files, node_modules and files that may hold keys are left out.';

/** The rules of one ignore file, and the folder that they speak of. */
interface Layer {
  folder: string;
  rules: Ignore;
}

/** Leaves out what Git ignores, what was installed, and what is private. All paths are absolute. */
function projectSieve(root: string, start: string, home: string): Sieve {
  const whyPrivate = privacyOf(start, home);
  const layersOf = new Map<string, Layer[]>();

  return (names, entries) => {
    const folder = join(root, ...names);
    const above = layersOf.get(dirname(folder))?.map((layer) => entering(folder, layer));
    const layers = [...(above ?? layersAbove(start)), ...layersIn(folder)];
    const isInstalled = above && entries.some(({ name }) => name === MARKS_VIRTUAL_ENVIRONMENT);
    layersOf.set(folder, layers);

    function isKept({ name, kind }: Entry): boolean {
      const path = join(folder, name);
      if (NEVER_ENTERED.includes(name) || kind === 'special' || whyPrivate(path)) return false;
      return !isIgnored(path, kind === 'folder', layers);
    }
    return Promise.resolve(isInstalled ? [] : entries.filter(isKept));
  };
}

/** The nearest file that speaks of a path has the last word. */
function isIgnored(path: string, isFolder: boolean, layers: Layer[]): boolean {
  for (const { folder, rules } of layers.toReversed()) {
    const { ignored, unignored } = rules.test(relative(folder, path) + (isFolder ? '/' : ''));
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** If a nearer file let this folder in, the layer must not hide all that is in it. */
function entering(path: string, layer: Layer): Layer {
  if (!isIgnored(path, true, [layer])) return layer;
  const escaped = relative(layer.folder, path).replace(/[\\*?[\]]/g, '\\$&');
  return { ...layer, rules: ignore(AS_GIT).add(layer.rules).add(`!/${escaped}/`) };
}

/** Up to the top of the repository. A folder that is asked for is searched though it is ignored. */
function layersAbove(start: string): Layer[] {
  const layers = foldersAbove(start).reverse().flatMap(layersIn);
  return layers.filter((layer) => !isIgnored(start, true, [layer]));
}

function layersIn(folder: string): Layer[] {
  return ['.git/info/exclude', '.gitignore'].flatMap((name) => {
    const text = readRules(join(folder, name));
    return text ? [{ folder, rules: ignore(AS_GIT).add(text) }] : [];
  });
}

/** Git too passes over a file of rules that is a link, or that it cannot read. */
function readRules(path: string): string | undefined {
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile() || stats.size > MAX_RULES_BYTES) return undefined;
    return new TextDecoder().decode(readFileSync(path));
  } catch {
    return undefined;
  }
}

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
