import type { IncomingHttpHeaders } from 'node:http';
import { Readable } from 'node:stream';
import { setFlagsFromString } from 'node:v8';
import { buildConnector, Client, type Dispatcher } from 'undici';
import { agentOf } from '../http/dispatchers.js';
import { proxyFor } from '../http/proxy.js';
import { readCapped } from '../http/response.js';
import type { Address } from './endpoint.js';
import { AbortedError, DeadlineError } from './errors.js';

/** A reply that keeps coming may take this many times the silence that is allowed. */
const DEADLINE_IN_SILENCES = 4;
const MAX_TIMER_MS = 2 ** 31 - 1;
/** Each token of a stream comes in some hundred bytes of JSON. */
const MAX_STREAM_MIB = 128;
const MAX_WHOLE_MIB = 16;
/** Hanging up at a stream's last event would cost each reply a new connection. */
const DRAIN_MS = 1000;
const CLOSED = ['UND_ERR_SOCKET', 'ECONNRESET', 'EPIPE'];
const WASM_BUDGET = { usual: 1_800_000, patient: 2_000_000_000 };

/** The connection closed before any reply began. */
class ClosedEarly extends Error {}

export type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

export interface HttpReply<Body = Buffer> {
  status: number;
  headers: IncomingHttpHeaders;
  body: Body;
}

export interface Post {
  path: string;
  headers: Record<string, string>;
  body: string | Buffer;
  signal: AbortSignal;
  /** Whether to give the body as it comes, and not once it is whole. */
  stream?: boolean;
  /** Replaces the usual limit of the reply's size. */
  maxMib?: number;
}

/** The connections to one server. No redirect is followed, since it could carry the key away. */
export class Connections {
  /** The latest is used first. undici's own pool would search them all for each request. */
  readonly #idle: Dispatcher[] = [];
  readonly #open: () => Dispatcher;
  readonly #silenceMs: number;
  #hasAnswered = false;

  constructor(
    private readonly origin: string,
    silenceSeconds: number,
  ) {
    const proxy = proxyFor(new URL(origin));
    // Shared, for the TLS sessions that it keeps.
    const connect = buildConnector({});
    this.#open = () => (proxy ? agentOf(proxy) : new Client(origin, { connect }));
    this.#silenceMs = Math.min(silenceSeconds * 1000, MAX_TIMER_MS);
    if (!proxy) this.#idle.push(withLateOptimising(this.#open()));
  }

  /** A server may close a kept connection just as it is used, as llama.cpp does after a stream. */
  async post(post: Post): Promise<HttpReply<Chunks>> {
    const kept = this.#idle.pop();
    const wasUsed = kept !== undefined && this.#hasAnswered;
    try {
      return await this.#send(kept ?? this.#open(), post);
    } catch (error) {
      if (!wasUsed || !(error instanceof ClosedEarly)) throw error;
      return this.#send(this.#open(), post);
    }
  }

  #send(
    connection: Dispatcher,
    { path, headers, body, signal, stream, maxMib = stream ? MAX_STREAM_MIB : MAX_WHOLE_MIB }: Post,
  ): Promise<HttpReply<Chunks>> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const deadline = performance.now() + this.#silenceMs * DEADLINE_IN_SILENCES;
      const chunks: Buffer[] = [];
      let reply: HttpReply<Chunks> | undefined;
      let readable: Readable | undefined;
      let request: Dispatcher.DispatchController | undefined;
      let stopped: Error | undefined;
      let isOver = false;
      let size = 0;

      function stop(error: Error): void {
        stopped = error;
        end(error);
        request?.abort(error);
      }
      function end(error?: Error): void {
        if (isOver) return;
        isOver = true;
        clearTimeout(silence);
        signal.removeEventListener('abort', cancel);
        // What came before an error is read first, since it may hold the whole reply.
        readable?.push(error ?? null);
        if (error) reject(error);
        else if (reply) resolve(reply);
      }
      const cancel = (): void =>
        stop(request ? new AbortedError() : new Error('the call was cancelled before it was sent'));
      const expire = (): void =>
        stop(
          request ? new DeadlineError() : new Error('no connection was made before the deadline'),
        );
      const silence = setTimeout(expire, this.#silenceMs);
      signal.addEventListener('abort', cancel);

      async function* piecesOf(source: Readable): AsyncGenerator<Uint8Array> {
        try {
          for await (const piece of source as AsyncIterable<Buffer | Error>) {
            if (piece instanceof Error) throw piece;
            yield piece;
          }
        } finally {
          if (!isOver) setTimeout(() => isOver || cancel(), DRAIN_MS).unref();
        }
      }

      const { origin } = this;
      connection.dispatch(
        { origin, path, method: 'POST', headers, body, headersTimeout: 0, bodyTimeout: 0 },
        {
          onRequestStart(controller) {
            request = controller;
            if (stopped) controller.abort(stopped);
          },
          onResponseStart(_, status, givenHeaders) {
            // A status below 200 only announces the reply.
            if (stream && status >= 200) readable = new Readable({ objectMode: true, read() {} });
            reply = { status, headers: givenHeaders, body: readable ? piecesOf(readable) : chunks };
            if (readable) resolve(reply);
          },
          onResponseData(_, chunk) {
            size += chunk.length;
            if (size > maxMib * 2 ** 20) return stop(new Error(`the reply is over ${maxMib} MiB`));
            if (performance.now() > deadline) return expire();
            silence.refresh();
            (readable ?? chunks).push(chunk);
          },
          onResponseEnd: () => {
            this.#hasAnswered = true;
            this.#idle.push(connection);
            end();
          },
          onResponseError: (_, error) => {
            const isClosed = CLOSED.includes((error as { code?: string }).code ?? '');
            end(isClosed && !reply ? new ClosedEarly(error.message) : error);
          },
        },
      );
    });
  }
}

/**
 * Node 20 would optimise undici's WebAssembly parser at the first reply, for 0.2 s of CPU in each
 * thread. The flag is put back, since V8 refuses compiled code, even Node's own, while one differs.
 */
function withLateOptimising(first: Dispatcher): Dispatcher {
  if (!process.versions.node.startsWith('20.')) return first;
  setFlagsFromString(`--wasm-tiering-budget=${WASM_BUDGET.patient}`);
  return first.once('connect', () =>
    setFlagsFromString(`--wasm-tiering-budget=${WASM_BUDGET.usual}`),
  );
}

/** The libraries add others from their own variables, which are meant for their makers' servers. */
const LIBRARY_HEADERS = ['accept', 'user-agent', 'anthropic-version'];
const MAX_ERROR_BYTES = 2 ** 20;

/** What this `fetch` takes among a call's `fetchOptions`. */
export interface FetchOptions extends Pick<Post, 'stream' | 'maxMib'> {
  /** Given as the libraries' own `signal`, it would keep a listener for every call. */
  cancel: AbortSignal;
}

/** Has its body as chunks. A web stream around them would add a tenth to the CPU of a step. */
export class ChunkedResponse extends Response {
  constructor(readonly reply: HttpReply<Chunks>) {
    super();
  }
}

/**
 * The `fetch` that the providers' libraries are given. Node's own takes twice the CPU, knows no
 * proxy, and gives up after 300 s.
 */
export function createFetch(
  address: Address,
  silenceSeconds: number,
): (url: unknown, init?: RequestInit) => Promise<Response> {
  const { origin } = new URL(address.baseUrl);
  const connections = new Connections(origin, silenceSeconds);

  return async (url, init = {}) => {
    const { cancel: signal, stream, maxMib } = init as FetchOptions;
    const headers: Record<string, string> = { 'content-type': 'application/json' };
    for (const name of LIBRARY_HEADERS) {
      const value = (init.headers as Headers).get(name);
      if (value !== null) headers[name] = value;
    }
    let body = init.body as Buffer;
    if (init.body instanceof FormData) {
      const encoded = new Response(init.body);
      headers['content-type'] = encoded.headers.get('content-type') ?? '';
      body = Buffer.from(await encoded.arrayBuffer());
    }
    Object.assign(headers, address.headers);

    const path = String(url).slice(origin.length);
    const reply = await connections
      .post({ path, headers, body, signal, stream, maxMib })
      .catch(renamed);
    return reply.status < 300 ? new ChunkedResponse(reply) : errorResponse(reply);
  };
}

/** The libraries take any `AbortError`, such as undici's for a proxy's refusal, for a timeout. */
function renamed(error: Error): never {
  throw error.name === 'AbortError' ? new Error(error.message) : error;
}

/** The body goes whole, as text, in `error`: the libraries drop an error of any other shape. */
async function errorResponse({ status, headers, body }: HttpReply<Chunks>): Promise<Response> {
  const error = await readCapped(body, MAX_ERROR_BYTES).then(String, () => '');
  const isValid = status !== 304 && status < 600;
  return Response.json(
    { error },
    { status: isValid ? status : 502, headers: headers as Record<string, string> },
  );
}
