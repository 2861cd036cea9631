import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import type { Guard } from '../../web/net/guard.js';

// SOCKS 5, as far as Chromium speaks it. It names every host as text, an IP address too.
const NO_PASSWORD = Buffer.from([5, 0]);
const CONNECT_BY_NAME = Buffer.from([5, 1, 0, 3]);
const CONNECTED = Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]);
const FAILED = Buffer.from([5, 1, 0, 1, 0, 0, 0, 0, 0, 0]);

export interface Proxy {
  url: string;
  close(): void;
}

/** Makes each of a browser's connections, whatever it carries, past the guard. */
export async function startProxy(
  guard: Guard,
  onFailure: (host: string, error: unknown) => void,
): Promise<Proxy> {
  const clients = new Set<Socket>();

  async function serve(client: Socket): Promise<void> {
    const { host, port } = await readRequest(client);
    let peer: Socket;
    try {
      peer = guard.connect(host, port);
      client.once('close', () => peer.destroy());
      await once(peer, 'connect');
    } catch (error) {
      onFailure(host, error);
      return void client.resume().end(FAILED);
    }
    client.write(CONNECTED);
    client.pipe(peer);
    await pipeline(peer, client);
  }

  const server = createServer((client) => {
    clients.add(client);
    client.on('error', () => undefined).once('close', () => clients.delete(client));
    serve(client).catch(() => client.destroy());
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return {
    url: `socks5://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close(): void {
      server.close();
      for (const client of clients) client.destroy();
    },
  };
}

async function readRequest(client: Socket): Promise<{ host: string; port: number }> {
  await nextMessage(client);
  client.write(NO_PASSWORD);
  const request = await nextMessage(client);
  const nameAt = CONNECT_BY_NAME.length + 1;
  if (request.indexOf(CONNECT_BY_NAME) !== 0) throw new Error('Not a request to connect');
  const portAt = nameAt + request.readUint8(nameAt - 1);
  return { host: request.toString('latin1', nameAt, portAt), port: request.readUint16BE(portAt) };
}

/** Chromium writes each message whole, and waits for the answer before the next. */
async function nextMessage(client: Socket): Promise<Buffer> {
  const [message] = (await once(client.resume(), 'data')) as [Buffer];
  client.pause();
  return message;
}
