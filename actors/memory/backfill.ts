// Gives records their vectors after they are written, so that no write waits for a model.
import { randomUUID } from 'node:crypto';
import type { Embedder } from '../../agent/model/embedding/embedder.js';
import { within } from '../../agent/within.js';
import type { Address } from '../../protocol/address.js';
import { messageOf } from '../../protocol/errors.js';
import { memoryContract, QUERIES, type Vectors } from '../../protocol/memory/messages.js';
import { ScopeErased } from '../../runtime/errors.js';
import type { Runtime } from '../../runtime/runtime.js';
import type { VectorSource } from './queries/meaning.js';
import { quantise } from './retrieval/vectors.js';

interface Job {
  /** Resolves when the first records have reached the model, which then knows how ready it is. */
  begun: Promise<void>;
  ended: Promise<void>;
  /** Records may have come since it last looked. */
  isAskedAgain: boolean;
}

/** Runs on the main thread. All its progress is in the memories, so it can stop at any moment. */
export class Backfill implements VectorSource {
  readonly model: string;
  private readonly jobs = new Map<Address, Job>();
  /** Memories that another process fills from another model. Each would undo the other's work. */
  private readonly contested = new Set<Address>();
  private isStopped = false;

  constructor(
    private readonly runtime: Pick<Runtime, 'ask' | 'query'>,
    private readonly embedder: Embedder,
    private readonly warn: (problem: string) => void,
  ) {
    this.model = embedder.model;
  }

  embedQuery(text: string): Promise<Float32Array | undefined> {
    return this.embedder.embedQuery(text);
  }

  async fill(address: Address, patienceMs: number): Promise<boolean> {
    const { begun, ended } = this.jobFor(address);
    await begun;
    if (patienceMs > 0 && this.embedder.readiness === 'present') await within(patienceMs, ended);
    return this.embedder.readiness !== 'failed' && !this.contested.has(address);
  }

  /** Waits for a download too. Resolves when no record waits, or the model has failed. */
  complete(address: Address): Promise<void> {
    return this.jobFor(address).ended;
  }

  /** One memory after another, so that a memory which is in use keeps half of the model's time. */
  async completeAll(addresses: Address[]): Promise<void> {
    for (const address of addresses) await this.complete(address);
  }

  async awaitModel(): Promise<boolean> {
    return (await this.embedder.embedRecords(['Hello.'])) !== undefined;
  }

  warmUp(): void {
    this.embedder.warmUp?.();
  }

  stop(): void {
    this.isStopped = true;
  }

  private jobFor(address: Address): Job {
    const running = this.jobs.get(address);
    if (running) return Object.assign(running, { isAskedAgain: true });
    let begin = (): void => {};
    const begun = new Promise<void>((resolve) => (begin = resolve));
    const job: Job = { begun, ended: begun, isAskedAgain: false };
    this.jobs.set(address, job);
    job.ended = this.work(address, job, begin).finally(begin);
    return job;
  }

  private async work(address: Address, job: Job, begin: () => void): Promise<void> {
    const { runtime, embedder, model } = this;
    try {
      for (let last; !this.isStopped && !this.contested.has(address);) {
        job.isAskedAgain = false;
        const next = await runtime.query(address, QUERIES.unembedded, { model });
        const { epoch, start, texts } = next;
        if (texts.length === 0 && job.isAskedAgain) continue;
        if (texts.length === 0) return;
        if (last?.epoch === epoch && next.model !== model) return this.giveWay(address, next.model);

        const filled = texts.filter((text) => text !== '');
        const embedding = filled.length > 0 ? embedder.embedRecords(filled) : [];
        begin();
        const vectors = await embedding;
        if (!vectors || this.isStopped) return;
        await this.store(address, { model, epoch, start, ...packed(texts, vectors) });
        last = next;
      }
    } catch (error) {
      if (this.isStopped || error instanceof ScopeErased) return;
      this.warn(`Vectors could not be stored: ${messageOf(error)}`);
    } finally {
      this.jobs.delete(address);
    }
  }

  /** It names the address that was read, so it cannot revive a deleted user. */
  private async store(address: Address, input: Vectors): Promise<void> {
    const command = { name: 'embed', input, time: Date.now() / 1000, nonce: randomUUID() } as const;
    await this.runtime.ask({ address, contract: memoryContract }, command);
  }

  private giveWay(address: Address, other: string | undefined): void {
    this.contested.add(address);
    this.warn(
      `Another process gives this memory vectors from ${other}, so this one goes by words alone. ` +
        'Set LILITH_EMBEDDING_MODEL alike for both.',
    );
  }
}

/** `vectors` has none for an empty text. */
function packed(texts: string[], vectors: Float32Array[]): Pick<Vectors, 'dimensions' | 'vectors'> {
  const bytes = vectors.map((vector) => new Uint8Array(quantise(vector).buffer));
  return {
    dimensions: Math.max(0, ...vectors.map(({ length }) => length)),
    vectors: texts.map((text) => (text === '' ? undefined : bytes.shift()) ?? new Uint8Array()),
  };
}
