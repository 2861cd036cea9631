import { isRunOf, type RunListing } from '../../benchmarks/driver/listing.js';
import {
  detailsOf,
  reportOf,
  taskReportsOf,
  type GaiaRun,
} from '../../benchmarks/driver/report.js';
import { StoredRun } from '../../benchmarks/driver/stored-run.js';
import { writeRunFiles } from '../../benchmarks/gaia/run-files.js';
import type { Changes, Report, Settings } from '../../benchmarks/report/schema.js';
import { changesSince } from '../../benchmarks/report/score.js';
import type { Runs } from '../runs/runs.js';

export function openGaiaRun(
  { backend }: Runs,
  listing: RunListing<Settings>,
  options?: { traces: boolean },
): Promise<GaiaRun> {
  return StoredRun.open(backend, listing, options);
}

export async function readReport(runs: Runs, listing: RunListing<Settings>): Promise<Report> {
  return completeReport(runs, await openGaiaRun(runs, listing));
}

/** Writes the run's folder from its journals, and returns its report. */
export async function writeReport(
  runs: Runs,
  runId: string,
  stoppedBecause?: string,
): Promise<Report> {
  const run = await openGaiaRun(runs, await runs.requireOf('gaia', runId), { traces: true });
  const report = await completeReport(runs, run, stoppedBecause);
  await writeRunFiles(runs.home.run(runId), report, detailsOf(run, report));
  return report;
}

async function completeReport(runs: Runs, run: GaiaRun, stoppedBecause?: string): Promise<Report> {
  const report = reportOf(run);
  if (!report.finished) report.stopped_because = stoppedBecause ?? report.stopped_because;
  report.since_last_run = await changesSinceLastRun(runs, report);
  return report;
}

/** Against the latest earlier run on the same data that finished some of the same tasks. */
async function changesSinceLastRun(runs: Runs, report: Report): Promise<Changes | null> {
  if (report.correct === null) return null;
  const { fork } = report.settings;
  // A fork has one task, so as a baseline it would hide the changes in all the others.
  const isBaseline = ({ header }: RunListing<Settings>): boolean =>
    fork ? header.runId === fork.run_id : !header.settings.fork;
  const comparable = (await runs.newestFirst())
    .filter((listing) => isRunOf('gaia', listing))
    .filter(isBaseline)
    .filter(
      ({ header }) =>
        header.startedAt < report.started_at &&
        header.settings.data_sha256 === report.settings.data_sha256 &&
        header.label === report.label,
    );
  for (const listing of comparable) {
    const tasks = taskReportsOf(await openGaiaRun(runs, listing));
    const changes = changesSince({ run_id: listing.header.runId, tasks }, report.tasks);
    if (changes) return changes;
  }
  return null;
}
