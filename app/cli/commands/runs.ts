import {
  finishedBefore,
  isFinished,
  jobsDone,
  type RunListing,
} from '../../../benchmarks/driver/stored-run.js';
import { InputError } from '../../../protocol/errors.js';
import type { Runs } from '../../gaia/runs.js';
import { oneLine, table } from '../display/text.js';
import { EXIT, printResult, type ExitCode } from '../output.js';
import { withRuns, type RunsOptions } from '../with-runs.js';

export interface RemoveOptions extends RunsOptions {
  olderThan?: number;
}

interface RunRow {
  run_id: string;
  status: 'running' | 'finished' | 'cancelled' | 'stopped';
  done: number;
  total: number;
  model: string;
  started_at: string;
}

export async function runsList(options: RunsOptions): Promise<ExitCode> {
  const rows = await withRuns(options, async (runs) =>
    (await runs.newestFirst()).map((listing) => rowOf(runs, listing)),
  );
  printResult(rows, options.json, formatRows);
  return EXIT.done;
}

export async function runsRemove(runIds: string[], options: RemoveOptions): Promise<ExitCode> {
  const { olderThan } = options;
  if (runIds.length > 0 === (olderThan !== undefined)) {
    throw new InputError('Give either run ids or --older-than.');
  }
  const removed = await withRuns(options, async (runs) => {
    // All are checked first, so that a mistake in one id removes nothing.
    const listings = await (olderThan === undefined ? named(runs, runIds) : older(runs, olderThan));
    const ids = listings.map(({ header }) => header.runId);
    for (const runId of ids) await runs.claim(runId, { afresh: true });
    return ids;
  });
  printResult({ removed }, options.json, () =>
    removed.length > 0 ? `Removed ${removed.join(', ')}.` : 'Nothing to remove.',
  );
  return EXIT.done;
}

async function named(runs: Runs, runIds: string[]): Promise<RunListing[]> {
  const listings = await Promise.all([...new Set(runIds)].map((runId) => runs.require(runId)));
  const running = listings.find((listing) => runs.isRunning(listing))?.header.runId;
  if (running !== undefined) {
    throw new InputError(
      `Run ${running} is still running. Stop it first: lilith gaia cancel ${running}`,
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
    status: statusOf(runs, listing),
    done: jobsDone(listing),
    total: jobs,
    model,
    started_at: startedAt,
  };
}

function statusOf(runs: Runs, listing: RunListing): RunRow['status'] {
  if (isFinished(listing)) return 'finished';
  if (runs.isRunning(listing)) return 'running';
  return listing.progress.isCancelled ? 'cancelled' : 'stopped';
}

function formatRows(rows: RunRow[]): string {
  if (rows.length === 0) return 'There are no runs.';
  const cells = rows.map((row) => [
    row.run_id,
    row.status,
    `${row.done} of ${row.total}`,
    oneLine(row.model),
    row.started_at,
  ]);
  return table([['Run', 'Status', 'Done', 'Model', 'Started'], ...cells]).join('\n');
}
