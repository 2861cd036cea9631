import fc from 'fast-check';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { diffRuns } from '../../../dist/benchmarks/report/diff.js';
import { reportOf } from '../../support/reports.js';

const test = suite('comparing runs');

const diffOf = (a, b) => diffRuns(reportOf(a), reportOf(b));
const times = (count, word) => Array(count).fill(word).join(' ');

test('six lost tasks are a significant regression, and five are not significant', () => {
  const six = diffOf(times(6, '+'), times(6, '-'));
  assert.equal([six.test, six.p_value], ['mcnemar', 0.03125]);
  assert.equal([six.regression, six.significant], [true, true]);

  const five = diffOf(times(5, '+'), times(5, '-'));
  assert.equal([five.regression, five.significant], [true, false]);
});

test('a task that one run did not finish or select is neither gained nor lost', () => {
  const diff = diffOf('+ + - . + +', '+ . + + !');
  assert.is(diff.shared_tasks, 3);
  assert.equal([diff.newly_right, diff.newly_wrong], [['t2'], ['t4']]);
  assert.equal(diff.a.shared, {
    accuracy: 2 / 3,
    tokens: { input: 3000, cached: 1200, output: 150 },
    cost_usd: 0.75,
  });
  assert.equal([diff.a.cost_usd, diff.b.cost_usd], [1.5, 1.25]);
});

test('with repeats, a change in any trial counts', () => {
  const diff = diffOf(times(7, '++++'), times(7, '+++-'));
  assert.equal([diff.test, diff.p_value], ['sign', 2 / 2 ** 7]);
  assert.equal([diff.b.accuracy, diff.b.shared.accuracy], [0.75, 0.75]);
  assert.ok(diff.regression);
});

test('an agent does not regress merely because one run has more trials', () => {
  // Every way in which an agent that is right three times in four can do in 1 and in 2 trials.
  const marks = ['+', '+', '+', '-'];
  const ways = marks.flatMap((a) => marks.flatMap((b) => marks.map((c) => [a, b + c])));
  const diff = diffOf(ways.map(([a]) => a).join(' '), ways.map(([, b]) => b).join(' '));
  assert.is(diff.p_value, 1);
  assert.match(diff.warnings[0], 'differ in repeats');
});

test('a pending trial is not held against a task', () => {
  const diff = diffOf('+++ +++', '++. +..');
  assert.equal([diff.newly_wrong, diff.b.shared.accuracy], [[], 1]);
});

test('swapping the runs swaps gains and losses and keeps the p-value', () => {
  const word = fc.string({ unit: fc.constantFrom(...'+-!.'), minLength: 2, maxLength: 2 });
  const run = fc.array(word, { minLength: 1, maxLength: 30 }).map((words) => words.join(' '));
  const property = fc.property(run, run, (a, b) => {
    const [there, back] = [diffOf(a, b), diffOf(b, a)];
    assert.equal([there.newly_right, there.p_value], [back.newly_wrong, back.p_value]);
    assert.not.ok(there.regression && back.regression);
  });
  fc.assert(property, { seed: 1 });
});

test('settings that differ are named, and the order of tools is no difference', () => {
  const settings = {
    models: { agent: 'small-model' },
    model_options: { agent: { temperature: 0 } },
    tools: ['run_python', 'read_file'],
  };
  const diff = diffRuns(reportOf('+'), reportOf('+', { settings, lilith_version: '0.2.0' }));
  assert.equal(diff.settings, [
    { name: 'models.agent', a: 'big-model', b: 'small-model' },
    { name: 'lilith_version', a: '0.1.0', b: '0.2.0' },
    { name: 'model_options.agent.temperature', a: null, b: 0 },
  ]);
});

test('other data, an unfinished run and a scripted run each bring a warning', () => {
  assert.equal(diffOf('+ +', '+ -').warnings, []);
  const b = reportOf('+ .', { run_id: 'b', label: 'scripted', settings: { data_sha256: 'other' } });
  const [data, unfinished, label] = diffRuns(reportOf('+ +'), b).warnings;
  assert.match(data, 'different data');
  assert.match(unfinished, 'Run b is unfinished');
  assert.match(label, 'scripted');
});

test('unscored runs list their changed answers, and are not tested', () => {
  const b = reportOf('? ?', { cost_usd: null });
  b.tasks[1].answer = 'Oslo';
  const diff = diffRuns(reportOf('? ?'), b);
  assert.equal(diff.changed_answers, [{ task_id: 't1', a: '42', b: 'Oslo' }]);
  assert.equal([diff.p_value, diff.significant, diff.regression], [null, false, false]);
  assert.equal([diff.a.shared.cost_usd, diff.b.shared.cost_usd], [0.5, null]);
});

test.run();
