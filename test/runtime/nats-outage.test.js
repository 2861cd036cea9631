import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { connectTo, NatsUnreachable } from '../../dist/runtime/nats/connection.js';
import { testWithNats, withNats } from '../support/nats.js';
import { until } from '../support/until.js';
import { withNatsRig } from './support/nats-rig.js';

testWithNats(test)(
  'a small record that is written while NATS is away is not taken for a large one',
  () =>
    withNatsRig(async (rig, server) => {
      const held = rig.world.hold('slow');
      const played = rig.play([['read', 'slow']]);
      await held.reached;
      await server.kill();
      await until(() => !rig.backend.broker.connection.info);
      const { journal } = rig.backend;
      const append = journal.append.bind(journal);
      const appending = new Promise((resolve) => {
        journal.append = (...args) => (resolve(), append(...args));
      });

      held.release('done');
      await appending;
      await server.restart();

      assert.equal(await played, ['done']);
      assert.is(await rig.countIn('files'), 0);
    }),
);

/** A client whose every dial waits in `dials` until the test lets it through to the server. */
function withGate(use) {
  return withNats({}, async ({ port }) => {
    const dials = [];
    const gate = createServer((socket) => dials.push(socket));
    await once(gate.listen(0, '127.0.0.1'), 'listening');
    async function admit(index) {
      const socket = await until(() => dials[index]);
      pipeline(socket, connect(port, '127.0.0.1'), socket, () => {});
    }
    const servers = [`127.0.0.1:${gate.address().port}`];
    const [connection] = await Promise.all([connectTo({ servers }), admit(0)]);
    const events = [];
    void (async () => {
      for await (const { type } of connection.status()) events.push(type);
    })();
    try {
      await use({ connection, dials, admit, events });
    } finally {
      for (const socket of dials) socket.destroy();
      gate.close();
      await connection.close();
    }
  });
}

testWithNats(test)('a dial that gets through too late leaves the next connection alone', () =>
  withGate(async ({ connection, dials, admit, events }) => {
    dials[0].destroy();
    await admit(2);
    await until(() => events.includes('reconnect'));

    await once(dials[1].resume().end('INFO {}\r\n'), 'close');
    await connection.flush().catch(() => {});

    assert.is(events.filter((type) => type === 'disconnect').length, 1);
  }),
);

testWithNats(test)('a silent server is left even while an upload to it is stuck', () =>
  withGate(async ({ connection, dials, admit, events }) => {
    dials[0].unpipe().pause();
    for (let count = 0; count < 64; count++) connection.publish('upload', Buffer.alloc(1e6));

    // As two pings with no reply would.
    await connection.reconnect();
    await admit(1);

    await until(() => events.includes('reconnect'));
    await connection.flush();
    assert.is(dials.length, 2);
  }),
);

test('a server that drops the TLS handshake counts as down, so a node tries again', async () => {
  const server = createServer((socket) => {
    socket.write('INFO {"tls_required":true}\r\n');
    socket.once('data', () => socket.end());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const servers = [`tls://127.0.0.1:${server.address().port}`];
  const error = await connectTo({ servers }).catch((cause) => cause);
  server.close();

  assert.instance(error, NatsUnreachable);
  assert.match(error.message, 'TLS connection');
});

test.run();
