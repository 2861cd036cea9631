import { readdir, readFile } from 'node:fs/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { answers, calls, fails, turns } from '../../support/model.js';
import { CENT_A_CALL, NEVER, signal, tasks, withProject } from '../../support/project.js';

/** A cheap call, which differs with its number so that no guard refuses it. */
const look = (number) => calls(['list_files', { path: './'.repeat(number) }]);
const statuses = (report) => new Set(report.tasks.map(({ status }) => status));

const FATAL_ERRORS = [
  [401, { message: 'Incorrect API key provided: sk-secret-key' }, 'OPENAI_API_KEY'],
  [404, { message: 'No such model', code: 'model_not_found' }, 'LILITH_MODEL'],
  [429, { message: 'Check your plan', code: 'insufficient_quota' }, 'Add credit'],
];

test('a wrong key, an unknown model or spent credit stops the run once, names the fix, and leaves it resumable', () =>
  withProject(tasks(4), async (project, model) => {
    for (const [status, error, fix] of FATAL_ERRORS) {
      model.requests = [];
      model.decide = () => fails(status, error);

      const { code, stderr, json } = await project.run(['--concurrency', '1'], {
        env: { OPENAI_API_KEY: 'sk-secret-key' },
      });

      assert.equal([code, model.requests.length], [1, 1], fix);
      assert.is(stderr.split(fix).length, 2, stderr);
      assert.equal(statuses(json), new Set(['pending']));
      const stored = await readFile(project.path('home/store/lilith.mdb'), 'latin1');
      assert.not.match(stderr + JSON.stringify(json) + stored, 'sk-secret-key');
    }

    model.decide = () => answers('42');
    assert.is((await project.report([], { env: { OPENAI_API_KEY: 'sk-another' } })).correct, 4);
  }));

test('an outage leaves tasks pending, and the report scores the finished ones apart', () =>
  withProject(tasks(12), async (project, model) => {
    await project.write('lilith.yml', 'models:\n  agent:\n    retries: 0\n');
    model.decide = () =>
      model.requests.length <= 3 ? answers('42') : fails(503, { message: 'Down' });

    const { code, json } = await project.run(['--concurrency', '1']);

    assert.is(code, 1);
    assert.equal([json.finished, json.total, json.correct], [false, 12, 3]);
    assert.equal([json.over_finished.total, json.over_finished.accuracy], [3, 1]);
    assert.equal(statuses(json), new Set(['answered', 'pending']));
    assert.match(json.stopped_because, 'Down');
  }));

test('a refusal that every task would meet stops the run, whatever its words and whenever it comes', () =>
  withProject(tasks(3), async (project, model) => {
    const refusedOnce = (isDue, error) => (request) =>
      isDue(request) ? fails(400, error) : look(1);
    const quoting = ({ messages }) =>
      fails(400, { message: `Not valid: ${JSON.stringify(messages.at(-2))}` });
    const tooLong = { message: 'maximum context length is 8192, and max_new_tokens is 9000' };
    for (const [isDue, error] of [
      [() => true, { message: 'Modell unbekannt' }],
      [() => true, tooLong],
      [({ messages }) => messages[0].content.includes('FINAL'), { message: 'Jailbreak detected' }],
      [({ results }) => results.length > 0, { message: 'Roles must alternate' }],
    ]) {
      model.decide = refusedOnce(isDue, error);

      const { code, json } = await project.run(['--concurrency', '1']);

      assert.equal([code, statuses(json)], [1, new Set(['pending'])]);
      assert.match(json.stopped_because, error.message);
    }
    model.decide = (request) => (request.results.length > 0 ? quoting(request) : look(1));
    assert.equal(statuses((await project.run()).json), new Set(['pending']));

    model.decide = () => answers('42');
    assert.is((await project.report()).correct, 3);
  }));

test('a refusal or a server error that only its own task meets fails that task, and every call counts', () =>
  withProject(tasks(3), async (project, model) => {
    await project.write('lilith.yml', 'models: { agent: { retries: 0, options: { seed: 1 } } }');
    const faults = {
      Q1: fails(500, { message: 'Oops' }, { 'retry-after': '0' }),
      Q2: fails(400, { message: 'Nein: see /docs/seed' }),
    };
    model.decide = ({ question }) => faults[question.slice(0, 2)] ?? answers('42');

    const report = await project.report(['--no-heuristics']);

    const [first, second, third] = report.tasks.toSorted((a, b) =>
      a.task_id.localeCompare(b.task_id),
    );
    assert.equal([first.status, second.status, third.correct], ['failed', 'failed', true]);
    assert.match(first.error, /answers other requests.*Oops/);
    assert.match(second.error, 'Nein');
    const answered = model.requests.filter(({ question }) => !(question in faults));
    assert.equal(
      [report.model_calls, report.tokens.input],
      [answered.length, answered.length * 1000],
    );
  }));

test('a workspace that cannot be made stops the run, and fails no task', () =>
  withProject(tasks(2), async (project, model) => {
    await project.write('home/workspaces/gaia.r1~1', 'a file in the way');
    model.decide = turns(look('a'), answers('42'));

    const { code, json } = await project.run();

    assert.equal([code, statuses(json)], [1, new Set(['pending'])]);
    assert.match(json.stopped_because, 'LILITH_HOME');
  }));

test('another terminal can cancel a run, which can then be listed and removed', () =>
  withProject(tasks(3), async (project, model) => {
    const waiting = signal();
    model.decide = () => (model.requests.length === 1 ? answers('42') : (waiting.give(), NEVER));
    const { ended } = project.startRun(['--concurrency', '1']);
    await waiting.given;

    await project.lilith(['gaia', 'cancel', 'r1']);

    const { code, json } = await ended;
    assert.equal([code, json.correct, json.stopped_because], [1, 1, 'The run was cancelled.']);
    assert.match((await project.lilith(['runs', 'list'])).stdout, /r1 +cancelled +1 of 3/);
    await project.lilith(['runs', 'rm', 'r1']);
    assert.equal((await project.lilith(['runs', 'list', '--json'])).json, []);
    assert.equal(await readdir(project.path('home/runs')), []);
  }));

test('a cost cap is overshot by at most the calls in flight, and stays with its prices until it is changed', () =>
  withProject(tasks(5), async (project, model) => {
    await project.write('lilith.yml', CENT_A_CALL);
    model.decide = turns(look(1), look(2), look(3), answers('42'));
    const capAt = (usd) => ['--max-cost', usd, '--concurrency', '3', '--no-learn'];

    const { code, stderr, json } = await project.run(capAt('0.095'));
    const paidCalls = model.requests.length;

    assert.is(code, 1);
    assert.match(stderr, 'raise --max-cost');
    assert.ok(paidCalls >= 10 && paidCalls < 10 + 3, `${paidCalls} calls`);
    assert.is(json.cost_usd.toFixed(4), (paidCalls / 100).toFixed(4));

    await project.write('lilith.yml', '');
    const again = await project.run(['--no-learn']);
    assert.equal([again.code, model.requests.length], [1, paidCalls]);
    assert.match(again.stderr, 'Its cost cap is $0.095.');

    const forced = await project.run([...capAt('8'), '--force']);
    assert.match(forced.stderr, 'needs the prices');

    const report = await project.report(capAt('8'));
    assert.equal([report.correct, report.cost_usd, model.requests.length], [5, 0.2, 20]);
  }));

test('a cap that a resume adds counts what unfinished tasks had already spent', () =>
  withProject(tasks(4), async (project, model) => {
    await project.write('lilith.yml', CENT_A_CALL);
    const allWaiting = signal();
    model.decide = ({ turn }) => {
      if (model.requests.length === 8) allWaiting.give();
      return turn === 0 ? look(1) : NEVER;
    };
    const { child, ended } = project.startRun();
    await allWaiting.given;
    child.kill('SIGKILL');
    await ended;
    model.decide = () => answers('42');

    const { code } = await project.run(['--max-cost', '0.035', '--concurrency', '1']);

    assert.equal([code, model.requests.length], [1, 8]);
  }));

test('a cap without prices refuses to start, and the lines that it prints make it start', () =>
  withProject(tasks(1), async (project, model) => {
    await project.write('lilith.yml', 'models:\n  cheap:\n    model: small\n');

    const { code, stderr } = await project.run(['--max-cost', '1']);
    assert.equal([code, model.requests.length], [2, 0]);
    assert.match(stderr, /agent:.*cheap:/s);

    await project.write(
      'lilith.yml',
      stderr.slice(stderr.indexOf('models:')).replaceAll('PRICE', '1'),
    );
    assert.is((await project.report(['--max-cost', '1', '--no-learn'])).cost_usd, 0.0011);
  }));

test('Ctrl-C writes a report and prints a command that resumes with no call made twice', () =>
  withProject(tasks(2), async (project, model) => {
    const waiting = signal();
    model.decide = ({ turn }) => (turn === 0 ? look(1) : (waiting.give(), NEVER));
    const { child, ended } = project.start([
      'gaia',
      'run',
      'data',
      '--concurrency',
      '1',
      '--force',
    ]);
    await waiting.given;

    child.kill('SIGINT');
    const { code, stdout, stderr } = await ended;

    assert.is(code, 1);
    assert.match(stdout, 'Unfinished');
    model.decide = turns(look(1), answers('42'));
    const [, printed] = /To resume:\n {2}\S*lilith (.*)/.exec(stderr);
    assert.match(printed, /^gaia run data --concurrency 1 --run-id \S+$/);
    assert.is((await project.lilith(printed.split(' '))).code, 0);
    assert.is(model.requests.filter(({ turn }) => turn === 0).length, 2);
  }));

test('a second process on the same run is refused, and one on another run works beside it', () =>
  withProject(tasks(1), async (project, model) => {
    const [waiting, release] = [signal(), signal()];
    model.decide = () =>
      model.requests.length === 1 ? (waiting.give(), release.given) : answers('42');
    const first = project.startRun();
    await waiting.given;

    const second = await project.run(['--force']);
    const beside = await project.run([], { id: 'r2' });
    release.give(answers('42'));

    assert.is(second.code, 2);
    assert.match(second.stderr, `already running in process ${first.child.pid}`);
    assert.equal([beside.code, (await first.ended).code], [0, 0]);
  }));

test.run();
