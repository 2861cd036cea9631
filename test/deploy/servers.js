// Runs the configuration files of deploy/nats as they are, on loopback ports.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { withFolder } from '../support/folder.js';
import { makeSecrets } from '../support/nats-security.js';
import { freePort, launchNats, waitForJetStream } from '../support/nats.js';
import { DEPLOY } from './support.js';

async function planServer(_, index) {
  const [port, monitorPort, routePort] = [await freePort(), await freePort(), await freePort()];
  return { name: `nats-${index}`, port, monitorPort, route: `nats://127.0.0.1:${routePort}` };
}

async function startServer(args, options) {
  let running = await launchNats(args, options);
  async function stop() {
    running.child.kill('SIGKILL');
    await running.exited;
  }
  async function restart() {
    await stop();
    running = await launchNats(args, options);
  }
  return { stop, restart };
}

/** Runs `use` with one server or three. `node` holds the variables with which a node gets in. */
export function withDeployedNats(size, use) {
  return withFolder({}, async (folder) => {
    const secrets = join(folder, 'secrets');
    const files = await makeSecrets(secrets);
    const readEnv = async (name) => parseEnv(await readFile(join(secrets, name), 'utf8'));
    const passwords = await readEnv('server.env');
    const plans = await Promise.all(Array.from({ length: size }, planServer));
    const ROUTES = `[${plans.map(({ route }) => route).join(', ')}]`;
    const NATS_URL = plans.map(({ port }) => `nats://127.0.0.1:${port}`).join(',');
    const config = join(DEPLOY, 'nats', size === 1 ? 'single.conf' : 'cluster.conf');

    const servers = [];
    try {
      for (const { name, port, monitorPort, route } of plans) {
        const args = ['-c', config, '-a', '127.0.0.1', '-p', `${port}`, '-m', `${monitorPort}`];
        if (size > 1) args.push('--cluster', route);
        const env = { ...passwords, ROUTES, SERVER_NAME: name, STORE_DIR: join(folder, name) };
        servers.push({
          name,
          monitorPort,
          route,
          ...(await startServer(args, { env, cwd: secrets })),
        });
      }
      if (size > 1) await waitForJetStream(servers);
      const node = { NATS_URL, ...files, ...(await readEnv('node.env')) };
      return await use({ node, passwords, secrets, servers });
    } finally {
      await Promise.all(servers.map((server) => server.stop()));
    }
  });
}
