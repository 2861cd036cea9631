import { rm } from 'node:fs/promises';
import { setTimeout as pause } from 'node:timers/promises';
import { STREAMS } from '../../dist/runtime/nats/names.js';
import { until } from '../support/until.js';

/** Longer than it takes NATS to elect a leader, and a client to leave a silent server. */
const PARTITION_MS = 25_000;

async function leaderOf({ broker, nats }, stream) {
  const info = () => broker.persist(() => broker.manager.streams.info(stream));
  const name = await until(async () => (await info()).cluster.leader);
  return nats.servers.find((server) => server.name === name);
}

const journalLeader = (world) => leaderOf(world, STREAMS.journal);

async function metaGroupOf({ monitorPort }) {
  return (await (await fetch(`http://127.0.0.1:${monitorPort}/jsz`)).json()).meta_cluster;
}

async function metaLeader({ nats }) {
  const name = await until(async () => (await metaGroupOf(nats.servers[0])).leader);
  return nats.servers.find((server) => server.name === name);
}

/** Elections are random, so the journal's leader steps down until `server` has its place. */
async function moveJournalTo(world, server) {
  const stepDown = `$JS.API.STREAM.LEADER.STEPDOWN.${STREAMS.journal}`;
  await until(async () => {
    if ((await journalLeader(world)) === server) return true;
    await world.broker.persist(() => world.broker.connection.request(stepDown));
  });
  return server;
}

/** A second server may fail only when the first has caught up. */
export async function untilReplicated({ broker, nats }, say) {
  await nats.ready().catch(async () => {
    // A restarted 2.10.27 now and then does not catch up with the meta group.
    const peers = (await Promise.all(nats.servers.map(metaGroupOf))).flatMap(
      ({ replicas }) => replicas ?? [],
    );
    for (const { name } of peers.filter(({ current }) => !current)) {
      say(`${name} has not caught up, and is restarted`);
      await nats.servers.find((server) => server.name === name).restart();
    }
    await nats.ready();
  });
  for (const stream of Object.values(STREAMS)) {
    await until(async () => {
      const { cluster } = await broker.persist(() => broker.manager.streams.info(stream));
      return cluster.leader && cluster.replicas.every(({ current }) => current);
    });
  }
}

/** The server stays away until the others have stored something without it. */
async function killServer(world, { aim: server }) {
  const { broker } = world;
  await server.kill();
  const stored = async () =>
    (await broker.persist(() => broker.manager.streams.info(STREAMS.journal))).state.last_seq;
  await journalLeader(world);
  const before = await stored();
  world.allowMore();
  await until(async () => (await stored()) > before);
  await server.restart();
  return server.name;
}

/**
 * Each fault strikes in the middle of a call by `node` for `task`, and resolves with its victim's
 * name once it has been fixed. `aim` picks a NATS server, some time before.
 */
export const FAULTS = {
  'kill a node': {
    strike: ({ fleet }, { node }) =>
      fleet.replace(node, 'SIGKILL', { place: { ...node.place, home: `after-${node.name}` } }),
  },
  'stop a node cleanly': { strike: ({ fleet }, { node }) => fleet.replace(node, 'SIGTERM') },
  'restart a node on its disk': { strike: ({ fleet }, { node }) => fleet.replace(node, 'SIGKILL') },
  'restart a node with an empty disk': {
    strike: ({ fleet }, { node }) =>
      fleet.replace(node, 'SIGKILL', {
        inBetween: () => rm(fleet.project.path(node.place.home), { recursive: true }),
      }),
  },
  'freeze a node past its lease': {
    async strike({ workload }, { node, task }) {
      node.child.kill('SIGSTOP');
      await until(() => workload.whereabouts.get(task) !== node.name);
      node.child.kill('SIGCONT');
      return node.name;
    },
  },
  "kill the journal's leader": { aim: journalLeader, strike: killServer },
  'kill the meta leader': { aim: metaLeader, strike: killServer },
  'kill the leader of both the journal and the cluster': {
    aim: async (world) => moveJournalTo(world, await metaLeader(world)),
    strike: killServer,
  },
  "cut off a node and the journal's leader": {
    aim: (world) => moveJournalTo(world, world.nats.island.server),
    async strike(world) {
      const { island } = world.nats;
      await island.cut();
      await pause(PARTITION_MS);
      await island.join();
      return island.server.name;
    },
  },
};
