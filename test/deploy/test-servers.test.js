import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { SECURED_SERVERS, withSecuredNats } from '../support/nats-security.js';
import { startNats, startNatsCluster, testWithNats, withNats } from '../support/nats.js';
import { refusalOf, storeAndRead, withClient } from './support.js';

const natsTest = testWithNats(test);

for (const [way, start] of Object.entries(SECURED_SERVERS)) {
  natsTest(`a test server can demand ${way}`, () =>
    withSecuredNats(start, async ({ server, env }) => {
      assert.is(await storeAndRead(env, 'kept'), 'kept');
      assert.is.not(await refusalOf({ NATS_URL: server.url, NATS_CA: env.NATS_CA }), 'let in');
    }),
  );
}

natsTest('a restart keeps the store, unless it is wiped', () =>
  withNats({}, async (server) => {
    const env = { NATS_URL: server.url };
    const listStreams = () =>
      withClient(env, async (client) => (await client.jetstreamManager()).streams.names().next());
    await storeAndRead(env, 'kept');
    await server.restart();
    assert.equal(await listStreams(), ['TRIAL']);
    await server.restart({ wipe: true });
    assert.equal(await listStreams(), []);
  }),
);

natsTest('a cluster takes a stream of three replicas as soon as it has started', async () => {
  const cluster = await startNatsCluster(3);
  try {
    assert.is(await storeAndRead({ NATS_URL: cluster.url }, 'kept', 3), 'kept');
  } finally {
    await cluster.close();
  }
});

natsTest('a server that cannot start fails with its own words', async () => {
  const error = await startNats({ config: 'no_such_option: 1' }).catch((cause) => cause);
  assert.match(error.message, 'no_such_option');
});

natsTest('a server ends with its test process, even one that is killed', async () => {
  const script = `import { startNats } from '${new URL('../support/nats.js', import.meta.url)}';
    console.log(String((await startNats({ config: 'ping_interval: "1h"' })).port));`;
  const owner = spawn(process.execPath, ['--input-type=module', '--eval', script]);
  const [port] = await once(owner.stdout, 'data');
  const socket = connect(Number(port), '127.0.0.1');
  await once(socket, 'data');
  socket.write('CONNECT {}\r\n');
  await once(socket, 'data');

  owner.kill('SIGKILL');
  await new Promise((resolve) => socket.on('error', resolve).on('close', resolve).resume());

  assert.ok(socket.destroyed);
});

test.run();
