import { readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import writeFileAtomic from 'write-file-atomic';
import { partsOf, type Address } from '../../../protocol/address.js';
import { decode, encode, fingerprint } from '../../../protocol/codec.js';
import type { QueryContext } from '../../../runtime/actor.js';
import { emptyHead, KEYS, type Head } from '../layout.js';
import { LiveIndex, stampOf, type Snapshot } from './live-index.js';

const DIGEST_BYTES = 4;
const REPLY_MS = 50;
/** This long without a change counts as a quiet moment. */
const QUIET_MS = 1000;

export async function headOf({ keyspace }: Pick<QueryContext, 'keyspace'>): Promise<Head> {
  return (await keyspace.get<Head>(KEYS.head)) ?? emptyHead('');
}

export function isKnown({ epoch }: Head): boolean {
  return epoch !== '';
}

/** One memory's index on this thread, and its snapshot on this machine. */
class CachedIndex {
  index: LiveIndex | undefined;
  private file: SnapshotFile | undefined;
  private saving: NodeJS.Timeout | undefined;
  private queue: Promise<unknown> = Promise.resolve();

  /** An index that has all that was committed when `head` was read. */
  indexAt(head: Head, context: QueryContext): Promise<LiveIndex> {
    const { index } = this;
    return index?.hasReached(head)
      ? Promise.resolve(index)
      : this.enqueue(() => this.update(context));
  }

  saveIf(condition: 'isSnapshotDue' | 'isWorthSaving'): Promise<void> {
    return this.enqueue(async () => {
      if (this.index?.[condition]) await this.file?.write(this.index.takeSnapshot());
    });
  }

  private async update(context: QueryContext): Promise<LiveIndex> {
    // Read again, since it may have changed while this call waited.
    const head = await headOf(context);
    if (this.index?.stamp !== stampOf(head)) this.index = await this.open(context, head);
    await this.index.catchUp(context.keyspace, head);
    this.planSaving(this.index);
    return this.index;
  }

  /** Waits until the reply has been sent. A failure leaves the last snapshot in place. */
  private planSaving({ isSnapshotDue, isWorthSaving }: LiveIndex): void {
    clearTimeout(this.saving);
    if (!isWorthSaving) return;
    const save = (): void => void this.saveIf('isWorthSaving').catch(() => {});
    this.saving = setTimeout(save, isSnapshotDue ? REPLY_MS : QUIET_MS).unref();
  }

  private async open(context: QueryContext, head: Head): Promise<LiveIndex> {
    const folder = await context.cacheFolder().catch(() => undefined);
    const name = `${fingerprint(context.self)}.index`;
    this.file = folder === undefined ? undefined : new SnapshotFile(folder, name);
    const snapshot = await this.file?.read();
    const restored = snapshot && LiveIndex.restore(snapshot, head);
    if (restored) return restored;
    // It holds the words of records that are gone.
    await this.file?.remove();
    return LiveIndex.build(context.keyspace, head);
  }

  private enqueue<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.queue.then(work);
    this.queue = result.catch(() => {});
    return result;
  }
}

/** The indexes that this thread keeps in memory. The least recently used is dropped first. */
export class IndexCache {
  private readonly indexes: LRUCache<Address, CachedIndex>;

  constructor(max: number) {
    this.indexes = new LRUCache({ max });
  }

  async indexOf(context: QueryContext, head: Head): Promise<LiveIndex> {
    // Reads of unknown users must not crowd out the known.
    if (!isKnown(head)) return LiveIndex.empty(head);
    const cached = this.indexes.get(context.self) ?? new CachedIndex();
    this.indexes.set(context.self, cached);
    return cached.indexAt(head, context);
  }

  /** Resolves when the index is current, and saved if that is due. */
  async refresh(context: QueryContext): Promise<void> {
    await this.indexOf(context, await headOf(context));
    await this.indexes.peek(context.self)?.saveIf('isSnapshotDue');
  }

  peek(address: Address): LiveIndex | undefined {
    return this.indexes.peek(address)?.index;
  }

  forget(scope: string): void {
    for (const address of [...this.indexes.keys()]) {
      if (partsOf(address).scope === scope) this.indexes.delete(address);
    }
  }
}

/** An index on this machine's disk. It is only a cache, so no failure here fails a request. */
export class SnapshotFile {
  constructor(
    private readonly folder: string,
    private readonly name: string,
  ) {}

  /** Undefined if it is missing or damaged, as after a power cut: it is never flushed. */
  async read(): Promise<Snapshot | undefined> {
    const bytes = await readFile(this.path).catch(() => undefined);
    if (!bytes || bytes.length <= DIGEST_BYTES) return undefined;
    const body = bytes.subarray(DIGEST_BYTES);
    const isWhole = digestOf(body).equals(bytes.subarray(0, DIGEST_BYTES));
    return isWhole ? (decode(body) as Snapshot) : undefined;
  }

  async write(snapshot: Snapshot): Promise<void> {
    const body = encode(snapshot);
    const bytes = Buffer.concat([digestOf(body), body]);
    await writeFileAtomic(this.path, bytes, { fsync: false }).catch(() => {});
    await this.removeWhere((file) => file.startsWith(`${this.name}.`));
  }

  remove(): Promise<void> {
    return this.removeWhere((file) => file.startsWith(this.name));
  }

  private get path(): string {
    return join(this.folder, this.name);
  }

  /** A writer that was killed leaves its partial file behind. */
  private async removeWhere(matches: (file: string) => boolean): Promise<void> {
    const files = await readdir(this.folder).catch(() => []);
    await Promise.allSettled(files.filter(matches).map((file) => rm(join(this.folder, file))));
  }
}

function digestOf(bytes: Uint8Array): Buffer {
  const digest = Buffer.alloc(DIGEST_BYTES);
  digest.writeUInt32LE(crc32(bytes));
  return digest;
}
