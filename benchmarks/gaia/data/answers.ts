import { InputError } from '../../../protocol/errors.js';
import { readInputFile } from './files.js';
import { readJsonl } from './jsonl.js';
import { Problems, quote } from './problems.js';

/** Each task's answer, exactly as written. A task whose `model_answer` is null is left out. */
export async function readAnswers(path: string): Promise<Map<string, string>> {
  const problems = new Problems();
  const rows = await readJsonl(path, await readInputFile(path), problems);
  const answers = new Map<string, string>();
  const firstSeen = new Map<string, string>();

  for (const row of rows) {
    problems.attempt(row.where, () => {
      const id = row.filled('task_id').trim();
      const earlier = firstSeen.get(id);
      if (earlier) throw new InputError(`the task_id ${quote(id)} is repeated from ${earlier}.`);
      firstSeen.set(id, row.where);

      const answer = row.present('model_answer');
      if (answer !== null) answers.set(id, answer);
    });
  }
  problems.throwIfAny();
  if (firstSeen.size === 0) throw new InputError(`${path} is empty: it holds no answers.`);
  return answers;
}
