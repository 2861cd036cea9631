// npm run bench:cluster -- [scaling] [failover] [saturation] [--replicas 1|3] [--rounds N]
import { availableParallelism, loadavg } from 'node:os';
import { parseArgs } from 'node:util';
import { withWorkbench } from './workbench.js';

const LEAST_SPEED_UP = 3.6;
const LEASE_SECONDS = 3;
const GRACE_SECONDS = 2;

/** With more, the bursts of four nodes and three NATS servers queue for two cores. */
const SCALING_SLOTS = 2;
const FAILOVER_SLOTS = 4;
const TASK = { turns: 10, latencyMs: 200 };
const TASKS_PER_SLOT = 5;
const WARM_UP = { turns: 5, latencyMs: 0 };
const WARM_UP_TASKS_PER_NODE = 60;

const SATURATING = [
  { taskCount: 1000, turns: 1 },
  { taskCount: 200, turns: 10 },
];
/** More than the tasks in flight, whose results are still to come in any case. */
const LEAST_BACKLOG = 200;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { replicas: { type: 'string', default: '3' }, rounds: { type: 'string', default: '3' } },
});
const [replicas, rounds] = [Number(values.replicas), Number(values.rounds)];

const round = (number) => Number(number.toFixed(2));
const median = (numbers) => numbers.toSorted((left, right) => left - right)[numbers.length >> 1];

function judge(isMet, claim) {
  console.log(`${isMet ? 'Met' : 'MISSED'}: ${claim}\n`);
  if (!isMet) process.exitCode = 1;
}

/** A step is one model call, with the tool call that it asks for. */
async function measure(bench, work) {
  const { seconds, nodeCpuMs, natsCpuMs } = await bench.run(work);
  return {
    nodes: bench.liveNodes.length,
    tasks: work.taskCount,
    'steps a task': work.turns,
    'tasks/s': round(work.taskCount / seconds),
    'node ms/step': round(nodeCpuMs / bench.calls.length),
    'NATS ms/step': round(natsCpuMs / bench.calls.length),
    'cores used': round((nodeCpuMs + natsCpuMs) / 1000 / seconds),
    load: round(loadavg()[0]),
  };
}

async function warmUp(bench, nodes) {
  await bench.growTo(nodes);
  await bench.run({ ...WARM_UP, taskCount: WARM_UP_TASKS_PER_NODE * nodes });
}

function scaling() {
  return withWorkbench(
    { replicas, concurrency: SCALING_SLOTS, leaseSeconds: 30 },
    async (bench) => {
      const rows = [];
      for (const nodes of [1, 4]) {
        await warmUp(bench, nodes);
        const work = { ...TASK, taskCount: nodes * SCALING_SLOTS * TASKS_PER_SLOT };
        for (let count = 0; count < rounds; count++) rows.push(await measure(bench, work));
      }
      console.table(rows);
      const rateOf = (count) =>
        median(rows.filter(({ nodes }) => nodes === count).map((row) => row['tasks/s']));
      const speedUp = round(rateOf(4) / rateOf(1));
      judge(speedUp >= LEAST_SPEED_UP, `four nodes do ${speedUp} times the work of one`);
    },
  );
}

/** Kills one of two nodes, and times each task that it had in hand until its next model call. */
async function timeFailover(bench, { taskCount, turns, killAtCall }) {
  await bench.growTo(2);
  await bench.run({ ...WARM_UP, taskCount: 4 * FAILOVER_SLOTS });
  let victim;
  const onCall = ({ node, at }) => {
    if (bench.calls.length !== killAtCall) return;
    victim = { node, at };
    void bench.fleet.named(node).kill();
  };
  await bench.run({ ...TASK, taskCount, turns, onCall });
  const [own, others] = [true, false].map((isOwn) =>
    bench.calls.filter(({ node }) => (node === victim.node) === isOwn),
  );
  const waits = [...new Set(own.map(({ question }) => question))]
    .flatMap((question) => others.find((call) => call.question === question) ?? [])
    .map(({ at }) => (at - victim.at) / 1000);
  if (waits.length === 0) throw new Error('The killed node had no task in hand.');
  return {
    moved: waits.length,
    'first, s': round(Math.min(...waits)),
    'last, s': round(Math.max(...waits)),
  };
}

const NO_SLOT = 'no slot for 8 s';
const FAILOVERS = {
  'free slots': { taskCount: FAILOVER_SLOTS, turns: 10, killAtCall: 4 * FAILOVER_SLOTS },
  'long queue': { taskCount: 10 * FAILOVER_SLOTS, turns: 5, killAtCall: 14 * FAILOVER_SLOTS },
  [NO_SLOT]: { taskCount: 3 * FAILOVER_SLOTS, turns: 40, killAtCall: 8 * FAILOVER_SLOTS },
};

function failover() {
  const options = { replicas, concurrency: FAILOVER_SLOTS, leaseSeconds: LEASE_SECONDS };
  return withWorkbench(options, async (bench) => {
    const rows = [];
    for (const [name, work] of Object.entries(FAILOVERS)) {
      for (let count = 0; count < rounds; count++) {
        rows.push({ case: name, ...(await timeFailover(bench, work)), load: round(loadavg()[0]) });
      }
    }
    console.table(rows);
    const judged = rows.filter((row) => row.case !== NO_SLOT);
    const worst = Math.max(...judged.map((row) => row['last, s']));
    console.log(`"${NO_SLOT}" is not judged: a full node takes nothing over until a task ends.`);
    judge(
      worst <= LEASE_SECONDS + GRACE_SECONDS,
      `with a lease of ${LEASE_SECONDS} s, every other task moved within ${worst} s`,
    );
  });
}

/** One-step tasks end faster than the driver takes their results in, so at last it works alone. */
function driverRateOf({ calls, results }) {
  const lastCallAt = calls.at(-1).at;
  const backlog = results.filter((at) => at > lastCallAt);
  return backlog.length < LEAST_BACKLOG
    ? 'no backlog'
    : round(backlog.length / ((backlog.at(-1) - lastCallAt) / 1000));
}

function saturation() {
  return withWorkbench({ replicas, concurrency: 64, leaseSeconds: 30 }, async (bench) => {
    const rows = [];
    await warmUp(bench, 2);
    for (const work of SATURATING) {
      for (let count = 0; count < rounds; count++) {
        const row = await measure(bench, { ...work, latencyMs: 0 });
        rows.push({ ...row, 'driver alone, tasks/s': driverRateOf(bench) });
      }
    }
    console.table(rows);
  });
}

const BENCHMARKS = { scaling, failover, saturation };
for (const name of positionals.length > 0 ? positionals : Object.keys(BENCHMARKS)) {
  if (!Object.hasOwn(BENCHMARKS, name)) throw new Error(`There is no benchmark ${name}.`);
  console.log(`${name}: ${replicas} NATS servers, ${availableParallelism()} cores`);
  await BENCHMARKS[name]();
}
