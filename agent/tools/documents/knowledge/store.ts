import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { fingerprint } from '../../../../protocol/codec.js';
import { someOf } from '../../../text/clip.js';
import { listFolder, replaceFile } from '../../files/disk.js';
import { ToolError } from '../../tool.js';
import { Workspace } from '../../workspace.js';

const ABOUT = 'about.json';
const ENTRIES = 'entries';

const Base = z.object({ name: z.string(), description: z.string() });
type Base = z.infer<typeof Base>;

const Passage = z.object({
  text: z.string(),
  /** What it is found by, with a space on each side of every term. */
  terms: z.string(),
  line: z.int(),
  page: z.int().optional(),
});
export type Passage = z.infer<typeof Passage>;

/** One document of a knowledge base. `source` is its absolute path. */
const Entry = z.object({ source: z.string(), passages: z.array(Passage) });
export type Entry = z.infer<typeof Entry>;

/**
 * One user's knowledge bases. Each document is one file that is replaced whole, so processes need
 * no lock, and a crash leaves the old document or the new.
 */
export class KnowledgeStore {
  private readonly disk: Workspace;
  private readonly folder: string;

  constructor(home: string, user: string) {
    this.disk = new Workspace(home);
    this.folder = knowledgeFolderOf(user);
  }

  async list(): Promise<Base[]> {
    const folders = await this.namesIn(this.folder);
    const found = await Promise.all(folders.map((name) => this.about(join(this.folder, name))));
    return found.filter((base) => !!base).sort((left, right) => (left.name < right.name ? -1 : 1));
  }

  find(name: string): Promise<Base | undefined> {
    return this.about(this.folderOf(name));
  }

  async require(name: string): Promise<Base> {
    const base = await this.find(name);
    if (base) return base;
    const names = (await this.list()).map((other) => other.name);
    const others = names.length === 0 ? '' : ` There are: ${someOf(names)}.`;
    throw new ToolError(`There is no knowledge base ${name}. kb_create makes one.${others}`);
  }

  async describe(base: Base): Promise<void> {
    // The home itself may be open to others.
    await mkdir(join(this.disk.root, this.folder), { recursive: true, mode: 0o700 });
    return this.write(join(this.folderOf(base.name), ABOUT), base);
  }

  /** Resolves to whether it replaced an earlier entry. */
  async put(name: string, entry: Entry): Promise<boolean> {
    const path = join(this.folderOf(name), ENTRIES, `${hashOf(entry.source)}.json`);
    const isKnown = this.has(path);
    await this.write(path, entry);
    return isKnown;
  }

  async count(name: string): Promise<number> {
    return (await this.namesIn(join(this.folderOf(name), ENTRIES))).length;
  }

  async *entries(name: string): AsyncGenerator<Entry> {
    const folder = join(this.folderOf(name), ENTRIES);
    for (const file of await this.namesIn(folder)) yield await this.read(join(folder, file), Entry);
  }

  /** Whatever its letter case, a name means the same base. */
  private folderOf(name: string): string {
    return join(this.folder, hashOf(name.normalize('NFKC').toLowerCase()));
  }

  private async about(folder: string): Promise<Base | undefined> {
    const path = join(folder, ABOUT);
    return this.has(path) ? this.read(path, Base) : undefined;
  }

  private has(path: string): boolean {
    return this.disk.locate(path).stats !== undefined;
  }

  /** A name with a leading dot is a draft, or not ours. */
  private async namesIn(folder: string): Promise<string[]> {
    const { names, stats } = this.disk.locate(folder);
    const entries = stats ? await listFolder(this.disk, names) : [];
    return entries.map(({ name }) => name).filter((name) => !name.startsWith('.'));
  }

  private async read<Value>(path: string, schema: z.ZodType<Value>): Promise<Value> {
    const file = join(this.disk.root, path);
    const json = await readFile(file, 'utf8');
    try {
      return schema.parse(JSON.parse(json));
    } catch {
      throw new ToolError(`${file} is damaged. The user can delete it, and add it again.`);
    }
  }

  private write(path: string, value: unknown): Promise<void> {
    return replaceFile(this.disk, this.disk.locate(path), JSON.stringify(value));
  }
}

/** In hex, since some disks take no notice of letter case. */
/** Relative to the home. */
export function knowledgeFolderOf(user: string): string {
  return join('knowledge', hashOf(user));
}

function hashOf(text: string): string {
  return Buffer.from(fingerprint(text), 'base64url').toString('hex');
}
