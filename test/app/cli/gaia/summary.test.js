import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { formatScore, formatSummary } from '../../../../dist/app/cli/gaia/summary.js';
import { scoreTasks } from '../../../../dist/benchmarks/report/score.js';
import { reportOf, tasksOf } from '../../../support/reports.js';

const test = suite("a run's summary");

test('a finished run shows its label, score, levels, tokens and cost', () => {
  assert.equal(formatSummary(reportOf('+ -', { label: 'scripted' })).split('\n'), [
    'Run r1 [scripted]',
    'Accuracy   50.0% (1 of 2 right; 95% interval 9.5% to 90.5%)',
    '  Level 1  100.0% (1 of 1 right; 95% interval 20.7% to 100.0%)',
    '  Level 2  0.0% (0 of 1 right; 95% interval 0.0% to 79.3%)',
    '',
    'Tokens  2,000 in (800 cached), 100 out, over 8 model calls',
    'Cost    $0.50',
  ]);
});

test('an unfinished run says why, and adds the accuracy over finished tasks', () => {
  const summary = formatSummary(reportOf('+ . . .', { stopped_because: 'The key was refused.' }));
  assert.match(summary, /Accuracy +25\.0%/);
  assert.match(summary, 'Unfinished: 3 of 4 tasks still pending.');
  assert.match(summary, 'The key was refused.');
  assert.match(summary, 'Over finished tasks: 100.0% (1 of 1 right');
});

test('repeats and changes are shown, and a long list of changes is cut', () => {
  const previous = { run_id: 'old', tasks: tasksOf(Array(25).fill('-').join(' ')) };
  const summary = formatSummary(reportOf(Array(25).fill('+-').join(' '), { previous }));
  assert.match(summary, /pass@2 +100\.0%.*\n +pass\^2 +0\.0%/);
  assert.match(summary, /Since run old\n +Newly right: 25\n( +t\d\n){10} +and 15 more/);
  assert.match(summary, 'Nothing that Lilith records differed.');
});

test('what differed is named for the tasks that changed, and for no other', () => {
  const having = (marks, ...fields) =>
    tasksOf(marks).map((task, at) => ({ ...task, ...fields[at] }));
  const before = having('- +', { heuristics: ['old', 'both'], tool_errors: 3 }, { tool_errors: 9 });
  const now = having('+ +', { heuristics: ['both', 'new'] });
  const summary = formatSummary(reportOf(now, { previous: { run_id: 'r0', tasks: before } }));
  assert.match(
    summary,
    /tasks.heuristics +only then: old; only now: new\n +tasks.tool_errors +3 → 0/,
  );
});

test('what differed shows no hash, and a fork or the heuristics in one line', () => {
  const shown = (...rows) => {
    const differences = rows.map(([name, a, b]) => ({ name, a, b }));
    const changes = { run_id: 'r0', newly_right: ['t0'], newly_wrong: [], differences };
    const summary = formatSummary(reportOf('+', { since_last_run: changes }));
    return summary
      .split('What differed')[1]
      .split('\n\n')[0]
      .trim()
      .replace(/ +/g, ' ')
      .split('\n ');
  };
  const [a, b] = ['a'.repeat(64), 'b'.repeat(64)];
  assert.equal(shown(['heuristics.sha256', a, b], ['attachments_sha256', a, b], ['limit', 1, 2]), [
    'heuristics changed',
    'attachments changed',
    'limit 1 → 2',
  ]);
  assert.equal(shown(['heuristics.sha256', a, null], ['heuristics.rules', 26, null]), [
    'heuristics on → off',
  ]);
  const fork = { run_id: 'r0', turn: 3, prompt: a, inherited_cost_usd: 0 };
  const ofFork = Object.entries(fork).map(([name, value]) => [`fork.${name}`, null, value]);
  assert.equal(shown(['learn', true, false], ...ofFork, ['instructions', a, b]), [
    'fork only now: from turn 3 of run r0',
    'instructions changed',
  ]);
});

test('failures that differ only in an id are one cause, and other statuses are not', () => {
  const errors = ['HTTP 400.', 'HTTP 413 for req_81a7.', 'HTTP 413 for req_99c2.', 'HTTP 422.'];
  const tasks = tasksOf('! ! ! !').map((task, at) => ({ ...task, error: errors[at] }));
  const causes = '  2 ×  HTTP 413 for req_81a7.\n  1 ×  HTTP 400.\n  1 ×  HTTP 422.';
  assert.match(formatSummary(reportOf(tasks)), causes);
});

test('an unknown cost and an estimated one say so', () => {
  assert.match(formatSummary(reportOf('+', { cost_usd: null })), /Cost +unknown/);
  assert.match(formatSummary(reportOf('+', { unmetered_calls: 1 })), '$0.25 (partly estimated');
});

test('no field can send the terminal a command', () => {
  const text = 'a\x1b[2Jb';
  const tasks = tasksOf('! .').map((task) => ({ ...task, error: text }));
  const differences = [{ name: text, a: text, b: [text] }];
  const changes = { run_id: text, newly_right: [text], newly_wrong: [text], differences };
  const fields = { run_id: text, label: text, stopped_because: text, since_last_run: changes };
  assert.not.match(formatSummary(reportOf(tasks, fields)), '\x1b');
});

test('a score says how many tasks had no true answer', () => {
  assert.match(formatScore(scoreTasks(tasksOf('+ ? ?'))), '1 of 1 right, 2 more not scored');
  assert.match(formatScore(scoreTasks(tasksOf('? ?'))), /^Accuracy +not scored \(2 tasks\)[^%]*$/);
});

test.run();
