import type { Anthropic } from '@anthropic-ai/sdk';
import type { OpenAI } from 'openai';
import { readCapped } from '../http/response.js';
import type { Address } from './endpoint.js';
import type { ChunkedResponse, Chunks, FetchOptions, HttpReply } from './http.js';
import { fieldsOf, stringOf, type Fields } from './json.js';

const DEFAULT_TIMEOUT_SECONDS = 1800;
const MAX_WHOLE_BYTES = 16 * 2 ** 20;

export interface Route {
  library: 'openai' | 'anthropic';
  path: string;
}

/**
 * The one way to a model's server, for chat, embeddings, transcription and the proxy. It gives a
 * reply whatever its status, and unparsed: the libraries trust a shape that many servers do not keep.
 */
export class Transport {
  #openai?: Promise<OpenAI>;
  #anthropic?: Promise<Anthropic>;

  constructor(
    private readonly address: Address,
    private readonly timeoutSeconds = DEFAULT_TIMEOUT_SECONDS,
  ) {}

  async post(
    { library, path }: Route,
    body: Buffer,
    options: FetchOptions,
  ): Promise<HttpReply<Chunks>> {
    const client = await (library === 'openai'
      ? (this.#openai ??= this.#loadOpenAi())
      : (this.#anthropic ??= this.#loadAnthropic()));
    return replyOf(client.post(path, { body, fetchOptions: options as object }));
  }

  async transcribe(
    form: OpenAI.Audio.TranscriptionCreateParamsNonStreaming,
    options: FetchOptions,
  ): Promise<HttpReply<Chunks>> {
    const { audio } = await (this.#openai ??= this.#loadOpenAi());
    return replyOf(audio.transcriptions.create(form, { fetchOptions: options as object }));
  }

  async #loadOpenAi(): Promise<OpenAI> {
    const { OpenAI } = await import('openai');
    return new OpenAI({ ...(await this.#options()), baseURL: this.address.baseUrl });
  }

  async #loadAnthropic(): Promise<Anthropic> {
    const { Anthropic } = await import('@anthropic-ai/sdk');
    const baseURL = this.address.baseUrl.replace(/\/v1$/, '');
    return new Anthropic({
      ...(await this.#options()),
      baseURL,
      authToken: null,
      openTelemetry: false,
    });
  }

  async #options(): Promise<Fields> {
    const { createFetch } = await import('./http.js');
    return {
      fetch: createFetch(this.address, this.timeoutSeconds),
      defaultQuery: this.address.query,
      // The libraries demand a key, but `fetch` sends the address's headers and keeps the time.
      apiKey: 'unused',
      timeout: 2 ** 31 - 1,
      maxRetries: 0,
      logLevel: 'off',
    };
  }
}

async function replyOf(call: { asResponse(): Promise<Response> }): Promise<HttpReply<Chunks>> {
  try {
    return ((await call.asResponse()) as ChunkedResponse).reply;
  } catch (thrown) {
    const { status, headers, error, cause } = fieldsOf(thrown);
    if (typeof status !== 'number') throw cause ?? thrown;
    // Anthropic's library keeps the whole body, and OpenAI's only its `error`.
    const text = stringOf(fieldsOf(error).error ?? error);
    return { status, headers: Object.fromEntries(headers as Headers), body: [Buffer.from(text)] };
  }
}

export async function whole(
  reply: HttpReply<Chunks>,
  maxBytes = MAX_WHOLE_BYTES,
): Promise<HttpReply> {
  return { ...reply, body: await readCapped(reply.body, maxBytes) };
}
