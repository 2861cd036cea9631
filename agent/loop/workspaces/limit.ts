import { chmodSync, lstatSync, readdirSync, rmdirSync, unlinkSync } from 'node:fs';
import { ifPossible } from '../../../protocol/errors.js';
import { someOf } from '../../text/clip.js';
import type { SizeLimit } from '../../tools/workspace.js';

export const MEBIBYTE = 2 ** 20;

export const WORKSPACE_LIMIT: SizeLimit = { bytes: 1024 * MEBIBYTE, entries: 10_000 };

/** What stays of a question's workspace after its end, for people to look at. */
export const KEPT_AFTERWARDS: SizeLimit = { bytes: MEBIBYTE, entries: 100 };

const BLOCK_BYTES = 512;
const OWNER_ACCESS = 0o700;
const MAX_NAMES_TOLD = 5;
const SLASH = Buffer.from('/');

interface Entry {
  /** As bytes, since code can make a name that is not UTF-8. */
  path: Buffer;
  isFolder: boolean;
  bytes: number;
  /** The highest is removed first. */
  rank: number;
}

/** Unpacking an archive sets a file's other times, but not this one. */
const RANKS = { newest: 'ctimeMs', largest: 'size' } as const;

/**
 * Removes entries until the folder is within the limit, and returns their relative paths.
 * No code may be running in the folder.
 */
export function trim(folder: string, limit: SizeLimit, first: keyof typeof RANKS): string[] {
  const root = Buffer.from(folder);
  const entries: Entry[] = [];
  collect(root, RANKS[first], entries);
  let bytes = entries.reduce((sum, entry) => sum + entry.bytes, 0);
  let count = entries.length;
  const removed: string[] = [];
  for (const entry of entries.sort((left, right) => right.rank - left.rank)) {
    if (bytes <= limit.bytes && count <= limit.entries) break;
    if (entry.bytes === 0 && count <= limit.entries) continue;
    ifPossible(() => {
      (entry.isFolder ? rmdirSync : unlinkSync)(entry.path);
      bytes -= entry.bytes;
      count--;
      removed.push(entry.path.subarray(root.length + 1).toString());
    });
  }
  return removed;
}

/** Undoes what a call wrote past the limit, whichever tool it was, and tells the model. */
export function heldTo<Result>(limit: SizeLimit, folder: string, result: Result): Result {
  const removed = trim(folder, limit, 'newest');
  if (removed.length === 0) return result;
  const { text = '', outcome } = result as { text?: string; outcome?: string };
  const note =
    `[The workspace may hold ${limit.bytes / MEBIBYTE} MiB, in ${limit.entries} files and folders. ` +
    `It held more, so the newest were removed: ${someOf(removed, MAX_NAMES_TOLD)}. ` +
    'Delete files that you no longer need before you write more.]';
  return { ...result, text: `${text}\n${note}`, ...(outcome === 'ok' && { outcome: 'error' }) };
}

/** Follows no link. A folder comes after all that it holds, and ranks no higher. */
function collect(folder: Buffer, rankBy: 'ctimeMs' | 'size', entries: Entry[]): number {
  let lowest = Infinity;
  // Code can leave a folder that its owner may not read or change.
  ifPossible(() => {
    const { mode } = lstatSync(folder);
    if ((mode & OWNER_ACCESS) !== OWNER_ACCESS) chmodSync(folder, mode | OWNER_ACCESS);
  });
  for (const name of ifPossible(() => readdirSync(folder, 'buffer')) ?? []) {
    const path = Buffer.concat([folder, SLASH, name]);
    const stats = ifPossible(() => lstatSync(path));
    if (!stats) continue;
    const isFolder = stats.isDirectory();
    const rank = Math.min(stats[rankBy], isFolder ? collect(path, rankBy, entries) : Infinity);
    // A sparse file is copied at its full size, and space can be reserved past a file's end.
    const bytes = isFolder ? 0 : Math.max(stats.size, stats.blocks * BLOCK_BYTES);
    entries.push({ path, isFolder, bytes, rank });
    lowest = Math.min(lowest, rank);
  }
  return lowest;
}
