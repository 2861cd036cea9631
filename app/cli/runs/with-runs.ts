import type { NatsBackend } from '../../../runtime/nats/backend.js';
import { Runs } from '../../services/runs/runs.js';
import { loadSettings } from '../../settings/settings.js';
import { say } from '../output.js';

export interface RunsOptions {
  nats?: string;
  json?: boolean;
}

/** Without `--nats`, the address is NATS_URL. */
export async function withCluster<Result>(
  { nats, replicas }: { nats?: string; replicas?: number },
  work: (runs: Runs<NatsBackend>) => Promise<Result>,
): Promise<Result> {
  const { environment, home } = await loadSettings();
  const { openCluster } = await import('../../host/cluster.js');
  const backend = await openCluster(environment, { urls: nats, replicas, warn: say });
  try {
    return await work(new Runs(home, backend));
  } finally {
    await backend.close();
  }
}

/** A cluster's runs with `--nats`, and otherwise this machine's. */
export async function withRuns<Result>(
  options: RunsOptions,
  work: (runs: Runs) => Promise<Result>,
): Promise<Result> {
  if (options.nats !== undefined) return withCluster(options, work);
  return Runs.use((await loadSettings()).home, work);
}
