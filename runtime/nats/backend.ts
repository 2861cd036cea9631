// The cluster back end: inboxes, wake-ups and journals in NATS JetStream, with a copy on each node.
import { join } from 'node:path';
import { decode } from '../../protocol/codec.js';
import type { Backend } from '../backend.js';
import { FILES_FOLDER } from '../store/environment.js';
import { LocalFiles } from '../store/files.js';
import { Store } from '../store/store.js';
import { Broker } from './broker.js';
import { connectTo, type NatsSettings } from './connection.js';
import { NatsDelivery } from './delivery.js';
import { NatsFiles } from './files.js';
import { NatsInboxes } from './inboxes.js';
import { NatsJournal } from './journal.js';
import { DEFAULT_LEASE_MS, Lanes } from './lanes.js';
import { LocalCopy } from './local-copy.js';
import { SUBJECTS } from './names.js';
import { Payloads } from './payloads.js';
import { NatsScopes } from './scopes.js';
import { clusterIdOf, ensureStreams } from './streams.js';

const DEFAULTS = { inboxCapacity: 100_000, retryMs: 1000, sweepMs: 5000 };

export interface NatsOptions extends Partial<typeof DEFAULTS> {
  nats: NatsSettings;
  /** Holds a cache for each cluster that this machine has met. */
  folder: string;
  requestSubjects: string[];
  replicas?: number;
  leaseMs?: number;
  /** Makes and changes no stream. */
  isReadOnly?: boolean;
  warn(problem: string): void;
}

/** Many machines that share NATS JetStream, and no disk. */
export class NatsBackend implements Backend {
  readonly delivery: NatsDelivery;
  readonly journal: NatsJournal;
  readonly scopes: NatsScopes;
  readonly lanes: Lanes;
  private readonly copy: LocalCopy;

  private constructor(
    readonly broker: Broker,
    readonly files: NatsFiles,
    private readonly local: { clusterId: string; store: Store; cache: LocalFiles },
    options: NatsOptions & typeof DEFAULTS,
  ) {
    const payloads = new Payloads(broker, files);
    this.copy = new LocalCopy(local.store);
    this.journal = new NatsJournal(broker, payloads, this.copy);
    this.scopes = new NatsScopes(broker, files, (scope) => this.eraseLocalCopy(scope));
    this.lanes = new Lanes(broker, options.leaseMs ?? DEFAULT_LEASE_MS);
    const { journal, scopes, lanes } = this;
    const inboxes = new NatsInboxes(broker, payloads, lanes);
    this.delivery = new NatsDelivery({ ...options, broker, inboxes, journal, scopes, lanes });
    broker.listen(SUBJECTS.erased, (bytes) => {
      // A signal that is lost, or fails here, is made up for by `pruneLocalCopy`.
      this.prune(String(decode(bytes))).catch(() => {});
    });
  }

  /** Connects, and makes the streams that are missing. Throws `NatsUnreachable` or `InputError`. */
  static async open(given: NatsOptions): Promise<NatsBackend> {
    const options = { ...DEFAULTS, ...given };
    const connection = await connectTo(options.nats);
    try {
      const broker = await Broker.over(connection);
      const clusterId = await ensureStreams(broker, options);
      const folder = join(options.folder, clusterId);
      const cache = new LocalFiles(join(folder, FILES_FOLDER));
      const files = await NatsFiles.open(broker, cache);
      return new NatsBackend(
        broker,
        files,
        { clusterId, cache, store: await Store.openCache(folder) },
        options,
      );
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  /** False once NATS has lost the streams that this back end was opened on. */
  async isSameCluster(): Promise<boolean> {
    return (await clusterIdOf(this.broker)) === this.local.clusterId;
  }

  /** Frees the disk of the scopes that another machine has erased. */
  async pruneLocalCopy(): Promise<void> {
    for (const scope of this.copy.scopes()) await this.prune(scope);
  }

  async close(): Promise<void> {
    this.broker.giveUp();
    await this.delivery.stop();
    await this.broker.unlessStalled(this.broker.connection.flush());
    await this.broker.connection.close();
    await this.local.store.close();
  }

  private async prune(scope: string): Promise<void> {
    if (await this.scopes.isErased(scope)) await this.eraseLocalCopy(scope);
  }

  private async eraseLocalCopy(scope: string): Promise<void> {
    this.delivery.forget(scope);
    await this.local.cache.erase(scope);
    await this.local.store.eraseScope(scope);
  }
}
