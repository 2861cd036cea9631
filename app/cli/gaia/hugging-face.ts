import { resolve } from 'node:path';
import { oneLine } from '../../../agent/text/terminal.js';
import { readAnswers } from '../../../benchmarks/gaia/data/answers.js';
import type { Split } from '../../../benchmarks/gaia/data/dataset.js';
import { submitAnswers, type CourseOutcome } from '../../../benchmarks/gaia/services/course.js';
import { downloadDataset } from '../../../benchmarks/gaia/services/download.js';
import { countOf } from '../../../benchmarks/report/format.js';
import { findReport } from '../../services/gaia/report.js';
import { loadSettings } from '../../settings/settings.js';
import { interruptSignal } from '../interrupt.js';
import { printResult, say } from '../output.js';
import { withRuns } from '../runs/with-runs.js';

export interface SubmitOptions {
  username: string;
  agentCode: string;
  url?: string;
  json?: boolean;
}

export async function gaiaSubmit(source: string, options: SubmitOptions): Promise<void> {
  const isFile = /\.jsonl$/i.test(source);
  const { answers, label } = isFile
    ? { answers: await readAnswers(source), label: null }
    : await answersOfRun(source);
  const { result, unanswered } = await submitAnswers({ ...options, answers }, interruptSignal());
  if (unanswered.length > 0) {
    say(`No answer was sent for ${countOf(unanswered.length, 'question')} of the course's.`);
  }
  printResult({ ...result, label }, options.json, describe);
}

async function answersOfRun(
  name: string,
): Promise<{ answers: Map<string, string>; label: string | null }> {
  const { tasks, label } = await withRuns({}, (runs) => findReport(runs, name));
  const answered = tasks.flatMap(({ task_id, answer }) =>
    answer === null ? [] : [[task_id, answer] as const],
  );
  return { answers: new Map(answered), label };
}

function describe(result: CourseOutcome['result'] & { label: string | null }): string {
  const label = result.label === null ? '' : ` [${oneLine(result.label)}]`;
  const score = `${result.score}% (${result.correct_count} of ${result.total_attempted} right)${label}`;
  return `The course scored ${oneLine(result.username)} at ${score}.\n${oneLine(result.message)}`.trimEnd();
}

export interface DownloadOptions {
  split?: Split;
  json?: boolean;
}

export async function gaiaDownload(
  given: string | undefined,
  options: DownloadOptions,
): Promise<void> {
  const { environment, home } = await loadSettings();
  const folder = resolve(given ?? home.gaiaData);
  if (given === undefined) await home.make(folder);
  await downloadDataset(
    {
      folder,
      token: environment.HF_TOKEN,
      endpoint: environment.HF_ENDPOINT,
      splits: options.split ? [options.split] : ['validation', 'test'],
      onRetry: (cause, waitMs) => say(`${oneLine(cause)} Waiting ${Math.ceil(waitMs / 1000)} s.`),
      onProgress: ({ path, skipped, done, total }) => {
        if (!skipped) say(`[${done}/${total}] ${oneLine(path)}`);
      },
    },
    interruptSignal(),
  );
  say("GAIA's authors ask that it not be shared again. Give this folder to `lilith gaia run`:");
  printResult({ folder }, options.json, () => folder);
}
