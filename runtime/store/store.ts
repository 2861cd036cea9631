import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { open, type Database, type Key, type RootDatabase } from 'lmdb';
import { partsOf, type Address } from '../../protocol/address.js';
import { decode, encode } from '../../protocol/codec.js';
import { InputError, messageOf } from '../../protocol/errors.js';
import { diskFailure } from '../errors.js';
import { checkNotCompacting } from './compaction-lock.js';
import { Gatherer } from './gatherer.js';

/** Raise it, and add a migration, whenever an older release would misread the store. */
export const FORMAT_VERSION = 1;

export const STORE_FILE = 'lilith.mdb';

export type Table = Database<Uint8Array, Key>;

/** Their keys start with a scope, so that erasing one is a range in each. */
const SCOPED_TABLES = [
  'records',
  'keyspaces',
  'receipts',
  'inboxes',
  'positions',
  'doorbells',
  'cursors',
] as const;
type TableName = (typeof SCOPED_TABLES)[number] | 'claims' | 'meta';

/** Addresses, and neither memory nor disk. A store that outgrows its map keeps the old one too. */
const FIRST_MAP_BYTES = 2 ** 30;

/** A record over half a page gets whole pages to itself. An existing store keeps the size it has. */
const PAGE_BYTES = 8192;
const MAX_TABLES = 32;

const AFTER_EVERY_KEY = Buffer.from([0xff]);

export function actorKey(address: Address): string[] {
  const { scope, role, id } = partsOf(address);
  return [scope, role, id];
}

/** The range of the keys that extend `prefix`. */
export function under(prefix: Key[]): { start: Key; end: Key } {
  return { start: prefix, end: [...prefix, AFTER_EVERY_KEY] };
}

export function lastPartOf(key: Key): Key | undefined {
  return (key as Key[]).at(-1);
}

/**
 * The LMDB environment of one home. Only a process's main thread may open it: a worker that is
 * terminated in the middle of a write can abort the process.
 */
export class Store {
  private readonly tables = new Map<TableName, Table>();
  private readonly gatherer = new Gatherer();

  private constructor(
    readonly folder: string,
    private readonly root: RootDatabase,
  ) {}

  static async open(folder: string): Promise<Store> {
    checkNotCompacting(folder);
    const store = new Store(folder, openEnvironment(folder));
    try {
      await store.checkFormat();
      // A compaction that begins after this finds the process among the store's readers.
      checkNotCompacting(folder);
      return store;
    } catch (error) {
      await store.close();
      throw error;
    }
  }

  table(name: TableName): Table {
    let table = this.tables.get(name);
    if (!table) {
      table = this.root.openDB({ name, encoding: 'binary' });
      this.tables.set(name, table);
    }
    return table;
  }

  /** Waits until a write is on disk. Writes that are made together share one flush. */
  async commit<Result>(write: () => Promise<Result>): Promise<Result> {
    try {
      return await this.gatherer.run(write);
    } catch (error) {
      // LMDB prints the cause itself, and also puts it in a second promise that may never settle.
      const { commitError } = error as { commitError?: Promise<never> };
      if (!commitError) throw error;
      commitError.catch(() => {});
      throw diskFailure(`a commit to ${this.folder} failed`);
    }
  }

  /** Runs `change` with no other writer in any process. It must throw before it writes, or never. */
  transact<Result>(change: () => Result): Promise<Result> {
    return this.commit(() => this.root.transaction(change));
  }

  /** Reads may otherwise lag a moment behind what another process has just stored. */
  renewView(): void {
    this.root.resetReadTxn();
  }

  eraseScope(scope: string): Promise<void> {
    return this.transact(() => this.removeScope(scope));
  }

  /** Call it inside a transaction. */
  removeScope(scope: string): void {
    for (const table of SCOPED_TABLES.map((name) => this.table(name))) {
      for (const key of [...table.getKeys(under([scope]))]) table.removeSync(key);
    }
  }

  /** The ids of the other live processes that have the store open. */
  otherProcesses(): number[] {
    this.root.readerCheck();
    const pids = [...this.root.readerList().matchAll(/^ *(\d+) /gm)].map(([, pid]) => Number(pid));
    return [...new Set(pids)].filter((pid) => pid !== process.pid);
  }

  /** The copy has no free pages. */
  copyTo(path: string): Promise<void> {
    return this.root.backup(path, true);
  }

  async close(): Promise<void> {
    await this.gatherer.gathering;
    await this.root.close();
  }

  private async checkFormat(): Promise<void> {
    const meta = this.table('meta');
    const stored = meta.get('format');
    const version = stored && Number(decode(stored));
    if (version === undefined) {
      await this.commit(() => meta.put('format', encode(FORMAT_VERSION)));
    } else if (version > FORMAT_VERSION) {
      throw new InputError(
        `The store in ${this.folder} has format ${version}, and this Lilith reads up to ` +
          `${FORMAT_VERSION}. Upgrade Lilith, or set LILITH_HOME to another folder.`,
      );
    }
    // Opening a table is a write of its own, which must not fall inside a later transaction.
    for (const name of [...SCOPED_TABLES, 'claims'] as const) this.table(name);
  }
}

function openEnvironment(folder: string): RootDatabase {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return open({
      path: join(folder, STORE_FILE),
      maxDbs: MAX_TABLES,
      mapSize: FIRST_MAP_BYTES,
      pageSize: PAGE_BYTES,
      // A write then resolves only after its flush, and a full disk rejects it.
      overlappingSync: false,
      // That batching has a promise of its own, whose rejection nothing can catch.
      eventTurnBatching: false,
    });
  } catch (cause) {
    const fix = 'LILITH_HOME must be a folder that you can write to.';
    throw new InputError(`Cannot open the store in ${folder} (${messageOf(cause)}). ${fix}`, {
      cause,
    });
  }
}
