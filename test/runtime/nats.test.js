import { readFile } from 'node:fs/promises';
import { NatsError } from 'nats';
import { test as anyTest } from 'uvu';
import * as assert from 'uvu/assert';
import { decode, encode } from '../../dist/protocol/codec.js';
import { FILES_BUCKET, STREAMS, SUBJECTS } from '../../dist/runtime/nats/names.js';
import { checkServerVersion } from '../../dist/runtime/nats/streams.js';
import { startNatsCluster, testWithNats } from '../support/nats.js';
import { until } from '../support/until.js';
import { totalQuery } from './support/actors.js';
import { withNatsRig } from './support/nats-rig.js';
import { failureOf } from './support/rig.js';

const test = testWithNats(anyTest);

/** Loses what a node publishes on matching subjects, and returns the list of it. */
function silence(rig, subjects) {
  const { broker } = rig.backend;
  const signal = broker.signal.bind(broker);
  const lost = [];
  broker.signal = (subject, bytes) =>
    subjects.test(subject) ? lost.push(String(bytes)) : signal(subject, bytes);
  return lost;
}

const stopServing = (rig) => rig.backend.delivery.serveOnly(() => false);

anyTest('replicas are refused on a server whose fence lets two rivals through', () => {
  assert.throws(() => checkServerVersion('2.9.10', 3), /2\.9\.10, which can fork.*2\.10\.27/);
  assert.throws(() => checkServerVersion('2.10.9', 2), /can fork/);
  for (const [version, replicas] of [
    ['2.9.10', 1],
    ['2.10.27', 3],
    ['2.15.1', 3],
  ]) {
    checkServerVersion(version, replicas);
  }
});

test('a node that is silent past its lease is fenced, and sends nothing more, not even an ack', () =>
  withNatsRig(
    async (rig) => {
      const held = rig.world.hold('slow');
      await rig.runtime.tell(
        rig.puppet(),
        [
          ['read', 'slow'],
          ['write', 'pay'],
          ['read', 'last'],
        ],
        'job',
      );
      await held.reached;
      await stopServing(rig);
      const unsent = silence(rig, /^\$JS\.ACK/);
      const peer = await rig.addPeer({ serves: false });
      // So that the old node learns of the takeover only from the fence.
      silence(peer, /^lilith\.ring/);
      const last = rig.world.hold('last');
      await peer.serve();
      await last.reached;

      held.release('stale');
      await rig.event(({ reason }) => reason === 'fenced');
      await rig.runtime.idle();

      assert.equal(
        unsent.filter((reply) => reply !== '+WPI'),
        [],
      );
      assert.is(await rig.countIn('wake'), 1);
      last.release();
      assert.equal(await peer.play([], { id: 'job' }), ['ok', 'ok', 'ok']);
      assert.is(rig.world.count('pay'), 1);
    },
    { leaseMs: 500 },
  ));

test('a node that has been replaced is told so, and stops in the middle of its step', () =>
  withNatsRig(
    async (rig) => {
      const held = rig.world.hold('slow');
      await rig.runtime.tell(rig.puppet(), [['read', 'slow']]);
      await held.reached;
      await stopServing(rig);
      silence(rig, /^\$JS\.ACK/);

      await rig.addPeer();

      assert.ok(await rig.event(({ reason }) => reason === 'fenced'));
    },
    { leaseMs: 500 },
  ));

test('erasing a scope stops its steps in flight, on whichever node they run', () =>
  withNatsRig(async (rig) => {
    const held = rig.world.hold('slow');
    await rig.runtime.tell(rig.puppet(), [['read', 'slow']]);
    await held.reached;
    const peer = await rig.addPeer({ serves: false });

    await peer.backend.scopes.renew(peer.scope);
    await rig.runtime.idle();

    assert.is(await rig.countIn('journal'), 0);
    assert.is(await rig.countIn('wake'), 0);
  }));

test('a second message does not steal a healthy actor, and is handled by its holder', () =>
  withNatsRig(async (rig) => {
    const held = rig.world.hold('slow');
    const first = rig.play([['read', 'slow']]);
    await held.reached;
    await stopServing(rig);
    const peer = await rig.addPeer();

    const second = peer.play([['read', 'next']]);
    await until(
      async () => (await rig.countIn('inbox')) === 2 && (await rig.countIn('wake')) === 1,
    );
    held.release();

    assert.equal(await Promise.all([first, second]), [['ok'], ['ok']]);
    assert.is(rig.world.count('slow'), 1);
    assert.is(new Set(rig.world.touches.map(({ thread }) => thread)).size, 1);
  }));

test("a process that exits hands over another's asks, and fails none of them", () =>
  withNatsRig(
    async (rig) => {
      await rig.addPeer();
      const held = rig.world.hold('slow');
      const running = rig.play([['ask', 'child', [['read', 'slow']]]]);
      const waiting = rig.play([['read', 'next']]);
      await held.reached;
      await until(async () => (await rig.countIn('inbox')) === 3);

      await rig.stopPeers();
      await rig.serve();

      assert.equal(await Promise.all([running, waiting]), [[['ok']], ['ok']]);
    },
    { serves: false },
  ));

test('an append whose acknowledgement is lost is stored once, and not taken for a fence', () =>
  withNatsRig(async (rig) => {
    const { js } = rig.backend.broker;
    const publish = js.publish.bind(js);
    let sent = 0;
    js.publish = async (subject, ...rest) => {
      const ack = await publish(subject, ...rest);
      if (!subject.startsWith('lilith.journal')) return ack;
      sent++;
      throw NatsError.errorForCode('TIMEOUT');
    };

    assert.equal(
      await rig.play([
        ['write', 'pay'],
        ['read', 'look'],
      ]),
      ['ok', 'ok'],
    );
    await rig.settled();

    assert.equal(rig.events, []);
    assert.is(await rig.countIn('journal'), sent);
  }));

test('of two rivals that claim an actor with the same words, exactly one wins', () =>
  withNatsRig(async (rig) => {
    const peer = await rig.addPeer();
    const claim = ({ backend }, id) =>
      backend.journal.claim(
        rig.puppet(id).address,
        { position: 0, holder: null },
        { wake: 1, delivery: 1 },
      );

    for (let round = 0; round < 20; round++) {
      const won = await Promise.all([rig, peer].map((rival) => claim(rival, `actor-${round}`)));
      assert.equal(won.toSorted(), [false, true]);
    }
  }));

test('a node that has lost its claim, and not heard of it, still reads what was acknowledged', () =>
  withNatsRig(async (rig) => {
    const former = await rig.addPeer({ serves: false });
    const { address } = rig.counter();
    const gone = { wake: 999, delivery: 1 };
    assert.ok(await former.backend.journal.claim(address, { position: 0, holder: null }, gone));

    await rig.runtime.ask(rig.counter(), 5);

    assert.is(await former.runtime.query(address, totalQuery, null), 5);
  }));

test('mail whose wake-up a stale ack has deleted is still handled', () =>
  withNatsRig(
    async (rig) => {
      await rig.runtime.tell(rig.counter(), 5);
      // The claim of a node that then died.
      const dead = await rig.addPeer({ serves: false });
      await dead.backend.journal.claim(
        rig.counter().address,
        { position: 0, holder: null },
        { wake: 1, delivery: 1 },
      );
      await rig.backend.broker.remove(STREAMS.wake, 1);

      await rig.serve();
      await rig.settled();

      assert.is(await rig.runtime.ask(rig.counter(), 0), 5);
    },
    { serves: false, sweepMs: 50 },
  ));

test('an asker whose answer was lost finds it in the journal', () =>
  withNatsRig(
    async (rig) => {
      silence(rig, /^lilith\.answer/);

      assert.is(await rig.runtime.ask(rig.counter(), 5), 5);
    },
    { sweepMs: 50 },
  ));

test("more actors can be in hand at once than the server's default for pending acks", () =>
  withNatsRig(
    async (rig) => {
      const ids = Array.from({ length: 30 }, (_, index) => `actor-${index}`);
      // Each is suspended, so its wake-up stays unacknowledged, as a waiting parent's does.
      await Promise.all(ids.map((id) => rig.runtime.tell(rig.puppet(id), [['suspend']])));

      await rig.serve();

      await until(() => rig.events.length === ids.length);
      assert.equal(await rig.play([['read', 'child']]), ['ok']);
    },
    // This lowers the default, which is otherwise 1,000.
    { serves: false, config: 'jetstream { limits { max_ack_pending: 20 } }' },
  ));

test("records, mail and replies over NATS's size limit travel through the object store", () =>
  withNatsRig(
    async (rig) => {
      const big = 'x'.repeat(100_000);
      const moves = [
        ['set', 'key', big],
        ['large', 'result', 300_000],
        ['get', 'key'],
      ];
      assert.equal(await rig.play(moves), [null, 300_000, big]);
      await stopServing(rig);

      const peer = await rig.addPeer();

      assert.equal(await peer.play([['get', 'key']]), [big]);
    },
    { config: 'max_payload: 16384', sweepMs: 50 },
  ));

test('a snapshot frees the objects of the large records that it replaces, on any node', () =>
  withNatsRig(
    async (rig) => {
      const reader = await rig.addPeer({ serves: false });
      const total = () => reader.runtime.query(rig.counter().address, totalQuery, null);
      const objectsAfterSnapshot = async () => {
        await rig.runtime.ask(rig.counter(), { erase: true });
        await rig.runtime.ask(rig.counter(), 1);
        await rig.settled();
        return (await (await rig.backend.broker.js.views.os(FILES_BUCKET)).list()).length;
      };
      await rig.runtime.ask(rig.counter(), { keep: 'x'.repeat(11_000) });
      await rig.runtime.ask(rig.counter(), { keep: 'y'.repeat(11_900) });
      const { files } = reader.backend;
      const read = files.read.bind(files);
      // The reader has found a frame, and its object goes before it is read.
      files.read = async (...name) => {
        files.read = read;
        assert.is(await objectsAfterSnapshot(), 1);
        return read(...name);
      };

      assert.is(await total(), 0);
      await rig.stopPeers();
      await rig.restart({ losesCache: true });

      assert.is(await objectsAfterSnapshot(), 1);
    },
    { config: 'max_payload: 16384' },
  ));

test('an envelope of an unknown version is refused and kept, and harms no other actor', () =>
  withNatsRig(async (rig) => {
    const { broker, lanes } = rig.backend;
    const { address } = rig.counter('future');
    const position = await broker.store(
      SUBJECTS.inbox(address, 'mail'),
      encode({ version: 2, to: address }),
    );
    await broker.store(
      SUBJECTS.wake(address, await lanes.ensure({ role: 'counter', depth: 0, needs: [] })),
      encode({ version: 2 }),
    );

    assert.match(await until(() => rig.warnings[0]), /future.*version/);
    assert.is(await rig.runtime.ask(rig.counter(), 1), 1);
    assert.is(
      decode((await broker.next(STREAMS.inbox, SUBJECTS.inbox(address, '*'), position - 1)).data)
        .version,
      2,
    );
  }));

test('streams of a newer format are refused', () =>
  withNatsRig(async (rig) => {
    const description = JSON.stringify({ format: 2, id: crypto.randomUUID() });
    await rig.backend.broker.manager.streams.update(STREAMS.scopes, { description });

    assert.match((await failureOf(rig.openBackend())).message, /format 2.*Upgrade Lilith/);
  }));

test('on three servers every stream has three replicas, the object store too', async () => {
  const servers = await startNatsCluster(3);
  const check = async (rig) => {
    const { files, broker } = rig.backend;
    const content = Buffer.alloc(2_000_000, 'attachment');

    const path = await files.pathOf(rig.scope, await files.put(rig.scope, content));

    assert.ok(content.equals(await readFile(path)));
    for (const stream of Object.values(STREAMS)) {
      assert.is((await broker.manager.streams.info(stream)).config.num_replicas, 3, stream);
    }
  };
  await withNatsRig(check, { url: servers.url }).finally(servers.close);
});

anyTest.run();
