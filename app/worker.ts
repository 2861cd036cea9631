import { join } from 'node:path';
import { BroadcastChannel } from 'node:worker_threads';
import { createCoordinator } from '../actors/coordinator/coordinator.js';
import { createModel } from '../actors/model/client.js';
import { createDriver } from '../benchmarks/driver/driver.js';
import { isCorrect } from '../benchmarks/gaia/scorer.js';
import { partsOf } from '../protocol/address.js';
import { hostActors } from '../runtime/host/host.js';
import type { HostTask } from '../runtime/threads/calls.js';
import { createToolbox } from './tools.js';
import { RETRY_CHANNEL, type WorkerSettings } from './worker-settings.js';

/** The entry of every worker thread. */
export default async function host({ port, settings }: HostTask<WorkerSettings>): Promise<void> {
  const retries = new BroadcastChannel(RETRY_CHANNEL);
  const coordinator = createCoordinator({
    model: createModel(settings.endpoints, { onRetry: (notice) => retries.postMessage(notice) }),
    toolbox: createToolbox(settings.tools),
    workspaceOf(task) {
      const { scope, id } = partsOf(task);
      return join(settings.workspaces, scope, id);
    },
  });
  await hostActors(port, [coordinator, createDriver(isCorrect)]);
  retries.close();
}
