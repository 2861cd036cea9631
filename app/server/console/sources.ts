import { messageOf } from '../../../protocol/errors.js';
import type { NatsBackend } from '../../../runtime/nats/backend.js';
import type { Approvals } from '../../services/assistant/approvals.js';
import { Assistant } from '../../services/assistant/assistant.js';
import { Peers } from '../../services/cluster/presence.js';
import type { ClusterStatus } from '../../services/cluster/status.js';
import type { Memories } from '../../services/memory/open.js';
import { Runs } from '../../services/runs/runs.js';
import type { UserSettings } from '../../settings/settings.js';
import { RunViews } from './run-views.js';

export interface ConsoleOptions {
  token: string;
  user: UserSettings;
  memories: Memories;
  warn: (problem: string) => void;
}

/** What the pages read. Each part opens when it is first needed. */
export class Sources {
  readonly memories: Memories;
  readonly runs: Runs;
  readonly views: RunViews;
  private assistant?: Promise<Assistant>;
  private peers?: Promise<Peers>;

  constructor(private readonly options: ConsoleOptions) {
    this.memories = options.memories;
    this.runs = new Runs(options.user.home, options.memories.backend);
    this.views = new RunViews(this.runs);
  }

  /** They are in the home's own store, whatever the back end. */
  async approvals(): Promise<Approvals> {
    const { user, warn } = this.options;
    this.assistant ??= Assistant.open(user, { warn }).catch((error: unknown) => {
      this.assistant = undefined;
      throw new Error(`The approvals cannot be read: ${messageOf(error)}`, { cause: error });
    });
    return (await this.assistant).approvals;
  }

  /** Zero if they cannot be read. Their own page then says why, and the others still work. */
  async countApprovals(): Promise<number> {
    const pending = this.approvals().then((approvals) => approvals.pending());
    return (await pending.catch(() => [])).length;
  }

  /** Undefined on the embedded back end. */
  async cluster(): Promise<ClusterStatus | undefined> {
    if (this.memories.diagnostics().backend !== 'nats') return undefined;
    const backend = this.runs.backend as NatsBackend;
    this.peers ??= discoverPeers(backend);
    const { statusOf } = await import('../../services/cluster/status.js');
    return statusOf(backend, (await this.peers).live);
  }

  async close(): Promise<void> {
    (await this.peers)?.close();
    await (await this.assistant?.catch(() => undefined))?.close();
  }
}

async function discoverPeers({ broker }: NatsBackend): Promise<Peers> {
  const peers = new Peers(broker);
  // A node that misses this is found at its next heartbeat.
  await peers.greet().catch(() => {});
  return peers;
}
