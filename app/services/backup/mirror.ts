import { constants, type Stats } from 'node:fs';
import { copyFile, lstat, mkdir, readdir, readlink, rm, stat, symlink } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { codeOf } from '../../../protocol/errors.js';

/** Keeps a copy of a folder that may be changing. Each pass copies only what has changed. */
export class Mirror {
  /** Paths that the last pass was not allowed to read. */
  unreadable: string[] = [];
  /** How each path looked when it was copied. */
  private readonly copied = new Map<string, string>();
  private seen = new Set<string>();

  /** `isWanted` gets each path below `source`, and a folder that it turns down is not entered. */
  constructor(
    private readonly source: string,
    private readonly target: string,
    private readonly isWanted: (path: string) => boolean,
  ) {}

  async update(): Promise<void> {
    this.seen = new Set();
    this.unreadable = [];
    await this.copyFolder('');
    for (const path of this.copied.keys()) if (!this.seen.has(path)) await this.remove(path);
  }

  private async copyFolder(folder: string): Promise<void> {
    for (const name of await readdir(join(this.source, folder))) {
      const path = join(folder, name);
      if (!this.isWanted(path)) continue;
      const stats = await this.statOf(path);
      if (!stats) continue;
      await this.copy(path, stats).catch(async (error: unknown) => {
        if (codeOf(error) === 'EACCES') return void this.unreadable.push(path);
        // Only a path that another process has just removed or replaced is passed over.
        if ((await this.statOf(path))?.ino === stats.ino) throw error;
      });
    }
  }

  /** Undefined if it is not there. */
  private statOf(path: string): Promise<Stats | undefined> {
    // A user may keep a part of the home on another disk, behind a link.
    const look = path.includes(sep) ? lstat : stat;
    return look(join(this.source, path)).catch((error: unknown) => {
      if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
      throw error;
    });
  }

  private async copy(path: string, stats: Stats): Promise<void> {
    const [from, to] = [join(this.source, path), join(this.target, path)];
    const look = stats.isDirectory() ? 'folder' : `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
    if (this.copied.get(path) !== look) {
      if (this.copied.has(path)) await this.remove(path);
      if (stats.isDirectory()) await mkdir(to, { mode: 0o700 });
      else if (stats.isSymbolicLink()) await symlink(await readlink(from), to);
      else if (stats.isFile()) await copyFile(from, to, constants.COPYFILE_FICLONE);
      this.copied.set(path, look);
    }
    this.seen.add(path);
    if (stats.isDirectory()) await this.copyFolder(path);
  }

  private async remove(path: string): Promise<void> {
    // What lay below it goes too: a link in its place could lead those paths out of the copy.
    const isFolder = this.copied.get(path) === 'folder';
    for (const other of isFolder ? this.copied.keys() : []) {
      if (other.startsWith(`${path}/`)) this.copied.delete(other);
    }
    this.copied.delete(path);
    await rm(join(this.target, path), { recursive: true, force: true });
  }
}
