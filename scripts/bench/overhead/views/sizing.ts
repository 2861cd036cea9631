import { figureOf, type Figure } from '../figures.js';
import type { Measurement } from '../results.js';
import { stepsOf } from '../workload.js';
import { formatCount, table } from './markdown.js';

const NODE_COUNTS = [10, 100, 1000];
const NATS_SERVERS = 3;

// docs/performance.md gives the source of each of these.
const TASKS_PER_NODE = 200;
const SECONDS_PER_STEP = 5;
const DRIVER_RESULTS_PER_SECOND = 280;
const STREAM_APPENDS_PER_SECOND = 12_000;

/** What clusters of several sizes would ask of each shared part, at the measured cost of a step. */
export function sizingTable(runs: Measurement[] = []): string | undefined {
  const job = runs.find(({ cluster }) => cluster)?.job;
  if (!job) return undefined;
  const perStep = (total: Figure): number => figureOf(total, 'lilith-cluster', runs) / stepsOf(job);
  const nodeMs = perStep(({ cpuMs }) => cpuMs);
  const natsMs = perStep(({ cluster }) => cluster?.natsCpuMs ?? NaN);
  const appends = perStep(({ cluster }) => cluster?.appends ?? NaN);

  const rows = NODE_COUNTS.map((nodes) => {
    const stepRate = (nodes * TASKS_PER_NODE) / SECONDS_PER_STEP;
    const driverLoad = stepRate / (job.reads + 1) / DRIVER_RESULTS_PER_SECOND;
    const streamLoad = (stepRate * appends) / STREAM_APPENDS_PER_SECOND;
    return [
      formatCount(nodes),
      stepRate,
      (stepRate * nodeMs) / 1000 / nodes,
      (stepRate * natsMs) / 1000 / NATS_SERVERS,
      percent(driverLoad),
      percent(streamLoad),
      limitsOf({ "a run's driver": driverLoad, 'the journal stream': streamLoad }),
    ];
  });
  const head = ['Nodes', 'Steps/s', 'Cores a node', 'Cores a NATS server'];
  return table([[...head, "A run's driver", 'Journal stream', 'Over its limit'], ...rows]);
}

function percent(share: number): string {
  return `${formatCount(Math.round(100 * share))}%`;
}

/** The parts that are asked for more than they can do, the worst first. */
function limitsOf(loads: Record<string, number>): string {
  const over = Object.entries(loads).filter(([, load]) => load > 1);
  const names = over.sort(([, left], [, right]) => right - left).map(([name]) => name);
  return names.join(', then ') || 'nothing';
}
