import { lstatSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { privacyOf } from '../../permissions/sensitive.js';
import type { Entry } from '../../files/disk.js';
import type { Sieve } from '../../files/search/walk.js';
import { MEGABYTE } from '../../files/sizes.js';
import { foldersAbove } from '../above.js';

const NEVER_ENTERED = ['.git', '.hg', '.svn', 'node_modules', '__pycache__'];
const MARKS_VIRTUAL_ENVIRONMENT = 'pyvenv.cfg';
const MAX_RULES_BYTES = MEGABYTE;
const AS_GIT = { ignorecase: false, allowRelativePaths: true };

/** The rules of one ignore file, and the folder that they speak of. */
interface Layer {
  folder: string;
  rules: Ignore;
}

/** Leaves out what Git ignores, what was installed, and what is private. All paths are absolute. */
export function projectSieve(root: string, start: string, home: string): Sieve {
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
