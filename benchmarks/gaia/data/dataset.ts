import { hashOf } from '../../../protocol/codec.js';
import { InputError } from '../../../protocol/errors.js';
import { readInputFile } from './files.js';
import { readJsonl } from './jsonl.js';
import { locate, type Location } from './layout.js';
import { isParquet, readParquet } from './parquet.js';
import { Problems, quote } from './problems.js';
import { readTask, type Split, type Task } from './task.js';

export { checkAttachments } from './attachments.js';
export { DUMMY_TASK_ID, type Split, type Task } from './task.js';

interface Dataset extends Location {
  /** Of the metadata file's bytes. Copies of GAIA differ. */
  sha256: string;
  /** In the file's order. */
  tasks: Task[];
}

/** `path` is a metadata file, its folder or the data set's root. Attachments are not opened. */
export async function loadDataset(path: string, split?: Split): Promise<Dataset> {
  const location = await locate(path, split);
  const { metadataPath } = location;
  const bytes = await readInputFile(metadataPath);

  const problems = new Problems();
  const rows = isParquet(bytes)
    ? await readParquet(metadataPath, bytes)
    : await readJsonl(metadataPath, bytes, problems);

  const tasks = new Map<string, Task>();
  for (const row of rows) {
    problems.attempt(row.where, () => addTask(tasks, readTask(row, metadataPath, location.split)));
  }
  problems.throwIfAny();
  if (tasks.size === 0) throw new InputError(`${metadataPath} is empty: it holds no tasks.`);

  const sha256 = hashOf(bytes);
  return { ...location, sha256, tasks: [...tasks.values()] };
}

function addTask(tasks: Map<string, Task>, task: Task): void {
  // Ids name files, and macOS tells names apart by neither case nor Unicode form.
  const key = task.id.normalize().toLowerCase();
  const earlier = tasks.get(key);

  if (earlier?.id === task.id) {
    throw new InputError(`the task_id ${quote(task.id)} is repeated from ${earlier.where}.`);
  }
  if (earlier) {
    throw new InputError(
      `the task_id ${quote(task.id)} differs only by case or Unicode form from ` +
        `${quote(earlier.id)} at ${earlier.where}, and the two would name the same file.`,
    );
  }
  tasks.set(key, task);
}
