import { bundled } from '../../../agent/bundle.js';
import { goalContract } from '../../../protocol/goal/messages.js';
import type { Backend } from '../../../runtime/backend.js';
import { EmbeddedBackend } from '../../../runtime/embedded/backend.js';
import { Runtime } from '../../../runtime/runtime.js';
import { Home, type Environment } from '../../settings/environment.js';

export interface GoalHost {
  runtime: Runtime;
  backend: Backend;
  close(): Promise<void>;
}

interface HostOptions {
  /** A cluster's address. Without it, the goals are those of this home. */
  nats?: string;
  warn?: (problem: string) => void;
}

/** A runtime for goals alone. In a cluster it serves them too, so it works with no node running. */
export async function openGoalHost(
  environment: Environment,
  { nats, warn = () => {} }: HostOptions = {},
): Promise<GoalHost> {
  if (nats === undefined) return hostOn(await EmbeddedBackend.open(new Home(environment).store));
  const { openCluster } = await import('../../host/cluster.js');
  const backend = await openCluster(environment, { urls: nats, warn });
  const host = hostOn(backend);
  try {
    await backend.delivery.serveOnly(({ role }) => role === goalContract.role);
    return host;
  } catch (error) {
    await host.close();
    throw error;
  }
}

function hostOn(backend: Backend): GoalHost {
  const entry = bundled('goal-worker');
  const runtime = new Runtime({ backend, workers: { entry, threads: 1 } });
  return { runtime, backend, close: () => runtime.close().then(() => backend.close()) };
}
