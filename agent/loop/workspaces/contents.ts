import { mkdirSync } from 'node:fs';
import { chmod, constants, copyFile, readFile, symlink, unlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Address } from '../../../protocol/address.js';
import { decode, encode } from '../../../protocol/codec.js';
import type { Attachment } from '../../../protocol/task.js';
import type { Files } from '../../../runtime/actor.js';
import { isDiskFull, Suspended } from '../../../runtime/errors.js';
import type { Workspace } from '../../tools/workspace.js';
import { MEBIBYTE } from './limit.js';
import type { Sighting } from './survey.js';

/** It fails where something is in the way, and so never writes through a link. */
const NEW_COPY = constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL;

/** Of what a sub-agent hands back, this much outlasts the task, since a fork cannot make it again. */
const BYTES_KEPT_FOR_FORKS = 8 * MEBIBYTE;

/** A file with an `owner` is temporary: it is erased when that actor's task ends. */
export type Item =
  | { kind: 'folder' }
  | { kind: 'link'; target: string }
  | { kind: 'file'; hash: string; mode?: number; owner?: Address };

/** What a workspace holds, with each file's bytes in the file store. */
export type Contents = [path: string, item: Item][];

export function contentsOf(attachment: Attachment | null): Contents {
  return attachment ? [[attachment.name, { kind: 'file', hash: attachment.hash }]] : [];
}

type StoreFile = (bytes: Uint8Array) => Promise<{ hash: string; owner?: Address }>;

/** Stores files for good until they add up to `lastingBytes`, and any others as temporary ones. */
export function fileStorer(files: Files, owner: Address, lastingBytes = 0): StoreFile {
  let room = lastingBytes;
  return async (bytes) => {
    if (bytes.length > room) return { hash: await files.temporary.put(owner, bytes), owner };
    room -= bytes.length;
    return { hash: await files.put(bytes) };
  };
}

/** Stores what was seen at `path`. Null if it can no longer be read. */
export async function itemAt(
  path: string,
  sighting: Sighting,
  store: StoreFile,
): Promise<Item | null> {
  if (sighting.kind === 'folder') return { kind: 'folder' };
  if (sighting.kind === 'link') return { kind: 'link', target: sighting.target };
  const bytes = await readFile(path).catch(() => undefined);
  return bytes ? { kind: 'file', ...(await store(bytes)), mode: sighting.mode } : null;
}

/** Fills a new folder. Links come last, so that nothing is written through one. */
export async function unpack(folder: string, files: Files, contents: Contents): Promise<void> {
  // Handing so small a job to the thread pool would cost more than doing it.
  mkdirSync(folder, { recursive: true });
  const ordered = contents.toSorted(
    ([, left], [, right]) => Number(left.kind === 'link') - Number(right.kind === 'link'),
  );
  for (const [path, item] of ordered) await place(join(folder, path), item, files);
}

/** Adds files to a workspace that is in use. Returns the paths that have no place there. */
export async function copyInto(
  workspace: Workspace,
  files: Files,
  added: Contents,
): Promise<string[]> {
  const leftOut: string[] = [];
  for (const [path, item] of added) {
    try {
      const target = join(workspace.resolve(dirname(path)), basename(path));
      // What is there may be read-only, or a link to a file that must stay as it is.
      await unlink(target).catch(() => {});
      await place(target, item, files);
    } catch (error) {
      if (error instanceof Suspended || isDiskFull(error)) throw error;
      leftOut.push(path);
    }
  }
  return leftOut;
}

/** The files, but no links or folders, that are new or have other bytes. */
export function changedFiles(before: Contents, after: Contents): Contents {
  const hashOf = (item?: Item): string | undefined =>
    item?.kind === 'file' ? item.hash : undefined;
  const earlier = new Map(before);
  return after.filter(
    ([path, item]) => item.kind === 'file' && item.hash !== hashOf(earlier.get(path)),
  );
}

/** Stores a sub-agent's temporary files again, so that they outlast it. */
export async function handOver(
  files: Files,
  written: Contents,
  parent: Address,
): Promise<Contents> {
  const store = fileStorer(files, parent, BYTES_KEPT_FOR_FORKS);
  const handed: Contents = [];
  for (const [path, item] of written) {
    if (item.kind === 'file' && item.owner) {
      const stored = await store(await files.temporary.read(item.owner, item.hash));
      handed.push([path, { kind: 'file', mode: item.mode, ...stored }]);
    } else {
      handed.push([path, item]);
    }
  }
  return handed;
}

/** A list may be too long for a message, so it travels as a file. An empty one is null. */
export function storeContents(files: Files, contents: Contents): Promise<string | null> {
  return contents.length === 0 ? Promise.resolve(null) : files.put(encode(contents));
}

export async function readContents(files: Files, hash: string | null): Promise<Contents> {
  return hash === null ? [] : (decode(await readFile(await files.pathOf(hash))) as Contents);
}

async function place(path: string, item: Item, files: Files): Promise<void> {
  if (item.kind === 'folder') return void mkdirSync(path, { recursive: true });
  if (item.kind === 'link') return symlink(item.target, path);
  mkdirSync(dirname(path), { recursive: true });
  await (item.owner
    ? writeFile(path, await files.temporary.read(item.owner, item.hash), { flag: 'wx' })
    : copyFile(await files.pathOf(item.hash), path, NEW_COPY));
  if (item.mode !== undefined) await chmod(path, item.mode);
}
