// The long chaos run: npm run chaos -- [--seed N]. It needs Linux, root and iproute2.
import { parseArgs } from 'node:util';
import { withFolder } from '../support/folder.js';
import { natsServerPath } from '../support/nats.js';
import { runOnMainland, startSplitCluster } from './network.js';
import { runChaos } from './scenario.js';

const RUN = {
  taskCount: 300,
  window: 18,
  timeLimitMs: 360_000,
  faults: [
    ...Array(3).fill('kill a node'),
    ...Array(2).fill('freeze a node past its lease'),
    'restart a node on its disk',
    'restart a node with an empty disk',
    "kill the journal's leader",
    'kill the meta leader',
    "cut off a node and the journal's leader",
  ],
};

function say(line) {
  console.log(`${(performance.now() / 1000).toFixed(1).padStart(6)} s  ${line}`);
}

async function run(seed, network, folder) {
  say(`seed ${seed}: ${RUN.taskCount} tasks, three nodes, three NATS servers`);
  const nats = await startSplitCluster(network, folder);
  try {
    const { problems, counts } = await runChaos(nats, { ...RUN, seed, say });
    console.table(counts);
    for (const problem of problems) console.log(problem);
    console.log(`${problems.length} problems found.`);
    return problems.length === 0 ? 0 : 1;
  } finally {
    await nats.close();
  }
}

function refuse(why) {
  console.error(why);
  return 2;
}

function main({ seed, network }) {
  if (!/^\d{1,9}$/.test(seed)) return refuse('--seed must be a whole number.');
  if (!natsServerPath) return refuse('There is no nats-server: run node scripts/nats-server.js.');
  if (process.platform !== 'linux' || process.getuid() !== 0) {
    return refuse('The partition needs network namespaces: run this on Linux, as root.');
  }
  if (network) return withFolder({}, (folder) => run(Number(seed), network, folder));
  const name = `lilith-chaos-${process.pid}`;
  return runOnMainland(name, [...process.argv.slice(0, 2), '--seed', seed, '--network', name]);
}

const options = { seed: { type: 'string', default: '1' }, network: { type: 'string' } };
// An exit, unlike a death by signal, lets the nodes be ended too.
if (process.argv.includes('--network')) {
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
}
process.exit(await main(parseArgs({ options }).values));
