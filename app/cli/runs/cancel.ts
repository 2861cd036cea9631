import { driverOf } from '../../../benchmarks/driver/messages.js';
import { letterFromOutside } from '../../../protocol/envelope.js';
import type { NatsBackend } from '../../../runtime/nats/backend.js';
import type { Runs } from '../../services/runs/runs.js';
import { printResult } from '../output.js';
import { withCluster, withRuns, type RunsOptions } from './with-runs.js';

export async function runCancel(runId: string, options: RunsOptions): Promise<void> {
  const cancelled = await (options.nats === undefined
    ? withRuns(options, (runs) => cancel(runs, runId))
    : withCluster(options, (runs) => cancelInCluster(runs, runId)));
  const text = cancelled
    ? `Run ${runId} is being cancelled. Its finished tasks stay.`
    : `Run ${runId} is not running.`;
  printResult({ run_id: runId, cancelled }, options.json, () => text);
}

async function cancel(runs: Runs, runId: string): Promise<boolean> {
  const listing = await runs.require(runId);
  if (!runs.isRunning(listing)) return false;
  await runs.backend.delivery.send(
    letterFromOutside('tell', driverOf(listing.scope), { type: 'cancel' }),
  );
  return true;
}

/** A request that still waits for a node would start the run later, so it goes too. */
async function cancelInCluster(runs: Runs<NatsBackend>, runId: string): Promise<boolean> {
  const { withdraw } = await import('../../services/cluster/withdraw.js');
  const isWithdrawn = await withdraw(runs.backend, runId);
  if (isWithdrawn && !(await runs.find(runId))) return true;
  return (await cancel(runs, runId)) || isWithdrawn;
}
