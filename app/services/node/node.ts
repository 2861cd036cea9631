// A cluster's node: hosts its roles, takes requests for runs, and announces itself.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, readdir, rm } from 'node:fs/promises';
import type { AddressInfo } from 'node:net';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { deadline, Events } from 'nats';
import type { NatsBackend } from '../../../runtime/nats/backend.js';
import { NatsUnreachable } from '../../../runtime/nats/connection.js';
import { isAlive } from '../../../runtime/store/process-identity.js';
import { openCluster } from '../../host/cluster.js';
import type { Home } from '../../settings/environment.js';
import { loadSettings, type UserSettings } from '../../settings/settings.js';
import { findCapabilities, type CapabilityOptions } from './capabilities.js';
import { Health } from './health.js';
import { createLog } from './log.js';
import { Member, type MemberOptions } from './membership.js';
import { Metrics, type Reading } from './metrics.js';
import { serveProbes } from './probes.js';

const CONNECT_RETRY_MS = 500;
const SCRAPE_TIME_LIMIT_MS = 2000;

function removeScratch(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true }).catch(() => {});
}

/** An empty folder of this process's own. It removes those that killed processes have left. */
async function makeScratch(home: Home): Promise<string> {
  const root = join(home.root, 'scratch');
  await mkdir(root, { recursive: true, mode: 0o700 });
  for (const name of await readdir(root)) {
    const pid = Number(name);
    if (pid === process.pid || !isAlive({ pid, started: undefined })) {
      await removeScratch(join(root, name));
    }
  }
  return join(root, String(process.pid));
}

export interface NodeOptions extends CapabilityOptions {
  nats?: string;
  strictRoles?: boolean;
  workers: number;
  concurrency: number;
  leaseSeconds?: number;
  replicas?: number;
  retentionDays?: number;
  http?: { host: string; port: number };
}

/** Serves a cluster until `signal` aborts. */
export async function runNode(options: NodeOptions, signal: AbortSignal): Promise<void> {
  const id = `${hostname()}-${process.pid}-${randomBytes(2).toString('hex')}`;
  const log = createLog(id);
  const user = await loadSettings();
  const scratch = await makeScratch(user.home);
  const capabilities = await findCapabilities(user, options, log);
  try {
    const { workers, concurrency, retentionDays, strictRoles = false, leaseSeconds } = options;
    const member: MemberOptions = {
      id,
      home: user.home,
      scratch,
      capabilities,
      strictRoles,
      workers,
      concurrency,
      retentionDays,
      leaseMs: leaseSeconds && Math.round(leaseSeconds * 1000),
      health: new Health((problem) => log.warn(problem)),
      log,
      metrics: new Metrics(capabilities.knownRoles),
    };
    await new NodeProcess(user, options, member, signal).run();
    log.info('stopped');
  } finally {
    await capabilities.close();
    await removeScratch(scratch);
  }
}

class NodeProcess {
  /** Set while the node is connected and serving. */
  private serving: { backend: NatsBackend; member: Member } | undefined;

  constructor(
    private readonly user: UserSettings,
    private readonly options: NodeOptions,
    private readonly parts: MemberOptions,
    private readonly signal: AbortSignal,
  ) {}

  async run(): Promise<void> {
    const { metrics, log } = this.parts;
    const probes = { metrics, isReady: () => this.serving !== undefined, read: () => this.read() };
    const server = this.options.http && (await serveProbes(this.options.http, probes));
    if (server) {
      log.info({ port: (server.address() as AddressInfo).port }, 'serving health and metrics');
    }
    try {
      for (let backend; (backend = await this.connect());) await this.serve(backend);
    } finally {
      server?.close().closeAllConnections();
    }
  }

  /** Undefined once the node is told to stop. */
  private async connect(): Promise<NatsBackend | undefined> {
    const { signal, options, parts } = this;
    const warn = (problem: string): void => parts.health.note(problem);
    let lastCause = '';
    while (!signal.aborted) {
      try {
        const { nats: urls, replicas } = options;
        return await openCluster(this.user.environment, {
          urls,
          replicas,
          leaseMs: parts.leaseMs,
          warn,
        });
      } catch (error) {
        if (!(error instanceof NatsUnreachable)) throw error;
        if (error.message !== lastCause) {
          parts.log.warn({ cause: error.message }, 'waiting for NATS');
        }
        lastCause = error.message;
      }
      await delay(CONNECT_RETRY_MS, undefined, { signal }).catch(() => {});
    }
    return undefined;
  }

  /** Returns when the node is told to stop, or when NATS comes back without its streams. */
  private async serve(backend: NatsBackend): Promise<void> {
    const { signal } = this;
    const member = new Member(backend, this.parts);
    const stopped = signal.aborted ? Promise.resolve() : once(signal, 'abort');
    try {
      await Promise.race([stopped, this.joinAndWatch(backend, member)]);
    } finally {
      this.serving = undefined;
      await member.leave();
      await backend.close();
    }
  }

  private async joinAndWatch(backend: NatsBackend, member: Member): Promise<void> {
    const { log, capabilities } = this.parts;
    const changes = backend.broker.connection.status();
    const serving = await member.join();
    if (this.signal.aborted) return;
    this.serving = { backend, member };
    log.info(
      { roles: capabilities.roles, serving, model: capabilities.tiers.agent.model },
      'ready',
    );

    for await (const { type, data } of changes) {
      if (type === Events.Error) {
        this.parts.health.note(`NATS reports an error: ${JSON.stringify(data)}`);
      }
      if (type === Events.Disconnect) {
        this.serving = undefined;
        log.warn('lost NATS, and reconnecting');
      }
      if (type !== Events.Reconnect) continue;
      if (!(await backend.isSameCluster())) {
        return log.warn('NATS has lost the streams, so starting afresh');
      }
      this.serving = { backend, member };
      log.info('reconnected to NATS');
    }
  }

  private async read(): Promise<Reading> {
    const { backend, member } = this.serving ?? {};
    const lanes =
      backend &&
      (await deadline(backend.lanes.list(), SCRAPE_TIME_LIMIT_MS).catch(() => undefined));
    return { isReady: this.serving !== undefined, running: member?.running ?? 0, lanes };
  }
}
