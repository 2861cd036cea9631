// The home in older-answers.zip was written by 312c6aa, whose rules and cheap tier fixed answers.
// It has these tasks in two runs. In `unfinished`, the cheap tier's call for `prose` failed,
// and `sorted` had not begun.
import { readFileSync } from 'node:fs';
import { endianness } from 'node:os';
import { unzipSync } from 'fflate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { writeReport } from '../../../../dist/app/services/gaia/report.js';
import { Runs } from '../../../../dist/app/services/runs/runs.js';
import { Home } from '../../../../dist/app/settings/environment.js';
import { replayRun } from '../../../../dist/benchmarks/replay/replay.js';
import { testIf } from '../../../support/shared.js';
import { answers } from '../../support/model.js';
import { withProject } from '../../support/project.js';

const HOME = new URL('../../../fixtures/older-answers.zip', import.meta.url);
const FLAGS = ['--tools', 'list_files', '--no-heuristics', '--concurrency', '1'];
const TASKS = [
  ['same', 'Which two ships sank?', 'Wren, Avocet'],
  [
    'sorted',
    'Give the top three scorers from highest to lowest, as a list of shirt numbers.',
    '7, 23, 10',
  ],
  ['prose', 'Which word does the review use twice?', 'wheezy'],
].map(([task_id, Question, truth]) => ({
  task_id,
  Question,
  Level: 1,
  'Final answer': truth,
  file_name: '',
}));

const isAlike = process.arch.endsWith('64') && endianness() === 'LE';
const testIfAlike = testIf(test, isAlike, 'the kept store is 64-bit and little-endian');

testIfAlike('runs from before answers were restated still report, replay and resume', () =>
  withProject(TASKS, async (project, model) => {
    const files = unzipSync(readFileSync(HOME));
    for (const path of Object.keys(files)) await project.write(`home/${path}`, files[path]);

    await Runs.use(new Home(project.env), async (runs) => {
      assert.is((await writeReport(runs, 'finished')).correct, 2);
      const { score, diverged } = await replayRun(runs.backend, await runs.require('finished'));
      assert.equal(score, { of: 1, stored: 1, replayed: 1 });
      assert.match(diverged.find(({ task_id }) => task_id === 'sorted').reason, '"7, 23, 10"');
    });
    assert.is((await project.detail('prose', 'finished')).trace.at(-1).purpose, 'clean-up');

    model.decide = ({ question }) => answers(question.includes('review') ? 'wheezy' : '7, 23, 10');
    assert.is((await project.report(FLAGS, { id: 'unfinished' })).correct, 3);
    assert.equal(
      model.requests.map(({ turn }) => turn),
      [1, 0, 1],
      'no stored turn is paid for again',
    );
  }),
);

test.run();
