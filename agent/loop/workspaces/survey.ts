import { lstatSync, readdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ifPossible } from '../../../protocol/errors.js';
import { WORKSPACE_LIMIT } from './limit.js';

/** The most that is copied to the file store at once. */
export const MAX_STORED_MEGABYTES = 256;
/** With a node's own folder before it, a path must still fit in the 1,024 bytes of macOS. */
export const MAX_PATH_BYTES = 700;

/** `stamp` changes whenever the entry does. */
export type Sighting = { stamp: string } & (
  | { kind: 'folder' }
  | { kind: 'link'; target: string }
  | { kind: 'file'; bytes: number; mode: number }
);

/**
 * What a folder holds, by relative path, shallow entries first. It follows no link. Through the
 * thread pool it would take several times the CPU.
 */
export function survey(root: string): { sightings: Map<string, Sighting>; isComplete: boolean } {
  const sightings = new Map<string, Sighting>();
  const folders = [''];
  let isComplete = true;
  for (const folder of folders) {
    // The model's code can make what it likes, such as a folder that nobody may read.
    for (const name of ifPossible(() => readdirSync(join(root, folder))) ?? []) {
      if (sightings.size >= WORKSPACE_LIMIT.entries) return { sightings, isComplete: false };
      const path = join(folder, name);
      const fits = Buffer.byteLength(path) <= MAX_PATH_BYTES;
      const sighting = fits ? ifPossible(() => look(join(root, path))) : undefined;
      isComplete &&= sighting !== undefined;
      if (sighting) sightings.set(path, sighting);
      if (sighting?.kind === 'folder') folders.push(path);
    }
  }
  return { sightings, isComplete };
}

function look(path: string): Sighting | undefined {
  const stats = lstatSync(path, { bigint: true });
  if (stats.isDirectory()) return { kind: 'folder', stamp: 'folder' };
  const stamp = `${stats.ino} ${stats.size} ${stats.mtimeNs} ${stats.ctimeNs}`;
  if (stats.isSymbolicLink()) return { kind: 'link', stamp, target: readlinkSync(path) };
  if (!stats.isFile()) return undefined;
  return { kind: 'file', stamp, bytes: Number(stats.size), mode: Number(stats.mode) & 0o777 };
}
