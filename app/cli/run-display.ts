import { join } from 'node:path';
import { leaderboardProblems } from '../../benchmarks/gaia/data/submission.js';
import type { Report } from '../../benchmarks/report/schema.js';
import { addCost, trialsOf } from '../../benchmarks/report/trials.js';
import { messageOf } from '../../protocol/errors.js';
import type { Suspension } from '../../runtime/errors.js';
import type { Runs } from '../gaia/runs.js';
import type { StartedRun } from '../gaia/start.js';
import { showProgress, type Progress } from './display/progress.js';
import { formatSummary } from './display/summary.js';
import { EXIT, printResult, say, type ExitCode } from './output.js';
import { resumeCommand } from './resume-command.js';

export function startDisplay(
  run: StartedRun,
  options: { maxCost?: number; rerunFailed?: boolean },
): Progress {
  const { header, earlier, prices } = run;
  const { runId, label, jobs } = header;
  const { maxCost, rerunFailed } = options;
  const finishedBefore = (earlier?.finishedTrials() ?? []).filter(
    ({ status }) => !(rerunFailed && status === 'failed'),
  );
  // A task that is half done adds all of its cost when it finishes.
  const spentBefore = prices.agent
    ? finishedBefore.map(({ cost_usd }) => cost_usd).reduce(addCost, 0)
    : null;
  const progress = showProgress(process.stderr, {
    runId,
    label,
    total: jobs,
    finishedBefore,
    spentBefore,
    maxCost,
  });
  progress.note(
    earlier
      ? `Resuming run ${runId}: ${finishedBefore.length} of ${jobs} done.`
      : `Starting run ${runId}: ${jobs} to do.`,
  );
  return progress;
}

/** Writes and shows the report, and says what can be done next. */
export async function concludeRun(
  runs: Runs,
  runId: string,
  { stop, json }: { stop?: Suspension; json?: boolean },
): Promise<ExitCode> {
  const report = await runs.writeReport(runId, stop?.message).catch((error: unknown) => {
    if (stop) say(stop.message);
    say(`The report could not be written: ${messageOf(error)}`);
  });
  if (report) show(report, runs.home.run(runId), json);
  if (report?.finished) return EXIT.done;
  if (json && report?.stopped_because) say(report.stopped_because);
  const isCapped = (await runs.find(runId))?.progress.ending?.reason === 'cost';
  say(`${isCapped ? 'To resume, raise --max-cost in' : 'To resume'}:\n  ${resumeCommand(runId)}`);
  return EXIT.stopped;
}

function show(report: Report, folder: string, json: boolean | undefined): void {
  if (!json) say('');
  printResult(report, json, formatSummary);
  say(`\nReport: ${join(folder, 'report.html')}`);
  if (!report.finished) return;
  if (report.tasks.flatMap(trialsOf).some(({ status }) => status === 'failed')) {
    say(`To try the failed tasks again:\n  ${resumeCommand(report.run_id)} --rerun-failed`);
  }
  if (report.settings.split !== 'test') return;
  say(`Submission: ${join(folder, 'submission.jsonl')}`);
  for (const problem of leaderboardProblems('test', report.tasks)) say(`  ${problem}`);
}
