import type { IncomingHttpHeaders } from 'node:http';
import { setFlagsFromString } from 'node:v8';
import { OpenAI } from 'openai/client';
import type { Dispatcher } from 'undici';
// The package's index would load its fetch, WebSocket, caches and mocks as well.
import Pool from 'undici/lib/dispatcher/pool.js';
import type { Address } from './endpoint.js';

const MAX_REPLY_MIB = 16;
/** Each token of a stream comes in some hundred bytes of JSON. */
const MAX_STREAM_MIB = 128;
const MAX_TIMER_MS = 2 ** 31 - 1;
const WASM_BUDGET = { usual: 1_800_000, patient: 2_000_000_000 };

export interface HttpReply {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** Hears a body as it arrives, and returns true once it needs no more. */
type OnData = (bytes: Uint8Array) => boolean;

/** Rejects with an Error that names the cause, unless a whole reply arrives in time. */
export type Post = (body: Buffer, signal: AbortSignal, onData?: OnData) => Promise<HttpReply>;

interface LeanInit {
  headers: Record<string, string>;
  body: Buffer;
  /** The package's own signal, which fires at the deadline. */
  signal: AbortSignal;
  /** The caller's signal. Given as `signal`, it would keep one listener for every call. */
  cancel: AbortSignal;
  onData?: OnData;
}

/** All that the package reads of a Response, and the reply itself. */
interface LeanResponse {
  /** True for any status, since the package would drop error bodies of a shape it does not know. */
  ok: true;
  headers: Map<string, string>;
  outcome: HttpReply | Error;
}

type RequestOptions = Parameters<OpenAI['buildRequest']>[0];
type BuiltRequest = Awaited<ReturnType<OpenAI['buildRequest']>>;

/** Serves one route, and takes no settings from the environment. */
class ChatClient extends OpenAI {
  #blank?: BuiltRequest;

  constructor(address: Address, timeout: number, fetch: unknown) {
    super({
      baseURL: address.baseUrl,
      defaultQuery: address.query,
      // The package demands a key, but the header below decides what is sent.
      apiKey: 'unused',
      adminAPIKey: null,
      organization: null,
      project: null,
      webhookSecret: null,
      logLevel: 'off',
      maxRetries: 0,
      timeout,
      fetch: fetch as typeof globalThis.fetch,
    });
    // Set late, because the constructor merges OPENAI_CUSTOM_HEADERS into them.
    this._options.defaultHeaders = {
      authorization: address.authorization ?? null,
      'content-type': 'application/json',
    };
  }

  /** The URL and headers never change, and building them is most of the package's work. */
  override async buildRequest(options: RequestOptions): Promise<BuiltRequest> {
    const { req, url, timeout } = (this.#blank ??= await this.#buildBlank(options));
    const own = { body: options.body, ...options.fetchOptions };
    return { req: { ...req, ...own } as BuiltRequest['req'], url, timeout };
  }

  async #buildBlank({ method, path }: RequestOptions): Promise<BuiltRequest> {
    const built = await super.buildRequest({ method, path });
    Object.assign(built.req, { headers: Object.fromEntries(built.req.headers) });
    return built;
  }
}

/**
 * Node 20 would optimise undici's WebAssembly parser at the first reply, for 0.2 s of CPU in each
 * thread. The flag is put back, since V8 refuses compiled code, even Node's own, while one differs.
 */
function optimiseParserLate(pool: Pool): void {
  if (!process.versions.node.startsWith('20.')) return;
  setFlagsFromString(`--wasm-tiering-budget=${WASM_BUDGET.patient}`);
  pool.once('connect', () => setFlagsFromString(`--wasm-tiering-budget=${WASM_BUDGET.usual}`));
}

/** Settles only once the body is in, so that the package's timeout covers the body too. */
function exchange(pool: Pool, path: string, init: LeanInit): Promise<HttpReply | Error> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    const maxMib = init.onData ? MAX_STREAM_MIB : MAX_REPLY_MIB;
    let size = 0;
    let head: Omit<HttpReply, 'body'>;
    let request: Dispatcher.DispatchController | undefined;
    let stopped: Error | undefined;

    function settle(outcome: HttpReply | Error): void {
      init.cancel.removeEventListener('abort', cancel);
      resolve(outcome);
    }
    function stop(reason: string): void {
      stopped = new Error(reason);
      settle(stopped);
      request?.abort(stopped);
    }
    function cancel(): void {
      stop('the call was cancelled');
    }

    if (init.cancel.aborted) return cancel();
    init.cancel.addEventListener('abort', cancel);
    init.signal.addEventListener('abort', () => stop('no whole reply came before the deadline'));
    pool.dispatch(
      { method: 'POST', path, headers: init.headers, body: init.body },
      {
        onRequestStart(controller) {
          request = controller;
          if (stopped) controller.abort(stopped);
        },
        onResponseStart(_controller, status, headers) {
          head = { status, headers };
        },
        onResponseData(_controller, chunk) {
          size += chunk.length;
          if (size > maxMib * 2 ** 20) return stop(`the reply is over ${maxMib} MiB`);
          chunks.push(chunk);
          if (init.onData?.(chunk)) settle({ ...head, body: Buffer.concat(chunks, size) });
        },
        onResponseEnd: () => settle({ ...head, body: Buffer.concat(chunks, size) }),
        onResponseError: (_controller, error) => settle(error),
      },
    );
  });
}

/** The `openai` package over a fetch that builds no Request, Response or stream. */
export function connect(address: Address, timeoutSeconds: number): Post {
  const { origin } = new URL(address.baseUrl);
  const pool = new Pool(origin, { headersTimeout: 0, bodyTimeout: 0 });
  optimiseParserLate(pool);
  const headers = new Map<string, string>();

  async function leanFetch(url: string, init: LeanInit): Promise<LeanResponse> {
    return { ok: true, headers, outcome: await exchange(pool, url.slice(origin.length), init) };
  }

  const timeout = Math.min(Math.ceil(timeoutSeconds * 1000), MAX_TIMER_MS);
  const client = new ChatClient(address, timeout, leanFetch);

  return async (body, cancel, onData) => {
    const fetchOptions = { cancel, onData } as object;
    const response = await client.post('/chat/completions', { body, fetchOptions }).asResponse();
    const { outcome } = response as unknown as LeanResponse;
    if (outcome instanceof Error) throw outcome;
    return outcome;
  };
}
