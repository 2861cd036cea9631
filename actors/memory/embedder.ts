import { z } from 'zod';
import { InputError, messageOf } from '../../protocol/errors.js';
import { addressOf, type Address, type Endpoint } from '../../agent/model/endpoint.js';
import { tryParse } from '../../agent/model/json.js';
import { Transport, whole } from '../../agent/model/transport.js';
import type { Unembedded, Vectors } from '../../protocol/memory/messages.js';
import { MAX_VECTOR_DIMENSIONS } from './retrieval/types.js';

const DEFAULT_TIMEOUT_SECONDS = 10;
const DEFAULT_REST_MS = 5000;
const MAX_REPLY_MIB = 64;
const ROUTE = { library: 'openai', path: '/embeddings' } as const;
const QUERY_CHARS = 2000;
/** How servers turn down an input, as one that is too long for their model. */
const REFUSED_INPUT = [400, 413, 422];
const NO_VECTOR = new Uint8Array();

const Reply = z.object({
  data: z.array(
    z.object({
      index: z.int().optional(),
      embedding: z.array(z.number()).min(1).max(MAX_VECTOR_DIMENSIONS),
    }),
  ),
});

export interface EmbedderOptions {
  endpoint: Pick<Endpoint, 'model' | 'baseUrl' | 'apiKey' | 'timeoutSeconds'>;
  /** How long after a failure the endpoint is left alone, so that no request waits for it. */
  restMs?: number;
  warn?: (problem: string) => void;
}

/** The records of one memory that have no vector yet. */
export interface Backlog {
  next(model: string): Promise<Unembedded>;
  store(vectors: Vectors, address: Unembedded['address']): Promise<unknown>;
}

class InputRefused extends Error {}

/** The client of an OpenAI-compatible `/embeddings`. When that fails, memory is searched by words alone. */
export class Embedder {
  readonly model: string;
  private readonly address: Address;
  private readonly transport: Transport;
  private pausedUntil = 0;

  constructor(private readonly options: EmbedderOptions) {
    this.model = options.endpoint.model;
    try {
      this.address = addressOf(options.endpoint, 'cheap');
    } catch {
      throw new InputError('Embeddings need an http:// or https:// base URL, and a key in ASCII.');
    }
    this.transport = new Transport(this.address);
  }

  /** Undefined if the endpoint fails. */
  async embedQuery(text: string): Promise<{ model: string; vector: Uint8Array } | undefined> {
    const [vector] = (await this.attempt(() => this.fetch([text.slice(0, QUERY_CHARS)]))) ?? [];
    return vector && { model: this.model, vector };
  }

  async embedRecords(maxRecords: number, backlog: Backlog): Promise<void> {
    const { model } = this;
    for (let done = 0; done < maxRecords;) {
      const { texts, address, ...place } = await backlog.next(model);
      const vectors = texts.length > 0 && (await this.attempt(() => this.embedEach(texts)));
      if (!vectors) return;
      await backlog.store({ model, ...place, vectors }, address);
      done += texts.length;
    }
  }

  /** One text that the endpoint turns down must not hold up those behind it. */
  private async embedEach(texts: string[]): Promise<Uint8Array[]> {
    const filled = texts.filter((text) => text !== '');
    const vectors = await this.fetch(filled).catch(async (error: unknown) => {
      if (!(error instanceof InputRefused)) throw error;
      const singles: Uint8Array[] = [];
      for (const text of filled) {
        singles.push(...(await this.fetch([text]).catch(noVectorIfRefused)));
      }
      if (singles.every(({ length }) => length === 0)) throw error;
      return singles;
    });
    return texts.map((text) => (text === '' ? NO_VECTOR : (vectors.shift() ?? NO_VECTOR)));
  }

  private async attempt<Result>(call: () => Promise<Result>): Promise<Result | undefined> {
    if (performance.now() < this.pausedUntil) return undefined;
    try {
      return await call();
    } catch (error) {
      this.pausedUntil = performance.now() + (this.options.restMs ?? DEFAULT_REST_MS);
      const where = `Embeddings from ${this.address.baseUrl}`;
      this.options.warn?.(`${where} failed (${messageOf(error)}). Going by words alone for now.`);
      return undefined;
    }
  }

  /** Its errors quote nothing that the server said, which could hold the key. */
  private async fetch(texts: string[]): Promise<Uint8Array[]> {
    if (texts.length === 0) return [];
    const { timeoutSeconds = DEFAULT_TIMEOUT_SECONDS } = this.options.endpoint;
    const body = { model: this.model, input: texts.map((text) => text.toWellFormed()) };
    const signal = AbortSignal.timeout(timeoutSeconds * 1000);
    const sent = this.transport.post(ROUTE, Buffer.from(JSON.stringify(body)), {
      cancel: signal,
      maxMib: MAX_REPLY_MIB,
    });
    const reply = await whole(await sent, MAX_REPLY_MIB * 2 ** 20);
    if (REFUSED_INPUT.includes(reply.status)) throw new InputRefused(`HTTP ${reply.status}`);
    if (reply.status !== 200) throw new Error(`HTTP ${reply.status}`);
    const data = Reply.safeParse(tryParse(reply.body.toString())).data?.data;
    if (data?.length !== texts.length) {
      throw new Error('the reply does not hold a vector for each text');
    }
    return data
      .toSorted((left, right) => (left.index ?? 0) - (right.index ?? 0))
      .map(({ embedding }) => new Uint8Array(Float32Array.from(embedding).buffer));
  }
}

function noVectorIfRefused(error: unknown): Uint8Array[] {
  if (error instanceof InputRefused) return [NO_VECTOR];
  throw error;
}
