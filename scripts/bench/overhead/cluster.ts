import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { connect } from 'nats';
import { sum } from '../../../benchmarks/report/statistics.js';
import { EQUAL_WORK, gaiaRun, launchLilith, type Trial } from './contenders.js';
import { CHECKOUT, type Launched, type Usage } from './launch.js';
import type { Measurement } from './results.js';

const LILITH_NODE = join(CHECKOUT, 'bin/lilith-node');
const JOURNAL_STREAM = 'LILITH_JOURNAL';
const MS_PER_TICK = 10;

/** Starts three NATS servers as one cluster. */
export type StartNats = () => Promise<{
  url: string;
  servers: { pid: number }[];
  close(): Promise<void>;
}>;

type ClusterUsage = Usage & Pick<Measurement, 'cluster'> & { output: string };

/** Runs the job with `lilith gaia run --nats`, on one node. */
export async function runOnCluster(trial: Trial, startNats: StartNats): Promise<ClusterUsage> {
  if (process.platform !== 'linux') throw new Error("Only Linux tells the servers' CPU time.");
  const nats = await startNats();
  const natsCpuMs = async (): Promise<number> => sum(await Promise.all(nats.servers.map(cpuMsOf)));
  const flags = ['--role', 'all', '--workers', '1', '--concurrency', String(trial.job.concurrency)];
  const node = launchLilith(trial, [LILITH_NODE, ...flags, '--nats', nats.url], 'node');
  try {
    await Promise.race([readinessOf(node), node.ended]);
    const before = await natsCpuMs();
    const client = await gaiaRun(trial, [...EQUAL_WORK, '--nats', nats.url]).ended;
    const cluster = {
      natsCpuMs: (await natsCpuMs()) - before,
      clientCpuMs: client.cpuMs,
      appends: await appendsAt(nats.url),
    };
    node.child.kill('SIGTERM');
    return { ...(await node.ended), output: client.output, cluster };
  } finally {
    node.child.kill('SIGKILL');
    await nats.close();
  }
}

function readinessOf({ child }: Launched): Promise<void> {
  return new Promise((resolve) => {
    for (const log of [child.stdout, child.stderr]) {
      log?.on('data', (chunk) => /\bready\b/.test(String(chunk)) && resolve());
    }
  });
}

async function cpuMsOf({ pid }: { pid: number }): Promise<number> {
  const stat = await readFile(`/proc/${pid}/stat`, 'utf8');
  const afterName = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [userTicks, systemTicks] = afterName.slice(11);
  return (Number(userTicks) + Number(systemTicks)) * MS_PER_TICK;
}

async function appendsAt(url: string): Promise<number> {
  const connection = await connect({ servers: url.split(',') });
  try {
    const { streams } = await connection.jetstreamManager();
    return (await streams.info(JOURNAL_STREAM)).state.last_seq;
  } finally {
    await connection.close();
  }
}
