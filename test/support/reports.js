import { changesSince, scoreRepeats, scoreTasks } from '../../dist/benchmarks/report/score.js';

const TRIALS_BY_MARK = {
  '+': { status: 'answered', answer: '42', correct: true },
  '-': { status: 'answered', answer: '41', correct: false },
  '?': { status: 'answered', answer: '42', correct: null },
  '!': { status: 'failed', answer: null, correct: false, error: 'The model gave no answer.' },
  '.': { status: 'pending', answer: null, correct: false },
};

/** A trial that was right (+), wrong (-), unscored (?), failed (!) or is pending (.). */
export function trial(mark, fields) {
  return {
    tool_calls: 3,
    model_calls: 4,
    seconds: 12,
    fail_safe: false,
    tokens: { input: 1000, cached: 400, output: 50 },
    cost_usd: 0.25,
    ...TRIALS_BY_MARK[mark],
    ...fields,
  };
}

/** Tasks t0, t1, … from a word each, with a mark for each trial: '+ -', or '++- +--' for repeats. */
export function tasksOf(words) {
  return words.split(' ').map((word, index) => {
    const trials = [...word].map((mark) => trial(mark));
    const task = { task_id: `t${index}`, level: (index % 3) + 1, ...trials[0] };
    return trials.length > 1 ? { ...task, trials } : task;
  });
}

/** A whole report about `tasks`, which may be given as for `tasksOf`. */
export function reportOf(given, { settings, previous, ...fields } = {}) {
  const tasks = typeof given === 'string' ? tasksOf(given) : given;
  const trials = tasks.flatMap((task) => task.trials ?? [task]);
  const finished = trials.every(({ status }) => status !== 'pending');
  const finishedTasks = tasks.filter(({ status }) => status !== 'pending');
  return {
    run_id: 'r1',
    label: null,
    finished,
    stopped_because: null,
    started_at: '2026-03-04T05:06:07.000Z',
    lilith_version: '0.1.0',
    ...scoreTasks(tasks),
    over_finished: finished ? undefined : scoreTasks(finishedTasks),
    repeats: scoreRepeats(tasks),
    since_last_run: previous ? changesSince(previous, tasks) : null,
    model_calls: 4 * trials.length,
    unmetered_calls: 0,
    tokens: {
      input: 1000 * trials.length,
      cached: 400 * trials.length,
      output: 50 * trials.length,
    },
    cost_usd: 0.25 * trials.length,
    settings: {
      data_sha256: 'd'.repeat(64),
      attachments_sha256: 'a'.repeat(64),
      split: 'validation',
      levels: [1, 2, 3],
      limit: null,
      task_ids: [],
      golden: false,
      repeat: tasks[0]?.trials?.length ?? 1,
      models: { agent: 'big-model' },
      model_options: {},
      tools: ['read_file', 'run_python'],
      max_tool_calls: null,
      unconfined: false,
      ...settings,
    },
    tasks,
    ...fields,
  };
}

export function toolEvent(result, fields) {
  return { kind: 'tool', name: 'read_file', arguments: '{}', result, outcome: 'ok', ...fields };
}

export function detailOf(task, fields) {
  return {
    ...task,
    question: `What is asked in ${task.task_id}?`,
    file_name: null,
    expected: task.correct === null ? null : '42',
    trace: [toolEvent(`The file of ${task.task_id}.`)],
    ...fields,
  };
}
