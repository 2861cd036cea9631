import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { formatDiff } from '../../../../dist/app/cli/gaia/diff.js';
import { diffRuns } from '../../../../dist/benchmarks/report/diff.js';
import { reportOf } from '../../../support/reports.js';

const test = suite('what gaia diff prints');

const print = (a, b, fieldsOfB) => formatDiff(diffRuns(reportOf(a), reportOf(b, fieldsOfB)));

test('the last line gives the verdict and its evidence', () => {
  const verdict = (a, b) => print(a, b).split('\n').at(-1);
  assert.is(
    verdict('+ + + + + + +', '- - - - - - +'),
    'B is significantly worse than A (p = 0.0313; exact McNemar test, 7 tasks).',
  );
  assert.match(verdict('- -', '+ +'), 'B did better, but not significantly at 0.05 (p = 0.5;');
  assert.match(verdict('+- ++', '++ +-'), 'Neither run is ahead (p = 1; exact sign test');
  assert.match(verdict('+ .', '. +'), 'No task was finished by both runs');
  assert.match(verdict('?', '?'), 'No shared task has a true answer');
});

test('it shows the settings that differ, both costs and the changed tasks', () => {
  const settings = { tools: ['read_file', 'fetch_url'], max_tool_calls: 5 };
  const text = print('+ - +', '- + .', { settings, cost_usd: null, label: 'scripted' });
  assert.match(text, 'B: r1 [scripted]');
  assert.match(text, 'Warning: Run r1 is unfinished');
  assert.match(text, /tools +only A: run_python; only B: fetch_url/);
  assert.match(text, /max_tool_calls +not set → 5/);
  assert.match(text, /Cost +\$0\.75 +unknown\n[^]*2 shared tasks\n.*\n +Cost +\$0\.50 +unknown/);
  assert.match(text, 'Newly right: 1\n  t1\nNewly wrong: 1\n  t0');
});

test('unscored runs show their changed answers, as text', () => {
  const text = 'Oslo\x1b[2J';
  const b = reportOf('?', { run_id: text, label: text, settings: { models: { [text]: text } } });
  b.tasks[0].answer = text;
  const printed = formatDiff(diffRuns(reportOf('?'), b));
  assert.match(printed, 't0  "42" → "Oslo"');
  assert.not.match(printed, '\x1b');
});

test.run();
