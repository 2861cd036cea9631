import {
  cpuMsPerStep,
  cpuMsPerTask,
  figureOf,
  memoryKbPerTask,
  privateMb,
  ranked,
  storeKbPerStep,
  type Figure,
} from '../figures.js';
import { CONTENDERS, type Measurement, type Results } from '../results.js';
import { stepsOf } from '../workload.js';
import { formatCount, formatNumber, table } from './markdown.js';
import { sizingTable } from './sizing.js';

type Columns = Record<string, Figure>;

function perStep(total: (run: Measurement) => number | undefined): Figure {
  return (run) => (total(run) ?? NaN) / stepsOf(run.job);
}

const CPU: Columns = { 'CPU, ms a step': cpuMsPerStep };
const RATE: Columns = { 'Steps/s': (run) => (1000 * stepsOf(run.job)) / run.wallMs };
const PEAK: Columns = { 'Peak memory, MB': (run) => run.peakBytes / 1e6 };
const PRIVATE: Columns = { 'Private, MB': privateMb };
const STORE: Columns = { 'Store, KB a step': storeKbPerStep };
const DISK: Columns = { 'All files, KB a step': perStep((run) => run.diskBytes / 1000) };
const MEMORY: Columns = { 'Memory, KB a task': memoryKbPerTask };
const HELPERS: Columns = { 'Helper calls a task': (run) => run.helperCalls / run.job.tasks };
const RESEARCH: Columns = {
  'CPU, ms a task': cpuMsPerTask,
  'Tasks/s': (run) => (1000 * run.job.tasks) / run.wallMs,
};
const CLUSTER: Columns = {
  'Node CPU, ms a step': cpuMsPerStep,
  'NATS CPU, ms a step': perStep((run) => run.cluster?.natsCpuMs),
  'Command CPU, ms a step': perStep((run) => run.cluster?.clientCpuMs),
  'Journal appends a step': perStep((run) => run.cluster?.appends),
};

function captionOf({ job }: Measurement, runs: Measurement[]): string {
  const model = job.latencyMs > 0 ? `a model that takes ${job.latencyMs / 1000} s` : 'no latency';
  const work = `${formatCount(job.tasks)} tasks of ${job.reads} ${job.isResearch ? 'calls' : 'reads'}`;
  const load = Math.max(...runs.map((run) => run.load)).toFixed(1);
  return `${work}, ${formatCount(job.concurrency)} at once, with ${model}. Load up to ${load}.`;
}

/** A row for each contender, in the order of the first column. */
function scenarioTable(runs: Measurement[] | undefined, columns: Columns): string | undefined {
  if (!runs?.[0]) return undefined;
  const figures = Object.values(columns);
  const rows = ranked(figures[0] ?? cpuMsPerStep, runs).map((contender) => [
    CONTENDERS[contender],
    ...figures.map((figure) => figureOf(figure, contender, runs)),
  ]);
  return `${captionOf(runs[0], runs)}\n\n${table([['Runtime', ...Object.keys(columns)], ...rows])}`;
}

function helpLine({ help }: Results): string | undefined {
  if (!help) return undefined;
  const [lilith, node] = [help.lilithMs, help.nodeMs].map(formatNumber);
  return `\`lilith --help\` takes ${lilith} ms, and \`node -e 0\` takes ${node} ms.`;
}

function setUpLine({ machine, peers }: Results): string {
  const versions = Object.entries(peers).map(([name, version]) => `\`${name}\` ${version}`);
  return `${machine}. The peers are ${versions.join(', ')}.`;
}

/** Markdown, under the names that docs/performance.md marks. What was not run is undefined. */
export function sectionsOf(results: Results): Record<string, string | undefined> {
  const { cpu, long, research, store, memory, crowd, cluster } = results.scenarios;
  return {
    'set-up': setUpLine(results),
    cpu: scenarioTable(cpu, { ...CPU, ...RATE, ...PEAK, ...PRIVATE, ...STORE, ...HELPERS }),
    long: scenarioTable(long, { ...CPU, ...RATE, ...PEAK, ...PRIVATE, ...STORE }),
    research: scenarioTable(research, { ...RESEARCH, ...HELPERS }),
    store: scenarioTable(store, { ...STORE, ...DISK, ...CPU }),
    memory: scenarioTable(memory, { ...MEMORY, ...PEAK, ...CPU }),
    crowd: scenarioTable(crowd, { ...MEMORY, ...PEAK, ...CPU }),
    cluster: scenarioTable(cluster, { ...CLUSTER, ...RATE }),
    sizing: sizingTable(cluster),
    help: helpLine(results),
  };
}
