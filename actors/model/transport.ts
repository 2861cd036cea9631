import type { IncomingHttpHeaders } from 'node:http';
import { OpenAI } from 'openai/client';
import type { Dispatcher } from 'undici';
import type { Address } from './endpoint.js';
import { Sockets } from './sockets.js';

const MAX_REPLY_MIB = 16;
/** Each token of a stream comes in some hundred bytes of JSON. */
const MAX_STREAM_MIB = 128;
const MAX_TIMER_MS = 2 ** 31 - 1;

export interface HttpReply {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** Hears a body as it arrives, and returns true once it needs no more. */
type OnData = (bytes: Uint8Array) => boolean;

/** Rejects with an Error that names the cause, unless a whole reply arrives in time. */
export type Post = (body: Buffer, signal: AbortSignal, onData?: OnData) => Promise<HttpReply>;

/** All that the package uses of the AbortController that it fires. A real one is slow to make. */
class Deadline {
  readonly signal: { onabort?: () => void } = {};

  abort(): void {
    this.signal.onabort?.();
  }
}

interface LeanInit {
  headers: Record<string, string>;
  body: Buffer;
  /** Fires at the deadline. */
  signal: Deadline['signal'];
  /** The caller's signal. Given as `signal`, it would keep one listener for every call. */
  cancel: AbortSignal;
  onData?: OnData;
}

/** Takes no settings from the environment. */
class ChatClient extends OpenAI {
  constructor(address: Address, fetch: (url: string, init: LeanInit) => Promise<HttpReply>) {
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
      fetch: fetch as unknown as typeof globalThis.fetch,
    });
    // Set late, because the constructor merges OPENAI_CUSTOM_HEADERS into them.
    this._options.defaultHeaders = {
      authorization: address.authorization ?? null,
      'content-type': 'application/json',
    };
  }
}

/** Settles only once the body is in, so that the package's timeout covers the body too. */
function exchange(sockets: Sockets, path: string, init: LeanInit): Promise<HttpReply> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    const maxMib = init.onData ? MAX_STREAM_MIB : MAX_REPLY_MIB;
    let size = 0;
    let status = 0;
    let headers: IncomingHttpHeaders = {};
    let request: Dispatcher.DispatchController | undefined;
    let stopped: Error | undefined;

    function settle(outcome: HttpReply | Error): void {
      init.cancel.removeEventListener('abort', cancel);
      if (outcome instanceof Error) reject(outcome);
      else resolve(outcome);
    }
    function complete(): void {
      settle({ status, headers, body: Buffer.concat(chunks, size) });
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
    init.signal.onabort = () => stop('no whole reply came before the deadline');
    const socket = sockets.take();
    socket.dispatch(
      { method: 'POST', path, headers: init.headers, body: init.body },
      {
        onRequestStart(controller) {
          request = controller;
          if (stopped) controller.abort(stopped);
        },
        onResponseStart(_controller, givenStatus, givenHeaders) {
          status = givenStatus;
          headers = givenHeaders;
        },
        onResponseData(_controller, chunk) {
          size += chunk.length;
          if (size > maxMib * 2 ** 20) return stop(`the reply is over ${maxMib} MiB`);
          chunks.push(chunk);
          if (init.onData?.(chunk)) complete();
        },
        onResponseEnd() {
          sockets.giveBack(socket);
          complete();
        },
        onResponseError(_controller, error) {
          sockets.giveBack(socket);
          settle(error);
        },
      },
    );
  });
}

/** The `openai` package over a fetch that builds no Request, Response or stream. */
export async function connect(address: Address, timeoutSeconds: number): Promise<Post> {
  const { origin } = new URL(address.baseUrl);
  const sockets = new Sockets(origin);
  const client = new ChatClient(address, (url, init) =>
    exchange(sockets, url.slice(origin.length), init),
  );
  const timeout = Math.min(Math.ceil(timeoutSeconds * 1000), MAX_TIMER_MS);
  // The URL and headers never change, and building them is most of the package's work.
  const { url, req } = await client.buildRequest({
    method: 'post',
    path: '/chat/completions',
    timeout,
  });
  const headers = Object.fromEntries(req.headers);

  return (body, cancel, onData) => {
    const init = { headers, body, cancel, onData };
    const deadline = new Deadline() as unknown as AbortController;
    // Not `post`, which would drop error bodies of a shape that it does not know.
    const reply: Promise<unknown> = client.fetchWithTimeout(url, init, timeout, deadline);
    return reply as Promise<HttpReply>;
  };
}
