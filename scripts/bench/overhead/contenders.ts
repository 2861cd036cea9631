import { cp, mkdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { CHECKOUT, launch, launchTree, type Launched } from './launch.js';
import { PEER_SOURCES, pythonIn } from './peer-folder.js';
import type { Contender } from './results.js';
import { ATTACHMENT, type Job } from './workload.js';

export const LILITH = join(CHECKOUT, 'bin/lilith');

/** Each of these is in a run's own folder. */
export const FOLDERS = { data: 'data', home: 'home', store: 'home/store' };

/** What the peers have no counterpart of is switched off. */
export const EQUAL_WORK = [
  ...['--tools', 'read_file'],
  ...['--no-supervisor', '--no-compaction', '--no-heuristics'],
];

/** One contender's turn at a job. */
export interface Trial {
  job: Job;
  folder: string;
  modelUrl: string;
  nodeOptions: string[];
}

export function launchLilith(trial: Trial, args: string[], home = FOLDERS.home): Launched {
  const nodeArgs = [...trial.nodeOptions, ...args];
  const env = {
    LILITH_HOME: join(trial.folder, home),
    LILITH_MODEL: 'scripted',
    OPENAI_BASE_URL: trial.modelUrl,
    OPENAI_API_KEY: 'unused',
    LILITH_ALLOW_HOSTS: new URL(trial.modelUrl).hostname,
  };
  return trial.job.isResearch
    ? launchTree([process.execPath, ...nodeArgs], trial.folder, env)
    : launch(nodeArgs, trial.folder, env);
}

export function gaiaRun(trial: Trial, flags: string[]): Launched {
  const { concurrency, reads } = trial.job;
  return launchLilith(trial, [
    ...[LILITH, 'gaia', 'run', FOLDERS.data, '--json', ...flags],
    ...['--concurrency', String(concurrency), '--max-tool-calls', String(2 * reads)],
  ]);
}

export function launchInspect({ folder, job, modelUrl }: Trial, environment: string): Launched {
  const order = JSON.stringify({ ...job, ...FOLDERS, modelUrl });
  return launchTree([pythonIn(environment), join(PEER_SOURCES, 'research.py'), order], folder);
}

/** The drivers run from a copy, beside a link to the installed packages. */
export async function launchPeer(
  trial: Trial,
  peer: Contender,
  peerFolder: string,
): Promise<Launched> {
  const { folder, job, modelUrl, nodeOptions } = trial;
  await cp(PEER_SOURCES, join(folder, 'peers'), { recursive: true });
  await symlink(join(peerFolder, 'node_modules'), join(folder, 'node_modules'));
  await mkdir(join(folder, FOLDERS.store), { recursive: true });
  const order = { ...job, ...FOLDERS, attachment: ATTACHMENT, peer, modelUrl };
  return launch([...nodeOptions, 'peers/main.js', JSON.stringify(order)], folder);
}
