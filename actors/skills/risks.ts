import { relative } from 'node:path';
import type { Risk } from '../../protocol/approvals.js';
import type { Site } from '../../protocol/site.js';
import { clip } from '../text.js';
import { follow, isWithin } from './paths.js';
import { isInScope } from './write-scope.js';

const MAX_PREVIEW_CHARS = 4000;

/** Some disks take no notice of letter case, so neither do these. */
const HOLDS_KEYS =
  /(^|\/)(\.env(?!\.(example|sample)$)(\.[^/]*)?|\.ssh|\.aws|\.gnupg|\.netrc)(\/|$)/i;
const STARTS_PROGRAMS = /(^|\/)(\.git|\.lilith|lilith\.yml|agent-config\.ya?ml)(\/|$)/i;

interface Bounds {
  site: Site;
  home: string;
}

/** `path` is absolute, and holds no link. */
export function riskOfReading(path: string, bounds: Bounds): Risk | undefined {
  if (isReadable(path, bounds.site)) return undefined;
  const reason = whyNotRead(path, bounds);
  return reason === undefined ? undefined : { action: `read ${path}`, reason };
}

export function riskOfWriting(path: string, bounds: Bounds, preview?: string): Risk | undefined {
  const reason = whyNotRead(path, bounds) ?? whyNotWrite(path, bounds.site);
  if (reason === undefined) return undefined;
  return { action: `write ${path}`, reason, detail: preview && clip(preview, MAX_PREVIEW_CHARS) };
}

/** Keys below a readable folder still need leave. A file that is named itself does not. */
function isReadable(path: string, { folder, readable = [] }: Site): boolean {
  return readable
    .map((named) => follow(folder, named).absolute)
    .some((named) => isWithin(named, path) && !HOLDS_KEYS.test(relative(named, path)));
}

function whyNotRead(path: string, { site, home }: Bounds): string | undefined {
  if (!isWithin(site.folder, path)) return 'It is outside the folder.';
  if (isWithin(home, path) && !isBelow(home, site.folder)) return "It is in Lilith's own folder.";
  if (HOLDS_KEYS.test(relative(site.folder, path))) return 'It may hold keys.';
  return undefined;
}

function whyNotWrite(path: string, { folder, writeScope }: Site): string | undefined {
  const inFolder = relative(folder, path);
  if (STARTS_PROGRAMS.test(inFolder)) return 'It decides what programs are run.';
  if (writeScope && !isInScope(inFolder, writeScope)) return 'It is outside the write scope.';
  return undefined;
}

function isBelow(folder: string, path: string): boolean {
  return path !== folder && isWithin(folder, path);
}
