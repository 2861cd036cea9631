import { readCapped } from '../http/streams.js';
import type { Address } from './endpoint.js';
import { Connections, type Chunks, type HttpReply, type Post } from './http.js';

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
