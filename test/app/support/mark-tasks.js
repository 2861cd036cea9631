// The work that the crash suites disturb: each task reads, writes once, reads on and answers.
import { readdir } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import * as assert from 'uvu/assert';
import { answers, calls } from './model.js';
import { tasks, withProject } from './project.js';

export const PLUGIN = ['--plugin', fileURLToPath(new URL('./mark-plugin.js', import.meta.url))];

/** Task n's true answer is the nth line of its attachment, so only a real read can give it. */
export const MARK_TASKS = tasks(24, (number) => ({
  file_name: 'words.txt',
  'Final answer': `word${number}x`,
}));
const WORDS = MARK_TASKS.map((task) => `${task['Final answer']}\n`).join('');

export function solveMarkTask({ question, turn, results }) {
  const offset = Number(/\d+/.exec(question));
  if (turn === 0) return calls(['read_file', { path: 'words.txt', offset, limit: 1 }]);
  if (turn === 1) return calls(['leave_mark', {}]);
  if (turn < 5) return calls(['read_file', { path: 'words.txt', limit: turn }], ['list_files', {}]);
  return answers(/word\d+x/.exec(results[0]));
}

export function withMarkTasks(use) {
  return withProject(MARK_TASKS, async (project, model) => {
    await project.write('data/words.txt', WORDS);
    model.decide = solveMarkTask;
    await use(project, model);
  });
}

export async function assertUndisturbed(project, report) {
  assert.is(report.correct, MARK_TASKS.length);
  // Six turns and one verdict.
  assert.ok(report.tasks.every(({ model_calls }) => model_calls === 7));
  const files = await readdir(project.path('home/workspaces'), { recursive: true });
  const effects = files.filter((path) => path.endsWith('effects.txt'));
  assert.ok(effects.length > 0);
  for (const path of effects) {
    assert.not.match(await project.read(`home/workspaces/${path}`), 'ran\nran');
  }
}
