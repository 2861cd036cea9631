import { existsSync, lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';

/** The part of this machine's files that code may read. All paths are real, and exist. */
export interface View {
  /** Outermost first, so that each rule overrides those before it. */
  rules: { path: string; isShown: boolean }[];
  /** The symbolic links, outside what is shown, that lead into it: path to target. */
  links: Map<string, string>;
}

/** Of the `shown` and `hidden` paths above a file, the nearest decides. A tie hides it. */
export function viewOf(shown: string[], hidden: string[]): View {
  const present = shown.filter((path) => existsSync(path));
  const wishes = new Map<string, boolean>();
  for (const path of present) wishes.set(realpathSync.native(path), true);
  for (const path of hidden) if (existsSync(path)) wishes.set(realpathSync.native(path), false);

  const rules: View['rules'] = [];
  const canSee = (path: string): boolean =>
    rules.findLast((rule) => path.startsWith(`${rule.path}/`))?.isShown ?? false;
  for (const [path, isShown] of [...wishes].sort(([a], [b]) => a.length - b.length)) {
    if (canSee(path) !== isShown) rules.push({ path, isShown });
  }

  const links = present.flatMap(linksOnTheWay).filter(([path]) => !canSee(path));
  return { rules, links: new Map(links) };
}

/** What must be hidden inside a workspace that is the user's own folder. Paths are relative. */
interface Secrets {
  files: string[];
  folders: string[];
  /** Code that renamed one of these would find the secret uncovered in its next call. */
  parents: string[];
}

export function secretsIn(workspace: string, hidden: string[]): Secrets {
  const real = hidden.filter((path) => existsSync(path)).map((path) => realpathSync.native(path));
  const inside = [...new Set(real)].filter((path) => path.startsWith(`${workspace}/`));
  const outermost = inside.filter((path) => !inside.some((other) => path.startsWith(`${other}/`)));

  const secrets: Secrets = { files: [], folders: [], parents: [] };
  for (const path of outermost) {
    const name = relative(workspace, path);
    secrets[lstatSync(path).isDirectory() ? 'folders' : 'files'].push(name);
    for (let parent = dirname(name); parent !== '.'; parent = dirname(parent)) {
      secrets.parents.push(parent);
    }
  }
  return { ...secrets, parents: [...new Set(secrets.parents)].sort() };
}

function linksOnTheWay(path: string): [path: string, target: string][] {
  const links: [string, string][] = [];
  let folder = '/';
  for (const name of path.split('/')) {
    const next = join(folder, name);
    if (lstatSync(next, { throwIfNoEntry: false })?.isSymbolicLink()) {
      const target = readlinkSync(next);
      links.push([next, target], ...linksOnTheWay(resolve(dirname(next), target)));
      folder = realpathSync.native(next);
    } else {
      folder = next;
    }
  }
  return links;
}
