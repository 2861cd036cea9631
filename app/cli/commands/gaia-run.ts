import { join } from 'node:path';
import { leaderboardProblems } from '../../../benchmarks/gaia/data/submission.js';
import type { Report } from '../../../benchmarks/report/schema.js';
import { trialsOf } from '../../../benchmarks/report/trials.js';
import { messageOf } from '../../../protocol/errors.js';
import type { Suspension } from '../../../runtime/errors.js';
import { chooseModel, type ModelChoice } from '../../gaia/model-choice.js';
import { prepareRun, type MeasureOptions } from '../../gaia/prepare.js';
import { claimRun, type ResumeOptions } from '../../gaia/resume.js';
import { checkRunId, Runs } from '../../gaia/runs.js';
import { Sitting } from '../../gaia/sitting.js';
import { requirePrices } from '../../settings/models.js';
import { loadSettings, type UserSettings } from '../../settings/settings.js';
import { showProgress } from '../display/progress.js';
import { formatSummary } from '../display/summary.js';
import { interruptSignal } from '../interrupt.js';
import { EXIT, printResult, say, type ExitCode } from '../output.js';
import { resumeCommand } from '../resume-command.js';

export interface RunOptions extends MeasureOptions, ResumeOptions {
  concurrency: number;
  workers: number;
  maxCost?: number;
  json?: boolean;
}

export async function gaiaRun(options: RunOptions): Promise<ExitCode> {
  if (options.runId !== undefined) checkRunId(options.runId);
  const user = await loadSettings();
  const model = await chooseModel(user, options.data === undefined);
  try {
    return await runWith(model, user, options);
  } finally {
    await model.close();
  }
}

async function runWith(
  model: ModelChoice,
  user: UserSettings,
  options: RunOptions,
): Promise<ExitCode> {
  const prepared = await prepareRun(options, user, model.tiers);
  if (options.maxCost !== undefined) requirePrices(model.tiers, user.file.path);
  if (model.note) say(model.note);
  if (prepared.tools.missing) say(prepared.tools.missing);
  if (prepared.settings.unconfined)
    say("No sandbox works here: the model's code runs with your rights.");

  return Runs.use(user.home, async (runs) => {
    const signal = interruptSignal();
    const { runId, scope } = await claimRun(runs, options, prepared.settings);
    const stop = await new Sitting({
      ...options,
      runId,
      scope,
      runs,
      prepared,
      model,
      signal,
      workspaces: user.home.workspaces,
      rerunFailed: options.rerunFailed ?? false,
      showProgress: (run) => showProgress(process.stderr, run),
    }).run();

    const report = await runs.writeReport(runId, stop?.message ?? null).catch((error: unknown) => {
      if (stop) say(stop.message);
      say(`The report could not be written: ${messageOf(error)}`);
    });
    if (report) show(report, user.home.run(runId), options.json);
    if (report?.finished) return EXIT.done;
    if (report && options.json && stop) say(stop.message);
    say(howToResume(runId, stop));
    return EXIT.stopped;
  });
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

function howToResume(runId: string, stop: Suspension | undefined): string {
  const lead = stop?.reason === 'cost' ? 'To resume, raise --max-cost in' : 'To resume';
  return `${lead}:\n  ${resumeCommand(runId)}`;
}
