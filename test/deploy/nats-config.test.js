import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'node:tls';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { natsServerPath, testWithNats } from '../support/nats.js';
import { withDeployedNats } from './servers.js';
import { DEPLOY, refusalOf, run, storeAndRead, withClient } from './support.js';

const natsTest = testWithNats(test);

async function monitor({ monitorPort }, page) {
  return (await fetch(`http://127.0.0.1:${monitorPort}/${page}`)).json();
}

natsTest('nats-server accepts both files, and names a password that was not set', () =>
  withDeployedNats(1, async ({ passwords, secrets }) => {
    const env = { ...passwords, STORE_DIR: 'store', SERVER_NAME: 'a', ROUTES: '[nats://a:6222]' };
    for (const name of ['single.conf', 'cluster.conf']) {
      const args = ['-t', '-c', join(DEPLOY, 'nats', name)];
      const check = (changes) =>
        run(natsServerPath, args, { cwd: secrets, env: { ...env, ...changes } });
      assert.match((await check({})).stderr, 'is valid');
      assert.match((await check({ NODE_PASSWORD: undefined })).stderr, 'NODE_PASSWORD');
    }
  }),
);

for (const size of [1, 3]) {
  natsTest(`${size} deployed: a node can store messages, and each write is synced`, () =>
    withDeployedNats(size, async ({ node, servers }) => {
      assert.is(await storeAndRead(node, 'kept', size), 'kept');
      for (const server of servers) {
        assert.is((await monitor(server, 'jsz')).config.sync_always, true);
      }
    }),
  );
}

natsTest('a client needs both its certificate and its password', () =>
  withDeployedNats(1, async ({ node }) => {
    assert.match(await refusalOf({ ...node, NATS_PASSWORD: 'wrong' }), 'Authorization Violation');
    const uncertified = { ...node, NATS_CERT: undefined, NATS_KEY: undefined };
    assert.is.not(await refusalOf(uncertified), 'let in');
  }),
);

natsTest('a person can start and follow a run, but cannot read a journal', () =>
  withDeployedNats(1, ({ node, passwords }) => {
    const person = { ...node, NATS_USER: 'person', NATS_PASSWORD: passwords.PERSON_PASSWORD };
    return withClient(person, async (connection) => {
      const next = (subject) => connection.subscribe(subject)[Symbol.asyncIterator]().next();
      const heard = next('gaia.>');
      connection.publish('gaia.run', 'go');
      assert.is((await heard).value.string(), 'go');
      for (const subject of ['lilith.>', '_INBOX.>']) {
        assert.match(await next(subject).catch((error) => error.message), 'Permissions Violation');
      }
    });
  }),
);

natsTest("the port between servers takes their certificate, and not a client's", () =>
  withDeployedNats(3, async ({ servers, secrets }) => {
    const read = (name) => readFileSync(join(secrets, `${name}.pem`));
    async function greet(name) {
      const socket = connect({
        host: '127.0.0.1',
        port: Number(new URL(servers[0].route).port),
        ca: read('route'),
        cert: read(name),
        key: read(`${name}-key`),
      });
      const reply = await once(socket, 'data').then(String, (error) => error.code);
      socket.destroy();
      return reply;
    }
    assert.match(await greet('route'), /^INFO /);
    assert.match(await greet('client'), /^ERR_SSL_|^ECONNRESET$/);
  }),
);

test.run();
