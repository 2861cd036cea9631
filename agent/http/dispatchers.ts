// What the model client and the web tools share of HTTP: how a request is routed, directly or
// through the machine's proxy, and how URLs and responses are read.
import { once } from 'node:events';
import { request as requestHttp, type IncomingMessage } from 'node:http';
import { request as requestHttps } from 'node:https';
import { isIP, type Socket } from 'node:net';
import { Agent, Dispatcher, ProxyAgent } from 'undici';
import { authorizationOf } from './url.js';
import { proxyFor } from './proxy.js';
import { getOrCreate } from '../get-or-create.js';

const direct = new Agent();
const proxyAgents = new Map<string, ProxyAgent>();

/** For addresses that the user chose. Each request and redirect takes its own proxy, or none. */
export const trustedRoute: Dispatcher = new (class extends Dispatcher {
  override dispatch(
    options: Dispatcher.DispatchOptions,
    handler: Dispatcher.DispatchHandler,
  ): boolean {
    const proxy = proxyFor(new URL(options.origin ?? ''));
    return (proxy ? agentOf(proxy) : direct).dispatch(options, handler);
  }
})();

export function agentOf(proxy: URL): Dispatcher {
  // Many proxies refuse a tunnel to port 80, so plain HTTP is sent as a request for a whole URL.
  const open = (): ProxyAgent =>
    new ProxyAgent({ uri: proxy.origin, token: authorizationOf(proxy), proxyTunnel: false });
  return getOrCreate(proxyAgents, proxy.href, open);
}

/** A socket to `authority`, a host and its port, through a proxy. */
export async function tunnel(proxy: URL, authority: string, signal: AbortSignal): Promise<Socket> {
  const login = authorizationOf(proxy);
  const name = proxy.hostname.replace(/^\[|\]$/g, '');
  const request = (proxy.protocol === 'https:' ? requestHttps : requestHttp)(proxy.origin, {
    method: 'CONNECT',
    path: authority,
    headers: { host: authority, ...(login && { 'proxy-authorization': login }) },
    // Otherwise the proxy's certificate would be checked against the Host header.
    servername: isIP(name) ? '' : name,
    agent: false,
    signal,
  });
  const [{ statusCode }, socket, head] = (await once(request.end(), 'connect')) as [
    IncomingMessage,
    Socket,
    Buffer,
  ];
  if (statusCode !== 200) {
    socket.destroy();
    throw new Error(`the proxy answered HTTP ${statusCode}`);
  }
  socket.unshift(head);
  return socket;
}
