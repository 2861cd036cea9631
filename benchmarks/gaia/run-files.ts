import { randomUUID } from 'node:crypto';
import { createWriteStream, writeFileSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { renderReportPage } from '../report/html.js';
import type { Report, TaskDetail } from '../report/schema.js';
import { formatSubmission } from './data/submission.js';

function toJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

/** Writes a run's folder. It is only a view of the journals, and can be written again. */
export async function writeRunFiles(
  folder: string,
  report: Report,
  details: Iterable<TaskDetail>,
): Promise<void> {
  await mkdir(join(folder, 'tasks'), { recursive: true });

  function* savingEach(): Iterable<TaskDetail> {
    for (const detail of details) {
      writeFileSync(join(folder, 'tasks', `${detail.task_id}.json`), toJson(detail));
      yield detail;
    }
  }

  await replace(join(folder, 'report.html'), renderReportPage(report, savingEach()));
  await replace(join(folder, 'submission.jsonl'), [formatSubmission(report.tasks)]);
  await replace(join(folder, 'report.json'), [toJson(report)]);
}

/** A reader finds the old file or the new one, and never a part of either. */
async function replace(path: string, chunks: Iterable<string>): Promise<void> {
  const partial = `${path}.${randomUUID()}.partial`;
  try {
    await pipeline(chunks, createWriteStream(partial));
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}
