// An NM2 run's report: the rows of each scenario, the summary of scores, and the page.
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { streamFileAtomic, toJson } from '../../report/files.js';
import { renderSummaryPage } from './page.js';
import type { Summary, TaskResults } from './summary.js';

/** Writes a run's folder. It is only a view of the store, and can be written again. */
export async function writeScenarioFiles(
  folder: string,
  summary: Summary,
  results: readonly TaskResults[],
): Promise<void> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  for (const result of results) {
    await streamFileAtomic(join(folder, `${result.task.id}.jsonl`), linesOf(result, summary));
  }
  await streamFileAtomic(join(folder, 'report.html'), renderSummaryPage(summary, results));
  await streamFileAtomic(join(folder, 'summary.json'), [toJson(summary)]);
}

export function* linesOf({ task, trials }: TaskResults, { label }: Summary): Iterable<string> {
  const { scenario, arm } = task;
  for (const { trial, rows } of trials) {
    for (const row of rows) yield `${JSON.stringify({ scenario, arm, trial, ...row, label })}\n`;
  }
}
