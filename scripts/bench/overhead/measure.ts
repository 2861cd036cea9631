import { readdirSync, statSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../../protocol/errors.js';
import { sum } from '../../../benchmarks/report/statistics.js';
import type { StartNats } from './cluster.js';
import {
  EQUAL_WORK,
  FOLDERS,
  gaiaRun,
  launchInspect,
  launchPeer,
  type Trial,
} from './contenders.js';
import type { Usage } from './launch.js';
import { Referee } from './referee.js';
import { researchScript } from './research/script.js';
import { CONTENDERS, type Contender, type Measurement } from './results.js';
import { answerTo, notesScript, writeDataset, type Job } from './workload.js';

const BLOCK_BYTES = 512;

export interface Equipment {
  peerFolder: string;
  inspectFolder: string;
  /** For each measured process, such as `--cpu-prof`. */
  nodeOptions: string[];
  startNats: StartNats;
}

/** Runs one contender in a new process and folder. Throws unless it did exactly the job. */
export async function measure(
  contender: Contender,
  job: Job,
  equipment: Equipment,
): Promise<Measurement> {
  const folder = await mkdtemp(join(tmpdir(), 'lilith-bench-'));
  const script = job.isResearch ? researchScript : notesScript(job);
  const referee = new Referee(job, script, contender !== 'lilith-defaults');
  try {
    await writeDataset(join(folder, FOLDERS.data), job, script);
    const trial = { job, folder, modelUrl: await referee.listen(), ...equipment };
    const started = performance.now();
    const { output, ...usage } = await run(contender, trial);
    const wallMs = performance.now() - started;
    const fault = referee.fault() ?? wrongAnswerIn(output, job);
    if (fault) throw new Error(`${fault}.`);
    return {
      contender,
      job,
      wallMs,
      ...usage,
      storeBytes: bytesUnder(join(folder, FOLDERS.store)),
      diskBytes: bytesUnder(join(folder, FOLDERS.home)),
      helperCalls: referee.helperCalls,
      load: loadavg()[0] ?? 0,
    };
  } catch (cause) {
    throw new Error(`${CONTENDERS[contender]} failed. ${referee.firstFault ?? messageOf(cause)}`, {
      cause,
    });
  } finally {
    referee.close();
    await rm(folder, { recursive: true, force: true });
  }
}

async function run(
  contender: Contender,
  trial: Trial & Equipment,
): Promise<Usage & { output: string }> {
  switch (contender) {
    case 'lilith':
      return gaiaRun(trial, [...EQUAL_WORK, '--workers', '1']).ended;
    case 'lilith-defaults':
      return gaiaRun(trial, []).ended;
    case 'lilith-cluster':
      return (await import('./cluster.js')).runOnCluster(trial, trial.startNats);
    case 'inspect-ai':
      return launchInspect(trial, trial.inspectFolder).ended;
    default:
      return (await launchPeer(trial, contender, trial.peerFolder)).ended;
  }
}

/** Every contender prints its answers as `report.json` has them. */
export function wrongAnswerIn(output: string, job: Job): string | undefined {
  const { tasks } = JSON.parse(output) as { tasks: { task_id: string; answer: unknown }[] };
  const answers = new Map(tasks.map(({ task_id, answer }) => [task_id, answer]));
  for (let task = 0; task < job.tasks; task++) {
    const answer = answers.get(String(task));
    if (answer !== answerTo(task)) return `Task ${task} answered ${JSON.stringify(answer)}`;
  }
  return undefined;
}

/** A sparse file counts as what it occupies. */
function bytesUnder(folder: string): number {
  if (!statSync(folder, { throwIfNoEntry: false })) return 0;
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .map((name) => statSync(join(folder, name)))
    .filter((stats) => stats.isFile());
  return sum(files.map(({ size, blocks }) => Math.min(size, blocks * BLOCK_BYTES)));
}
