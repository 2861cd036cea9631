import { mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { linksOnly } from '../../../agent/tools/web/links.js';
import { fingerprint } from '../../../protocol/codec.js';

const KEPT_MS = 24 * 3_600_000;

/** The short links that recent commands printed, so that the next one can follow them. */
export class PrintedLinks {
  private readonly folder: string;

  constructor(home: string) {
    this.folder = join(home, 'links');
  }

  async read(): Promise<string[]> {
    const texts: string[] = [];
    for (const name of await readdir(this.folder).catch(() => [])) {
      const path = join(this.folder, name);
      // Another command may remove it first.
      const stats = await stat(path).catch(() => undefined);
      if (!stats || Date.now() - stats.mtimeMs > KEPT_MS) await rm(path, { force: true });
      else texts.push(await readFile(path, 'utf8').catch(() => ''));
    }
    return texts;
  }

  async keep(result: string): Promise<void> {
    const links = linksOnly(result);
    if (!links) return;
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await writeFile(join(this.folder, fingerprint(links)), links);
  }
}
