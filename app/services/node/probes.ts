import { once } from 'node:events';
import { createServer, type Server, type ServerResponse } from 'node:http';
import { codeOf, InputError, messageOf } from '../../../protocol/errors.js';
import type { Metrics, Reading } from './metrics.js';

export interface Probes {
  metrics: Metrics;
  isReady(): boolean;
  read(): Promise<Reading>;
}

/** Health, readiness and metrics. It has no authentication, and shows nothing of any task. */
export async function serveProbes(
  { host, port }: { host: string; port: number },
  probes: Probes,
): Promise<Server> {
  probes.metrics.watchProcess();
  const server = createServer((request, response) => {
    const [path] = (request.url ?? '').split('?');
    respond(path, response, probes).catch((error: unknown) =>
      reply(response, 500, messageOf(error)),
    );
  });
  await once(server.listen(port, host), 'listening').catch((cause: unknown) => {
    // Node's own words for this contain the one that scripts wait for.
    const why = codeOf(cause) === 'EADDRINUSE' ? `port ${port} is in use.` : messageOf(cause);
    throw new InputError(`--http cannot listen: ${why}`, { cause });
  });
  return server;
}

async function respond(
  path: string | undefined,
  response: ServerResponse,
  probes: Probes,
): Promise<void> {
  // A node that waits for NATS is healthy: restarting it would not help.
  if (path === '/healthz') return reply(response, 200, 'ok');
  if (path === '/readyz') {
    return probes.isReady()
      ? reply(response, 200, 'ok')
      : reply(response, 503, 'not connected to NATS');
  }
  if (path !== '/metrics') return reply(response, 404, 'try /healthz, /readyz or /metrics');
  const text = await probes.metrics.render(await probes.read());
  response.writeHead(200, { 'content-type': probes.metrics.contentType }).end(text);
}

function reply(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(`${text}\n`);
}
