import { writeFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { streamFileAtomic, toJson } from '../report/files.js';
import { renderReportPage } from '../report/html.js';
import type { Report, TaskDetail } from '../report/schema.js';
import { formatSubmission } from './data/submission.js';

/** Writes a run's folder. It is only a view of the journals, and can be written again. */
export async function writeRunFiles(
  folder: string,
  report: Report,
  details: Iterable<TaskDetail>,
): Promise<void> {
  await mkdir(join(folder, 'tasks'), { recursive: true, mode: 0o700 });

  function* savingEach(): Iterable<TaskDetail> {
    for (const detail of details) {
      writeFileSync(join(folder, 'tasks', `${detail.task_id}.json`), toJson(detail));
      yield detail;
    }
  }

  await streamFileAtomic(join(folder, 'report.html'), renderReportPage(report, savingEach()));
  await writeFileAtomic(join(folder, 'submission.jsonl'), formatSubmission(report.tasks));
  await writeFileAtomic(join(folder, 'report.json'), toJson(report));
}
