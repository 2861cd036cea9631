import { once } from 'node:events';
import {
  createServer,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type ServerResponse,
} from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { Guard } from '../web/net/guard.js';

/** Chromium's own limit. Node's is too small for a long URL with its cookies. */
const MAX_HEADER_BYTES = 256 * 1024;
/** These are about one connection, and are not passed on. */
const HOP_HEADER = /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade)$/;

export interface Proxy {
  url: string;
  close(): void;
}

/** An HTTP proxy that makes each of a browser's requests and connections past the guard. */
export async function startProxy(
  guard: Guard,
  onFailure: (host: string, error: unknown) => void,
): Promise<Proxy> {
  const clients = new Set<Socket>();

  function serve(
    { headers }: IncomingMessage,
    client: Duplex | ServerResponse,
    work: (signal: AbortSignal) => Promise<void>,
  ): void {
    const gone = new AbortController();
    client.once('close', () => gone.abort());
    work(gone.signal).catch((error: unknown) => {
      if (!gone.signal.aborted) onFailure(headers.host ?? '', error);
      client.destroy();
    });
  }

  const server = createServer({ maxHeaderSize: MAX_HEADER_BYTES })
    .on('connection', (client) => {
      clients.add(client);
      client.on('error', () => undefined).once('close', () => clients.delete(client));
    })
    .on('request', (request, response) =>
      serve(request, response, (signal) => forward(request, response, guard, signal)),
    )
    .on('connect', (request, client) =>
      serve(request, client, async (signal) => {
        const peer = await guard.connect(request.url ?? '', signal);
        client.write('HTTP/1.1 200 Connection Established\r\n\r\n');
        await pipeline(client, peer, client).catch(() => undefined);
      }),
    );
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close(): void {
      server.close();
      for (const client of clients) client.destroy();
    },
  };
}

/** Plain HTTP comes as a request for a whole URL. HTTPS and WebSockets ask for a tunnel. */
async function forward(
  request: IncomingMessage,
  response: ServerResponse,
  guard: Guard,
  signal: AbortSignal,
): Promise<void> {
  const url = new URL(request.url ?? '');
  const { method = 'GET', headers } = request;
  const hasBody = 'content-length' in headers || 'transfer-encoding' in headers;
  const dispatcher = await guard.admit(url, signal);
  const reply = await dispatcher.request({
    origin: url.origin,
    path: url.pathname + url.search,
    method,
    headers: passedOn(headers),
    body: hasBody ? request : undefined,
    signal,
  });
  // Chromium sends a request again, a POST too, if a connection that it has used before fails.
  response.setHeader('connection', 'close');
  response.writeHead(reply.statusCode, passedOn(reply.headers)).flushHeaders();
  await pipeline(reply.body, response);
}

function passedOn(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_HEADER.test(name)));
}
