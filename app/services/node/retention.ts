import { finishedBefore, MS_PER_DAY } from '../../../benchmarks/driver/listing.js';
import { PeriodicTask } from '../../../runtime/periodic-task.js';
import type { NatsBackend } from '../../../runtime/nats/backend.js';
import type { Runs } from '../runs/runs.js';
import type { Log } from './log.js';

const MIN_INTERVAL_MS = 1000;
const MAX_INTERVAL_MS = 600_000;

interface RetentionOptions {
  runs: Runs<NatsBackend>;
  /** Without it, runs are kept for ever. */
  days?: number;
  log: Log;
  warn: (problem: string) => void;
}

/** Erases finished runs and nothing else, which is why no stream has an age limit. */
export function retentionTask({
  runs,
  days = Infinity,
  log,
  warn,
}: RetentionOptions): PeriodicTask {
  async function tidy(): Promise<void> {
    const listings = days === Infinity ? [] : await runs.newestFirst();
    for (const listing of listings.filter((run) => finishedBefore(run, days))) {
      await runs.backend.scopes.renew(listing.scope);
      log.info({ run_id: listing.header.runId }, 'expired a run');
    }
    await runs.backend.pruneLocalCopy();
  }
  const intervalMs = Math.min(Math.max((days * MS_PER_DAY) / 2, MIN_INTERVAL_MS), MAX_INTERVAL_MS);
  const periodicTask = new PeriodicTask(intervalMs, tidy, warn);
  void periodicTask.runNow();
  return periodicTask;
}
