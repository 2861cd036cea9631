import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as pause } from 'node:timers/promises';
import { findNatsServer } from '../../scripts/nats-server.js';
import { testIf } from './shared.js';

const START_TIME_LIMIT_MS = 60_000;
const POLL_MS = 50;
const KEPT_LOG_LINES = 50;

export const natsServerPath = await findNatsServer();

/** Gives a `test` that skips without a nats-server, except in CI. */
export function testWithNats(test) {
  const mustRun = Boolean(natsServerPath || process.env.CI);
  return testIf(test, mustRun, 'no nats-server 2.10.27 or later: run node scripts/nats-server.js');
}

const portsGiven = new Set();

/** Gives a loopback port that is free now, and never the same one twice. */
export async function freePort() {
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  if (portsGiven.has(port)) return freePort();
  portsGiven.add(port);
  return port;
}

/** The pipe closes however this process ends, even by SIGKILL, and then the server ends too. */
function endWithThisProcess(child) {
  const guard = spawn('sh', ['-c', `read line || kill -9 ${child.pid}`], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  guard.unref();
  guard.stdin.unref();
  child.once('exit', () => guard.kill());
}

/** Resolves once the server says that it is ready. */
async function launch(program, args, env) {
  const child = spawn(program, args, {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  await once(child, 'spawn');
  endWithThisProcess(child);
  const exited = once(child, 'close');
  const limit = setTimeout(() => child.kill('SIGKILL'), START_TIME_LIMIT_MS);
  const log = [];
  await new Promise((resolve, reject) => {
    createInterface(child.stderr).on('line', (line) => {
      if (log.push(line) > KEPT_LOG_LINES) log.shift();
      if (line.endsWith('Server is ready')) resolve();
    });
    exited.then(() => reject(new Error(`nats-server did not start:\n${log.join('\n')}`)), reject);
  }).finally(() => clearTimeout(limit));
  return { child, exited, log };
}

/**
 * Starts a server with JetStream on loopback. `config` is the text of its configuration file.
 * A `folder` of the caller's outlives it. `program` names another binary, and `env` adds variables.
 */
export async function startNats({ config = '', port, folder, program = natsServerPath, env } = {}) {
  if (!program) throw new Error('CI needs nats-server: run node scripts/nats-server.js.');
  port ??= await freePort();
  const home = folder ?? (await mkdtemp(join(tmpdir(), 'lilith-nats-')));
  const [configFile, store] = [join(home, 'nats.conf'), join(home, 'store')];
  await mkdir(home, { recursive: true });
  await writeFile(configFile, `${config}\n`);
  const args = ['-c', configFile, '-a', '127.0.0.1', '-p', String(port), '-js', '-sd', store];

  const removeHome = () => folder ?? rm(home, { recursive: true, force: true });
  let running = await launch(program, args, env).catch(async (error) => {
    await removeHome();
    throw error;
  });

  /** Resolves once the server has ended, if the signal is one that ends it. */
  async function kill(signal = 'SIGKILL') {
    running.child.kill(signal);
    if (['SIGKILL', 'SIGTERM', 'SIGINT'].includes(signal)) await running.exited;
  }

  return {
    url: `nats://127.0.0.1:${port}`,
    port,
    get pid() {
      return running.child.pid;
    },
    /** The last lines of its output. */
    log: () => running.log.join('\n'),
    kill,
    async restart({ wipe = false } = {}) {
      await kill();
      if (wipe) await rm(store, { recursive: true, force: true });
      running = await launch(program, args, env);
    },
    async close() {
      await kill();
      await removeHome();
    },
  };
}

/** Resolves once JetStream has a leader, whose peers are all current. Takes monitoring ports. */
export async function waitForJetStream(monitorPorts) {
  const leadsAll = async (port) => {
    const { meta_cluster: meta } = await (await fetch(`http://127.0.0.1:${port}/jsz`)).json();
    // Only the leader lists replicas.
    return meta?.replicas?.filter((peer) => peer.current).length === monitorPorts.length - 1;
  };
  const deadline = Date.now() + START_TIME_LIMIT_MS;
  while (!(await Promise.all(monitorPorts.map(leadsAll))).includes(true)) {
    if (Date.now() > deadline) throw new Error('JetStream has no leader with all its peers.');
    // A server announces nothing when its peers catch up.
    await pause(POLL_MS);
  }
}

/** Starts `size` servers as one cluster. Each takes `options` as `startNats` does. */
export async function startNatsCluster(size = 3, { config = '', ...options } = {}) {
  const takePorts = () => Promise.all(Array.from({ length: size }, freePort));
  const [routePorts, monitorPorts] = [await takePorts(), await takePorts()];
  const routes = routePorts.map((port) => `"nats://127.0.0.1:${port}"`).join(', ');
  const servers = [];
  const close = async () => void (await Promise.all(servers.map((server) => server.close())));
  const ready = () => waitForJetStream(monitorPorts);
  try {
    for (const [index, routePort] of routePorts.entries()) {
      const name = `nats-${index}`;
      const member = `server_name: ${name}
        http: "127.0.0.1:${monitorPorts[index]}"
        cluster { name: test, listen: "127.0.0.1:${routePort}", routes: [${routes}] }
        ${config}`;
      servers.push(Object.assign(await startNats({ ...options, config: member }), { name }));
    }
    await ready();
  } catch (error) {
    await close();
    throw error;
  }
  return { url: servers.map((server) => server.url).join(','), servers, ready, close };
}

/** Runs `use(server)` with a server of its own, and then removes it. */
export async function withNats(options, use) {
  const server = await startNats(options);
  try {
    return await use(server);
  } finally {
    await server.close();
  }
}
