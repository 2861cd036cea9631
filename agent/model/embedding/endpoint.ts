import { z } from 'zod';
import { messageOf } from '../../../protocol/errors.js';
import { MAX_VECTOR_DIMENSIONS } from '../../../protocol/memory/messages.js';
import { addressOf, type Address, type Endpoint } from '../endpoint.js';
import { tryParse } from '../json.js';
import { Transport, whole } from '../transport.js';
import type { Embedder, Readiness } from './embedder.js';

const DEFAULT_TIMEOUT_SECONDS = 10;
const DEFAULT_REST_MS = 5000;
const MAX_REPLY_MIB = 64;
const ROUTE = { library: 'openai', path: '/embeddings' } as const;
/** How servers turn down an input, as one that is too long for their model. */
const REFUSED_INPUT = [400, 413, 422];

const Reply = z.object({
  data: z.array(
    z.object({
      index: z.int().optional(),
      embedding: z.array(z.number()).min(1).max(MAX_VECTOR_DIMENSIONS),
    }),
  ),
});

export type EmbeddingEndpoint = Pick<Endpoint, 'model' | 'baseUrl' | 'apiKey' | 'timeoutSeconds'>;

interface Options {
  /** How long after a failure the endpoint is left alone, so that no request waits for it. */
  restMs?: number;
  warn: (problem: string) => void;
}

class InputRefused extends Error {}

/** The client of an OpenAI-compatible `/embeddings`. */
export class EndpointEmbedder implements Embedder {
  readonly model: string;
  readiness: Readiness = 'present';
  private readonly address: Address;
  private readonly transport: Transport;
  private readonly closing = new AbortController();
  private pausedUntil = 0;

  constructor(
    private readonly endpoint: EmbeddingEndpoint,
    private readonly options: Options,
  ) {
    this.model = endpoint.model;
    this.address = addressOf(endpoint, 'cheap');
    this.transport = new Transport(this.address);
  }

  async embedQuery(text: string): Promise<Float32Array | undefined> {
    return (await this.attempt(() => this.fetch([text])))?.[0];
  }

  embedRecords(texts: string[]): Promise<Float32Array[] | undefined> {
    return this.attempt(() => this.embedEach(texts));
  }

  close(): Promise<void> {
    this.closing.abort();
    return Promise.resolve();
  }

  /** One text that the endpoint turns down must not hold up those behind it. */
  private embedEach(texts: string[]): Promise<Float32Array[]> {
    return this.fetch(texts).catch(async (error: unknown) => {
      if (!(error instanceof InputRefused)) throw error;
      const singles: Float32Array[] = [];
      for (const text of texts) {
        singles.push(...(await this.fetch([text]).catch(noVectorIfRefused)));
      }
      if (singles.every(({ length }) => length === 0)) throw error;
      return singles;
    });
  }

  private async attempt<Result>(call: () => Promise<Result>): Promise<Result | undefined> {
    if (performance.now() < this.pausedUntil) return undefined;
    try {
      const result = await call();
      this.readiness = 'present';
      return result;
    } catch (error) {
      this.pausedUntil = performance.now() + (this.options.restMs ?? DEFAULT_REST_MS);
      if (this.readiness !== 'failed' && !this.closing.signal.aborted) {
        const where = `Embeddings from ${this.address.baseUrl}`;
        this.options.warn(`${where} failed (${messageOf(error)}). Going by words alone for now.`);
      }
      this.readiness = 'failed';
      return undefined;
    }
  }

  /** Its errors quote nothing that the server said, which could hold the key. */
  private async fetch(texts: string[]): Promise<Float32Array[]> {
    const { timeoutSeconds = DEFAULT_TIMEOUT_SECONDS } = this.endpoint;
    const body = { model: this.model, input: texts.map((text) => text.toWellFormed()) };
    const timeout = AbortSignal.timeout(timeoutSeconds * 1000);
    const sent = this.transport.post(ROUTE, Buffer.from(JSON.stringify(body)), {
      cancel: AbortSignal.any([timeout, this.closing.signal]),
      maxMib: MAX_REPLY_MIB,
    });
    const reply = await whole(await sent, MAX_REPLY_MIB * 2 ** 20);
    // Node holds a combined signal's sources weakly, so this keeps the timeout alive.
    timeout.throwIfAborted();
    if (REFUSED_INPUT.includes(reply.status)) throw new InputRefused(`HTTP ${reply.status}`);
    if (reply.status !== 200) throw new Error(`HTTP ${reply.status}`);
    const data = Reply.safeParse(tryParse(reply.body.toString())).data?.data;
    if (data?.length !== texts.length) {
      throw new Error('the reply does not hold a vector for each text');
    }
    return data
      .toSorted((left, right) => (left.index ?? 0) - (right.index ?? 0))
      .map(({ embedding }) => Float32Array.from(embedding));
  }
}

function noVectorIfRefused(error: unknown): Float32Array[] {
  if (error instanceof InputRefused) return [new Float32Array()];
  throw error;
}
