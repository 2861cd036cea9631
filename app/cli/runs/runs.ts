import { oneLine, table } from '../../../agent/text/terminal.js';
import { benchmarkOf, type BenchmarkName } from '../../../benchmarks/driver/benchmarks.js';
import { finishedBefore, jobsDone, type RunListing } from '../../../benchmarks/driver/listing.js';
import { driverOf } from '../../../benchmarks/driver/messages.js';
import { letterFromOutside } from '../../../protocol/envelope.js';
import { InputError } from '../../../protocol/errors.js';
import type { NatsBackend } from '../../../runtime/nats/backend.js';
import type { Runs, RunStatus } from '../../services/runs/runs.js';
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

export interface RemoveOptions extends RunsOptions {
  olderThan?: number;
}

interface RunRow {
  run_id: string;
  benchmark: BenchmarkName;
  status: RunStatus;
  done: number;
  total: number;
  model: string;
  started_at: string;
}

export async function runsList(options: RunsOptions): Promise<void> {
  const rows = await withRuns(options, async (runs) =>
    (await runs.newestFirst()).map((listing) => rowOf(runs, listing)),
  );
  printResult(rows, options.json, formatRows);
}

export async function runsRemove(runIds: string[], options: RemoveOptions): Promise<void> {
  const { olderThan } = options;
  const hasIds = runIds.length > 0;
  if (hasIds === (olderThan !== undefined)) {
    throw new InputError('Give either run ids or --older-than.');
  }
  const removed = await withRuns(options, async (runs) => {
    // All are checked first, so that a mistake in one id removes nothing.
    const listings = await (olderThan === undefined ? named(runs, runIds) : older(runs, olderThan));
    for (const { scope, header } of listings) {
      await runs.claim(benchmarkOf(scope), header.runId, { afresh: true });
    }
    return listings.map(({ header }) => header.runId);
  });
  printResult({ removed }, options.json, () =>
    removed.length > 0 ? `Removed ${removed.join(', ')}.` : 'Nothing to remove.',
  );
}

async function named(runs: Runs, runIds: string[]): Promise<RunListing[]> {
  const listings = await Promise.all([...new Set(runIds)].map((runId) => runs.require(runId)));
  const running = listings.find((listing) => runs.isRunning(listing));
  if (running) {
    const { runId } = running.header;
    throw new InputError(
      `Run ${runId} is still running. Stop it first: lilith ${benchmarkOf(running.scope)} cancel ${runId}`,
    );
  }
  return listings;
}

async function older(runs: Runs, days: number): Promise<RunListing[]> {
  return (await runs.newestFirst()).filter(
    (listing) => finishedBefore(listing, days) && !runs.isRunning(listing),
  );
}

function rowOf(runs: Runs, listing: RunListing): RunRow {
  const { runId, jobs, settings, startedAt } = listing.header;
  const model = settings.models.agent ?? '';
  return {
    run_id: runId,
    benchmark: benchmarkOf(listing.scope),
    status: runs.statusOf(listing),
    done: jobsDone(listing),
    total: jobs,
    model,
    started_at: startedAt,
  };
}

function formatRows(rows: RunRow[]): string {
  if (rows.length === 0) return 'There are no runs.';
  const cells = rows.map((row) => [
    row.run_id,
    row.status,
    `${row.done} of ${row.total}`,
    oneLine(row.model),
    row.started_at,
    row.benchmark,
  ]);
  return table([['Run', 'Status', 'Done', 'Model', 'Started', 'Benchmark'], ...cells]).join('\n');
}
