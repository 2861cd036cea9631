import { once } from 'node:events';
import { readdir, stat } from 'node:fs/promises';
import { spawn } from 'node:child_process';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Runs } from '../../dist/app/gaia/runs.js';
import { Home } from '../../dist/app/settings/environment.js';
import { withBubblewrap } from '../actors/tools/code/support.js';
import { sharedPath, testWithShared } from '../support/shared.js';
import { answers, calls, says, turns } from './support/model.js';
import { tasks, withProject } from './support/project.js';

const CRASHES = 20;
const CONCURRENCY = ['--concurrency', '4'];

/** Task n's true answer is the nth line of its attachment, so only a real read can give it. */
const CHORES = tasks(24, (number) => ({
  file_name: 'words.txt',
  'Final answer': `word${number}x`,
}));
const WORDS = CHORES.map((task) => `${task['Final answer']}\n`).join('');

function doChore({ question, turn, results }) {
  const offset = Number(/\d+/.exec(question));
  if (turn === 0) return calls(['read_file', { path: 'words.txt', offset, limit: 1 }]);
  if (turn === 1)
    return calls(['run_python', { code: "open('effects.txt', 'a').write('ran\\n')" }]);
  if (turn < 5) return calls(['glob', { pattern: `*${turn}` }], ['list_files', {}]);
  return answers(/word\d+x/.exec(results[0]));
}

function withChores(use) {
  return withProject(CHORES, async (project, model) => {
    await project.installPython();
    await project.write('data/words.txt', WORDS);
    model.decide = doChore;
    await use(project, model);
  });
}

/** How many replies each question's journal holds. */
function journaledTurns(project) {
  return Runs.use(new Home(project.env), async (runs) => {
    const listing = runs.find('r1');
    if (!listing) return new Map();
    const run = await runs.open(listing);
    return new Map(
      run.plan.tasks.map(({ question }, job) => [question, run.trial(job).model_calls]),
    );
  });
}

function assertNoneRepeated(requests, journaled) {
  const repeated = requests.filter(
    ({ question, turn }) => turn < (journaled.get(question.split('\n')[0]) ?? 0),
  );
  assert.equal(
    repeated.map(({ question, turn }) => [question, turn]),
    [],
    'a journaled call was made again',
  );
}

async function assertUndisturbed(project, report) {
  assert.is(report.correct, CHORES.length);
  assert.is(report.model_calls, CHORES.length * 6);
  const files = await readdir(project.path('home/workspaces'), { recursive: true });
  const effects = files.filter((path) => path.endsWith('effects.txt'));
  assert.ok(effects.length > 0);
  for (const path of effects)
    assert.not.match(await project.read(`home/workspaces/${path}`), 'ran\nran');
}

withBubblewrap(test)(
  'twenty kill -9s change no answer, and repeat no journaled call and no write',
  () =>
    withChores(async (project, model) => {
      const moment = fc.record({
        requests: fc.integer({ min: 0, max: 8 }),
        ms: fc.integer({ min: 0, max: 40 }),
      });
      let journaled = new Map();

      for (const { requests, ms } of fc.sample(fc.noBias(moment), { seed: 9, numRuns: CRASHES })) {
        model.requests = [];
        const { child, ended } = project.startRun(CONCURRENCY);
        const killIn = (delayMs) => setTimeout(() => child.kill('SIGKILL'), delayMs);
        // With no request to wait for, the kill falls somewhere in start-up and recovery.
        if (requests === 0) killIn(ms * 25);
        model.decide = (request) => {
          if (model.requests.length === requests) killIn(ms);
          return model.requests.length > 6 ? new Promise(() => killIn(ms)) : doChore(request);
        };
        assert.is((await ended).signal, 'SIGKILL');
        assertNoneRepeated(model.requests, journaled);
        journaled = await journaledTurns(project);
      }

      model.requests = [];
      model.decide = doChore;
      await assertUndisturbed(project, await project.report(CONCURRENCY));
      assertNoneRepeated(model.requests, journaled);
      assert.ok(model.requests.length < CHORES.length * 6);
    }),
);

withBubblewrap(test)('twenty worker threads that die change no answer, and repeat no write', () =>
  withChores(async (project, model) => {
    const fatal = new Set(
      Array.from({ length: CRASHES }, (_, index) => `Q${index + 1} ${1 + (index % 5)}`),
    );
    const furthest = new Map();
    model.decide = (request) => {
      const question = request.question.split('\n')[0];
      // A turn is asked for only once the one before it is journaled.
      if (request.turn < furthest.get(question)) model.complaints.push(`${question} went back`);
      furthest.set(question, request.turn);
      return fatal.delete(`${question} ${request.turn}`) ? says('DIE') : doChore(request);
    };
    const env = {
      NODE_OPTIONS: `--import ${new URL('./support/dying-worker.js', import.meta.url)}`,
    };

    const { json, stderr } = await project.run(['--concurrency', '2'], { env });

    assert.match(stderr, 'The worker thread died');
    await assertUndisturbed(project, json);
  }),
);

test('a disk that fills stops the run, and loses nothing that was stored', () =>
  withProject(tasks(30, { file_name: 'big.txt' }), async (project, model) => {
    await project.write('data/big.txt', 'A line of text.\n'.repeat(1000));
    model.decide = turns(calls(['read_file', { path: 'big.txt' }]), answers('42'));
    // No file may grow past 600 blocks, which a writer cannot tell from a full disk.
    const wrapper = ['/bin/sh', '-c', 'ulimit -f 600; exec "$@"', 'sh'];

    const { code, stderr } = await project.run(['--concurrency', '2'], { wrapper });
    const journaled = await journaledTurns(project);

    assert.is(code, 1, stderr);
    assert.match(stderr, /cannot write to the disk.*To resume/s);
    const stored = [...journaled.values()].reduce((sum, count) => sum + count);
    assert.ok(stored > 0 && stored < 60, `${stored} calls were stored`);
    model.requests = [];
    assert.is((await project.report()).correct, 30);
    assert.is(model.requests.length, 60 - stored);
  }));

test('a step takes no more disk in a task of 100 steps than in one of 10', async () => {
  const bytesPerStep = async (steps, count) => {
    let bytes;
    await withProject(tasks(count, { file_name: 'long.txt' }), async (project, model) => {
      await project.write('data/long.txt', `${'x'.repeat(1999)}\n`.repeat(100));
      const page = (turn) => calls(['read_file', { path: 'long.txt', offset: turn + 1, limit: 1 }]);
      model.decide = ({ turn }) => (turn < steps ? page(turn) : answers('42'));
      await project.report(['--max-tool-calls', '200']);
      bytes = (await stat(project.path('home/store/lilith.mdb'))).size;
    });
    return bytes / (steps * count);
  };

  assert.ok((await bytesPerStep(100, 3)) < 1.5 * (await bytesPerStep(10, 30)));
});

testWithShared(test, 'data/open-questions')(
  '200 real questions survive a model that fails one call in ten',
  () =>
    withProject([], async (project) => {
      const referee = spawn(process.execPath, [
        sharedPath('tools/scripted-model.mjs'),
        '--fail-rate',
        '0.1',
      ]);
      try {
        const url = String((await once(referee.stdout, 'data'))[0]).trim();
        const args = [
          'gaia',
          'run',
          sharedPath('data/open-questions'),
          '--concurrency',
          '50',
          '--json',
        ];

        const { json } = await project.lilith(args, { env: { OPENAI_BASE_URL: url } });

        const stats = await (await fetch(`${url}/stats`)).json();
        assert.is(json.tasks.filter(({ status }) => status === 'answered').length, 200);
        assert.ok(stats.injectedFailures > 0);
        assert.is(stats.badRequests, 0);
      } finally {
        referee.kill();
      }
    }),
);

test.run();
