import { existsSync, lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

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
