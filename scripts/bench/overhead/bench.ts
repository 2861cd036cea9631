// Measures what a step costs in Lilith and in its peers, against one scripted model.
import { readFile, writeFile } from 'node:fs/promises';
import { availableParallelism, cpus, type } from 'node:os';
import { resolve } from 'node:path';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { toJson } from '../../../benchmarks/report/files.js';
import type { StartNats } from './cluster.js';
import { cpuMsPerStep } from './figures.js';
import { timeHelp } from './help.js';
import { measure, type Equipment } from './measure.js';
import {
  DEFAULT_INSPECT_FOLDER,
  DEFAULT_PEER_FOLDER,
  installInspect,
  installPeers,
  pinnedPeers,
} from './peer-folder.js';
import { missedRequirements } from './requirements.js';
import { Contender, FRAMEWORKS, Results, ScenarioName, type Measurement } from './results.js';
import { SCENARIOS } from './scenarios.js';
import { updateDocs } from './views/docs.js';
import { formatNumber } from './views/markdown.js';
import { sectionsOf } from './views/sections.js';

const NAMES = [...Object.keys(SCENARIOS), 'help'];

interface Flags {
  only?: Contender[];
  tasks?: number;
  reads?: number;
  rounds: number;
  peers: string;
  inspect: string;
  nodeOption?: string[];
  json?: string;
  from?: string;
  docs?: boolean;
}

function count(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number above 0.');
}

function contenders(text: string): Contender[] {
  const names = Contender.array().safeParse(text.split(','));
  if (names.success) return names.data;
  throw new InvalidArgumentError(`Choose from ${Contender.options.join(', ')}.`);
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function benchCommand(startNats: StartNats): Command {
  return new Command('npm run bench --')
    .description('Measure Lilith beside its peers, on a scripted model')
    .addArgument(new Argument('[scenario...]', 'default: all').choices(NAMES))
    .option('--only <a,b>', `only these contenders: ${Contender.options.join(', ')}`, contenders)
    .option('--tasks <n>', "in place of each scenario's own number", count)
    .option('--reads <n>', 'tool calls in each task, except in research', count)
    .option('--rounds <n>', 'how often each scenario runs', count, 1)
    .option('--peers <dir>', 'where the peers are, or are to be installed', DEFAULT_PEER_FOLDER)
    .option(
      '--inspect <dir>',
      "the same for Inspect AI's virtual environment",
      DEFAULT_INSPECT_FOLDER,
    )
    .option('--node-option <flag>', 'for each measured process; may be repeated', collect)
    .option('--json <file>', 'write the measurements there, as each scenario ends')
    .option('--from <file>', 'start from these measurements, and run only the scenarios named')
    .option('--docs', 'rewrite the tables, chart and JSON of docs/performance.md')
    .addHelpText('after', '\nExample:\n  npm run bench -- cpu --only lilith,http --tasks 200')
    .action((names: string[], flags: Flags) => bench(names, flags, startNats));
}

async function bench(names: string[], flags: Flags, startNats: StartNats): Promise<void> {
  const { from, json, nodeOption: nodeOptions = [] } = flags;
  const folders = { peerFolder: resolve(flags.peers), inspectFolder: resolve(flags.inspect) };
  const equipment = { ...folders, nodeOptions, startNats };
  const results = from ? Results.parse(JSON.parse(await readFile(from, 'utf8'))) : noResults();

  for (const name of names.length > 0 || from ? names : NAMES) {
    const scenario = ScenarioName.safeParse(name).data;
    if (scenario) results.scenarios[scenario] = await runScenario(scenario, flags, equipment);
    else results.help = timeHelp();
    if (json) await writeFile(json, toJson(results));
  }

  const sections = Object.values(sectionsOf(results)).filter((section) => section !== undefined);
  process.stdout.write(`${sections.join('\n\n')}\n`);
  if (flags.docs) await updateDocs(results);
  for (const missed of missedRequirements(results)) {
    process.stderr.write(`${missed}\n`);
    process.exitCode = 1;
  }
}

function noResults(): Results {
  const processor = `${availableParallelism()} cores of ${cpus()[0]?.model.trim()}`;
  const machine = `Node ${process.versions.node} on ${type()}, with ${processor}`;
  return { machine, peers: pinnedPeers(), scenarios: {} };
}

async function runScenario(
  name: ScenarioName,
  flags: Flags,
  equipment: Equipment,
): Promise<Measurement[]> {
  const { job: usual, contenders, isAllAtOnce } = SCENARIOS[name];
  const { tasks = usual.tasks, only } = flags;
  const reads = usual.isResearch ? usual.reads : (flags.reads ?? usual.reads);
  const chosen = only?.filter((contender) => contenders.includes(contender)) ?? contenders;
  if (chosen.some((contender) => FRAMEWORKS.includes(contender))) {
    installPeers(equipment.peerFolder);
  }
  if (chosen.includes('inspect-ai')) installInspect(equipment.inspectFolder);

  const concurrency = isAllAtOnce ? tasks : Math.min(tasks, usual.concurrency);
  const job = { ...usual, tasks, reads, concurrency };
  const oneTask = { ...job, tasks: 1, concurrency: 1, latencyMs: 0 };

  const runs: Measurement[] = [];
  for (let round = 1; round <= flags.rounds; round++) {
    for (const contender of chosen) {
      const base = isAllAtOnce ? await measure(contender, oneTask, equipment) : undefined;
      const run = await measure(contender, job, equipment);
      runs.push({ ...run, basePeakBytes: base?.peakBytes });
      const cost = `${formatNumber(cpuMsPerStep(run))} ms of CPU a step`;
      process.stderr.write(`${name}, round ${round}: ${contender} took ${cost}\n`);
    }
  }
  return runs;
}
