import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Runs } from '../../../../dist/app/services/runs/runs.js';
import { Home } from '../../../../dist/app/settings/environment.js';
import {
  API_NAMES,
  environmentFor,
  withStrictProvider,
} from '../../../support/providers/provider.js';
import {
  assertUndisturbed,
  MARK_TASKS,
  solveMarkTask,
  PLUGIN,
  withMarkTasks,
} from '../../support/mark-tasks.js';
import { answers, calls, turns } from '../../support/model.js';
import { tasks, withProject } from '../../support/project.js';

const CRASHES = 20;
const FLAGS = [...PLUGIN, '--concurrency', '4'];

/** How many replies each question's journal holds. */
function journaledTurns(project) {
  return Runs.use(new Home(project.env), async (runs) => {
    const listing = await runs.find('r1');
    if (!listing) return new Map();
    const run = await runs.open(listing);
    const repliesOf = (job) => run.trace(job).filter(({ kind }) => kind === 'reply').length;
    return new Map(run.plan.tasks.map(({ question }, job) => [question, repliesOf(job)]));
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

/** Kills a run again and again. Each start of it takes the next of `apis`. */
async function assertSurvivesCrashes(project, provider, apis) {
  const moment = fc.record({
    requests: fc.integer({ min: 0, max: 8 }),
    ms: fc.integer({ min: 0, max: 40 }),
  });
  const moments = fc.sample(fc.noBias(moment), { seed: 9, numRuns: CRASHES });
  const optionsOf = (start) => ({ env: environmentFor(provider, apis[start % apis.length]) });
  let journaled = new Map();

  for (const [start, { requests, ms }] of moments.entries()) {
    provider.requests = [];
    const { child, ended } = project.startRun(FLAGS, optionsOf(start));
    const killIn = (delayMs) => setTimeout(() => child.kill('SIGKILL'), delayMs);
    // With no request to wait for, the kill falls somewhere in start-up and recovery.
    if (requests === 0) killIn(ms * 15);
    provider.decide = (request) => {
      if (provider.requests.length === requests) killIn(ms);
      return provider.requests.length > 6 ? new Promise(() => killIn(ms)) : solveMarkTask(request);
    };
    const { signal, stderr } = await ended;
    assert.is(signal, 'SIGKILL', stderr);
    assertNoneRepeated(provider.requests, journaled);
    journaled = await journaledTurns(project);
  }

  provider.requests = [];
  provider.decide = solveMarkTask;
  await assertUndisturbed(project, await project.report(FLAGS, optionsOf(CRASHES)));
  assertNoneRepeated(provider.requests, journaled);
  assert.ok(provider.requests.length < MARK_TASKS.length * 6);
}

/** One run goes round the APIs. With `FULL_SIZE=1`, each has a run of its own too. */
const ROUNDS = [API_NAMES, ...(process.env.FULL_SIZE ? API_NAMES.map((api) => [api]) : [])];

for (const apis of ROUNDS) {
  test(`twenty kill -9s on ${apis.join(', ')} change no answer, and repeat no journaled call and no write`, () =>
    withMarkTasks((project) =>
      withStrictProvider({}, (provider) => assertSurvivesCrashes(project, provider, apis)),
    ));
}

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
    // The key tells the resume's requests from any of the stopped run's that are read late.
    assert.is((await project.report([], { env: { OPENAI_API_KEY: 'resumed' } })).correct, 30);
    assert.is(model.requests.filter(({ key }) => key === 'Bearer resumed').length, 60 - stored);
  }));

test.run();
