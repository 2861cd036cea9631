import { realpath } from 'node:fs/promises';
import type { z } from 'zod';
import type { Question } from '../../../actors/heuristics/sources.js';
import {
  checkAttachments,
  loadDataset,
  type Split,
} from '../../../benchmarks/gaia/data/dataset.js';
import { parseLevels, selectTasks } from '../../../benchmarks/gaia/data/selection.js';
import { hashAttachments, storePlan } from '../../../benchmarks/gaia/plan.js';
import { Settings } from '../../../benchmarks/report/schema.js';
import { SAMPLE_FOLDER } from '../../../benchmarks/sample/folder.js';
import type { Work } from '../runs/start.js';

/** The flags that choose a run's tasks. */
export interface SelectionOptions {
  /** Undefined means the bundled sample. */
  data?: string;
  split?: Split;
  level?: string;
  limit?: number;
  taskId?: string[];
  golden?: boolean;
  repeat: number;
}

export const DataSettings = Settings.pick({
  data_sha256: true,
  attachments_sha256: true,
  split: true,
  levels: true,
  limit: true,
  task_ids: true,
  golden: true,
  repeat: true,
});
export type DataSettings = z.infer<typeof DataSettings>;

interface Selection extends Work<DataSettings> {
  questions: Question[];
  /** The paths that hold true answers. */
  hidden: string[];
}

export async function selectData(options: SelectionOptions): Promise<Selection> {
  const levels = parseLevels(options.level ?? 'all');
  const taskIds = [...new Set(options.taskId)].sort();
  const { limit = null, golden = false, repeat } = options;

  const dataset = await loadDataset(options.data ?? SAMPLE_FOLDER, options.split);
  const tasks = selectTasks(dataset.tasks, { levels, taskIds, limit, golden });
  await checkAttachments(tasks);
  const data: DataSettings = {
    data_sha256: dataset.sha256,
    attachments_sha256: await hashAttachments(tasks),
    split: dataset.split,
    levels,
    limit,
    task_ids: taskIds,
    golden,
    repeat,
  };
  return {
    benchmark: 'gaia',
    data,
    taskCount: tasks.length,
    questions: tasks,
    isSample: options.data === undefined,
    storePlan: (put) => storePlan(put, { tasks, repeat }),
    hidden: [dataset.root, await realpath(dataset.metadataPath)],
  };
}
