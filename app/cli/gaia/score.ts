import { oneLine } from '../../../agent/text/terminal.js';
import { loadDataset, type Split, type Task } from '../../../benchmarks/gaia/data/dataset.js';
import { parseLevels, selectTasks } from '../../../benchmarks/gaia/data/selection.js';
import { readAnswers } from '../../../benchmarks/gaia/data/answers.js';
import { isCorrect } from '../../../benchmarks/gaia/scorer.js';
import { countOf } from '../../../benchmarks/report/format.js';
import type { TaskReport } from '../../../benchmarks/report/schema.js';
import { scoreTasks } from '../../../benchmarks/report/score.js';
import { printResult, say } from '../output.js';
import { formatScore } from './summary.js';

const SHOWN_ID_COLUMNS = 80;

export interface ScoreOptions {
  data: string;
  split?: Split;
  level?: string;
  json?: boolean;
}

type Marked = Pick<TaskReport, 'task_id' | 'level' | 'status' | 'answer' | 'correct'>;

export async function gaiaScore(answersPath: string, options: ScoreOptions): Promise<void> {
  const dataset = await loadDataset(options.data, options.split);
  const selected = new Set(
    selectTasks(dataset.tasks, { levels: parseLevels(options.level ?? 'all') }),
  );
  const answers = await readAnswers(answersPath);
  const tasks = dataset.tasks
    .filter((task) => selected.has(task))
    .map((task) => mark(task, answers.get(task.id)));

  const ids = new Set(dataset.tasks.map(({ id }) => id));
  const strangers = [...answers.keys()].filter((id) => !ids.has(id));
  if (strangers.length > 0) {
    const first = oneLine(strangers[0] ?? '', SHOWN_ID_COLUMNS);
    say(
      `Ignored ${countOf(strangers.length, 'answer')} with an id that is not in the data, such as ${first}.`,
    );
  }
  const unanswered = tasks.filter(({ answer, correct }) => answer === null && correct !== null);
  if (unanswered.length > 0) {
    say(`Counted as wrong: ${countOf(unanswered.length, 'task')} with no answer.`);
  }

  printResult({ ...scoreTasks(tasks), tasks }, options.json, formatScore);
}

function mark({ id, level, truth }: Task, answer: string | undefined): Marked {
  return {
    task_id: id,
    level,
    status: answer === undefined ? 'pending' : 'answered',
    answer: answer ?? null,
    correct: truth === null ? null : answer !== undefined && isCorrect(answer, truth),
  };
}
