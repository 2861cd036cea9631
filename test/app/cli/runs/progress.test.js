import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { Writable } from 'node:stream';
import { promisify, stripVTControlCharacters } from 'node:util';
import stringWidth from 'string-width';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { showProgress, statusLines, Tally } from '../../../../dist/app/cli/runs/progress.js';
import { trial } from '../../../support/reports.js';

const test = suite('progress');

const PROGRESS = import.meta.resolve('../../../../dist/app/cli/runs/progress.js');
const RUN = { runId: 'r1', label: null, total: 10, finishedBefore: [], spentBefore: 0 };
const GREEN = '\x1b[32m';

const task = (mark, fields) => trial(mark, { task_id: 't0', level: 1, trial: 1, ...fields });

function recorder(properties) {
  const stream = new Writable({
    write(chunk, _, done) {
      stream.writes.push(String(chunk));
      stream.emit('written');
      done();
    },
  });
  return Object.assign(stream, { writes: [] }, properties);
}

function statusOf(tally, seconds, columns = 80) {
  return statusLines(tally, seconds, { columns, paint: (_, text) => text });
}

/** What a process with this environment writes to a terminal once the display is up. */
async function terminalOutput(env) {
  const script = `
    import { WriteStream } from 'node:tty';
    import { showProgress } from '${PROGRESS}';
    const { getColorDepth } = WriteStream.prototype;
    const terminal = Object.assign(process.stderr, { isTTY: true, columns: 80, getColorDepth });
    const progress = showProgress(terminal, ${JSON.stringify(RUN)});
    progress.taskFinished(${JSON.stringify(task('+'))});
    process.once('beforeExit', () => {
      console.log(process.listenerCount('SIGINT') + process.listenerCount('SIGTERM'));
      progress.close();
    });`;
  const flags = ['--input-type=module', '--eval', script];
  const { stdout, stderr } = await promisify(execFile)(process.execPath, flags, { env });
  return { signalHandlers: Number(stdout), screen: stderr };
}

test('a log gets one plain line a task, counting on from a resumed run', () => {
  const log = recorder();
  const progress = showProgress(log, { ...RUN, finishedBefore: [trial('+')] });
  progress.setRunning(4);
  progress.taskFinished(task('-', { answer: 'two\nlines\x1b[2J', fail_safe: true }));
  progress.taskFinished(task('!', { trial: 2, cost_usd: null }));
  progress.note('Waiting\x07.');
  progress.close();
  assert.equal(log.writes, [
    '[ 2/10] wrong    t0 two lines (level 1, 3 tool calls, 12s, $0.25, fail-safe)\n',
    '[ 3/10] failed   t0 The model gave no answer. (level 1, trial 2, 3 tool calls, 12s)\n',
    'Waiting.\n',
  ]);
});

test('time is projected from this session, and cost from the whole run', () => {
  const before = { finishedBefore: [trial('+'), trial('!')], spentBefore: 0.75, maxCost: 2 };
  const tally = new Tally({ ...RUN, ...before, label: 'scripted' });
  assert.not.match(statusOf(tally, 5).join(), 'left');

  tally.add(trial('+'));
  tally.add(trial('+'));
  assert.equal(statusOf(tally, 60, 60).slice(1), [
    'Run r1',
    'scripted',
    `${'█'.repeat(16)}${'░'.repeat(24)} 4/10`,
    '75.0% right so far (3 of 4) · 0 running · 1 failed',
    '1m 0s elapsed · about 3m 0s left',
    '$1.25 spent · about $2.75 in all · over the cap of $2.00',
  ]);
});

test('an unknown cost is not projected, and an unscored run shows no accuracy', () => {
  const tally = new Tally({ ...RUN, spentBefore: null });
  tally.add(trial('?', { cost_usd: null }));
  const status = statusOf(tally, 1).join('\n');
  assert.match(status, 'cost unknown');
  assert.not.match(status, /[$%]/);
});

test('the display fits a terminal of any width', () => {
  const tally = new Tally({ ...RUN, runId: '漢'.repeat(50), label: 'x'.repeat(99), maxCost: 1 });
  tally.add(trial('+'));
  for (let columns = 0; columns < 70; columns++) {
    for (const line of statusOf(tally, 1, columns)) assert.ok(stringWidth(line) <= columns, line);
  }
});

test('a burst of tasks is drawn at once, and closing loses none of them', async () => {
  const terminal = recorder({ isTTY: true, columns: 80, rows: 24 });
  const { TERM } = process.env;
  process.env.TERM = 'xterm';
  const progress = showProgress(terminal, { ...RUN, total: 500 });
  process.env.TERM = TERM ?? '';
  await once(terminal, 'written');

  for (let count = 0; count < 500; count++) progress.taskFinished(task('+'));
  progress.close();

  assert.ok(terminal.writes.length < 5);
  const printed = stripVTControlCharacters(terminal.writes.at(-1)).trimEnd().split('\n');
  assert.is(printed.length, 500);
  assert.match(printed.at(-1), '[500/500] right');
});

test('a terminal gets colour, keeps its cursor, and signals act as before', async () => {
  const { screen, signalHandlers } = await terminalOutput({ TERM: 'xterm-256color' });
  assert.match(screen, GREEN);
  assert.match(screen, 'elapsed');
  assert.not.match(screen, '\x1b[?25l');
  assert.is(signalHandlers, 0);
});

test('NO_COLOR takes the colour away, and TERM=dumb every escape sequence', async () => {
  const { screen } = await terminalOutput({ TERM: 'xterm-256color', NO_COLOR: '1' });
  assert.match(screen, 'elapsed');
  assert.not.match(screen, /\[\d+m/);
  assert.match((await terminalOutput({ TERM: 'dumb' })).screen, /^\[ 1\/10\] right [ -~]+\n$/);
});

test.run();
