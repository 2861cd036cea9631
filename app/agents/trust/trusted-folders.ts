import { mkdir, readdir, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fingerprint } from '../../../protocol/codec.js';
import { Home, processEnvironment } from '../../settings/environment.js';

/** The folders that the user trusts, as real paths. Each has a file, so no two commands collide. */
export class TrustedFolders {
  /** Never the home that a folder's `.env` names, or a folder could vouch for itself. */
  private readonly home = new Home(processEnvironment()).root;
  private readonly records = join(this.home, 'trusted');

  /** Trust does not reach the folders inside, since anything may later be cloned there. */
  async has(folder: string): Promise<boolean> {
    if (folder === (await realpath(this.home).catch(() => undefined))) return true;
    return (await this.read(fingerprint(folder))) === folder;
  }

  async add(folder: string): Promise<void> {
    await mkdir(this.records, { recursive: true });
    await writeFile(join(this.records, fingerprint(folder)), folder);
  }

  async remove(folder: string): Promise<void> {
    await rm(join(this.records, fingerprint(folder)), { force: true });
  }

  async list(): Promise<string[]> {
    const names = await readdir(this.records).catch(() => []);
    const folders = await Promise.all(names.map((name) => this.read(name)));
    return folders.filter((folder, index) => fingerprint(folder) === names[index]).sort();
  }

  private read(name: string): Promise<string> {
    return readFile(join(this.records, name), 'utf8').catch(() => '');
  }
}
