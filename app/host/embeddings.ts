// Search by meaning in one host. The main thread holds the model, and the worker threads call it.
import { BroadcastChannel } from 'node:worker_threads';
import type { Backfill } from '../../actors/memory/backfill.js';
import type { VectorSource } from '../../actors/memory/queries/meaning.js';
import type { Embedder } from '../../agent/model/embedding/embedder.js';
import { getOrCreate } from '../../agent/get-or-create.js';
import type { Address } from '../../protocol/address.js';
import { messageOf } from '../../protocol/errors.js';
import type { Runtime } from '../../runtime/runtime.js';
import type { EmbeddingSettings } from '../settings/embeddings.js';

/** What a thread needs to reach its host's model. */
export interface EmbeddingLink {
  model: string;
  channel: string;
}

interface Listeners {
  warn: (problem: string) => void;
  inform: (news: string) => void;
}

type Call = { text: string } | { address: Address; patienceMs: number };
type Message = { id: string; call?: Call; answer?: unknown };

/** By their settings. A server has several hosts, and the local model is too large to load for each. */
const shared = new Map<string, { embedder: Promise<Embedder>; hosts: Set<Embeddings> }>();

/** It loads nothing until it is used. */
export class Embeddings {
  private readonly channel: BroadcastChannel;
  private readonly key: string;
  private opened: Promise<Backfill> | undefined;
  private isClosed = false;

  constructor(
    private readonly settings: EmbeddingSettings,
    link: EmbeddingLink,
    private readonly runtime: Runtime,
    private readonly listeners: Listeners,
  ) {
    this.key = JSON.stringify(settings);
    this.channel = new BroadcastChannel(link.channel);
    this.channel.onmessage = (event) => void this.answer((event as { data: Message }).data);
  }

  backfill(): Promise<Backfill> {
    return (this.opened ??= this.open());
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.channel.close();
    (await this.opened?.catch(() => undefined))?.stop();
    const entry = shared.get(this.key);
    if (!entry?.hosts.delete(this) || entry.hosts.size > 0) return;
    shared.delete(this.key);
    await (await entry.embedder).close();
  }

  private async open(): Promise<Backfill> {
    if (this.isClosed) throw new Error('the host is closed');
    const { embedder, hosts } = getOrCreate(shared, this.key, () => ({
      embedder: openEmbedder(this.settings, this.listeners),
      hosts: new Set<Embeddings>(),
    }));
    hosts.add(this);
    const { Backfill } = await import('../../actors/memory/backfill.js');
    return new Backfill(this.runtime, await embedder, this.listeners.warn);
  }

  private async answer({ id, call }: Message): Promise<void> {
    if (!call) return;
    const answer = await this.backfill()
      .then<unknown>((source) =>
        'text' in call ? source.embedQuery(call.text) : source.fill(call.address, call.patienceMs),
      )
      .catch((error: unknown) => this.listeners.warn(messageOf(error)));
    if (!this.isClosed) this.channel.postMessage({ id, answer } satisfies Message);
  }
}

async function openEmbedder(settings: EmbeddingSettings, listeners: Listeners): Promise<Embedder> {
  if ('local' in settings) {
    const { LocalEmbedder } = await import('../../agent/model/embedding/local/local.js');
    return new LocalEmbedder(settings.local, listeners);
  }
  const { EndpointEmbedder } = await import('../../agent/model/embedding/endpoint.js');
  return new EndpointEmbedder(settings.endpoint, listeners);
}

/** A worker thread's side. */
export function vectorSourceAt({ model, channel: name }: EmbeddingLink): VectorSource {
  const waiting = new Map<string, (answer: never) => void>();
  const channel = new BroadcastChannel(name);
  channel.onmessage = (event) => {
    const { id, answer } = (event as { data: Message }).data;
    waiting.get(id)?.(answer as never);
    waiting.delete(id);
  };
  channel.unref();
  function send<Answer>(call: Call): Promise<Answer> {
    const id = crypto.randomUUID();
    channel.postMessage({ id, call } satisfies Message);
    return new Promise((resolve) => waiting.set(id, resolve));
  }
  return {
    model,
    embedQuery: (text) => send({ text }),
    fill: (address, patienceMs) => send({ address, patienceMs }),
  };
}
