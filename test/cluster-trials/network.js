import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { promisify } from 'node:util';
import { launchNats, natsServerPath, waitForJetStream } from '../support/nats.js';

// Two links join the namespaces, and neither has a route to anywhere else. The partition cuts only
// `cluster`, so a node that is cut off can still call the model and run its writes.
const LINKS = {
  cluster: { mainland: '10.77.0.1', island: '10.77.0.2' },
  services: { mainland: '10.77.1.1', island: '10.77.1.2' },
};
const SIDES = ['mainland', 'island'];
const NOBODY = '02:00:00:00:00:01';

/** Nodes get no PATH to find it on. */
const ipPath = () => execFileSync('sh', ['-c', 'command -v ip'], { encoding: 'utf8' }).trim();
const ip = (command) => promisify(execFile)('ip', command.split(' '));
const namespaceOf = (network, side) => `${network}-${side}`;

/** Makes the namespaces, runs `command` on the mainland, removes them, and gives its exit code. */
export async function runOnMainland(network, command) {
  const [mainland, island] = SIDES.map((side) => namespaceOf(network, side));
  const made = [];
  try {
    for (const namespace of [mainland, island]) {
      await ip(`netns add ${namespace}`);
      made.push(namespace);
      await ip(`-n ${namespace} link set lo up`);
    }
    for (const [link, addresses] of Object.entries(LINKS)) {
      await ip(`-n ${mainland} link add ${link} type veth peer name ${link} netns ${island}`);
      for (const side of SIDES) {
        await ip(`-n ${namespaceOf(network, side)} address add ${addresses[side]}/30 dev ${link}`);
        await ip(`-n ${namespaceOf(network, side)} link set ${link} up`);
      }
    }
    const child = spawn('ip', ['netns', 'exec', mainland, ...command], { stdio: 'inherit' });
    for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => child.kill(signal));
    return (await once(child, 'exit'))[0] ?? 1;
  } finally {
    for (const namespace of made) await ip(`netns delete ${namespace}`);
  }
}

/** Serves a port of the host `to` on the host `from` too. */
async function relay(port, { from, to }) {
  const server = createServer((socket) => pipeline(socket, connect(port, to), socket, () => {}));
  await once(server.listen(port, from).unref(), 'listening');
}

function islandOf(network, server) {
  const onBothSides = (commandFor) =>
    Promise.all(
      SIDES.map((side, index) => {
        const peer = LINKS.cluster[SIDES[1 - index]];
        return ip(`-n ${namespaceOf(network, side)} neighbour ${commandFor(peer)} dev cluster`);
      }),
    );
  async function reachable(text) {
    const url = new URL(text);
    await relay(Number(url.port), { from: LINKS.services.mainland, to: url.hostname });
    url.hostname = LINKS.services.mainland;
    return url.href;
  }
  return {
    server,
    /** Packets go to a hardware address that nobody has, so they vanish with no error. */
    cut: () => onBothSides((peer) => `replace ${peer} lladdr ${NOBODY} nud permanent`),
    join: () => onBothSides((peer) => `delete ${peer}`),
    placeFor: async ({ OPENAI_BASE_URL, BANK_URL }) => ({
      wrapper: [ipPath(), 'netns', 'exec', namespaceOf(network, 'island')],
      env: {
        NATS_URL: server.url,
        OPENAI_BASE_URL: await reachable(OPENAI_BASE_URL),
        BANK_URL: await reachable(BANK_URL),
      },
    }),
  };
}

async function startServer(network, folder, { name, side, port, routePort, monitorPort }, routes) {
  const host = LINKS.cluster[side];
  const monitorHost = side === 'island' ? LINKS.services.island : '127.0.0.1';
  const config = join(folder, `${name}.conf`);
  await writeFile(
    config,
    `server_name: ${name}
    listen: "${host}:${port}"
    http: "${monitorHost}:${monitorPort}"
    jetstream { store_dir: "${join(folder, name)}", sync_interval: always }
    cluster { name: chaos, listen: "${host}:${routePort}", routes: [${routes}] }\n`,
  );
  if (side === 'island') await relay(monitorPort, { from: '127.0.0.1', to: monitorHost });
  const args = ['netns', 'exec', namespaceOf(network, side), natsServerPath, '-c', config];
  let running = await launchNats(args, { program: 'ip' });
  async function kill() {
    running.child.kill('SIGKILL');
    await running.exited;
  }
  async function restart() {
    await kill();
    running = await launchNats(args, { program: 'ip' });
  }
  return { name, url: `nats://${host}:${port}`, monitorPort, kill, restart };
}

/** Call it on the mainland. Like `startNatsCluster`, but the third server is on an island. */
export async function startSplitCluster(network, folder) {
  const members = ['mainland', 'mainland', 'island'].map((side, index) => ({
    name: `nats-${index}`,
    side,
    port: 4222 + index,
    routePort: 6222 + index,
    monitorPort: 8222 + index,
  }));
  const routes = members.map(
    ({ side, routePort }) => `"nats://${LINKS.cluster[side]}:${routePort}"`,
  );
  const servers = [];
  for (const member of members) servers.push(await startServer(network, folder, member, routes));
  const ready = () => waitForJetStream(servers);
  await ready();
  return {
    url: servers.map(({ url }) => url).join(','),
    servers,
    island: islandOf(network, servers[2]),
    ready,
    close: () => Promise.all(servers.map((server) => server.kill())),
  };
}
