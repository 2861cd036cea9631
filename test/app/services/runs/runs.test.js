import { readdir, readFile } from 'node:fs/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { sendJson, withServer } from '../../../support/server.js';
import { answers, calls, fails, turns } from '../../support/model.js';
import { CENT_A_CALL, tasks, withProject } from '../../support/project.js';

const NO_MODEL = { env: { LILITH_MODEL: undefined, OPENAI_BASE_URL: undefined } };

test('with no model the sample runs on the scripted one, and every place that shows the score says so', () =>
  withProject([], async (project) => {
    const { code, stdout } = await project.lilith(['gaia', 'run', '--run-id', 'r1'], NO_MODEL);

    assert.is(code, 0);
    assert.match(stdout, '100.0%');
    for (const shown of [
      stdout,
      await project.read('home/runs/r1/report.json'),
      await project.read('home/runs/r1/report.html'),
    ]) {
      assert.match(shown, 'scripted model: this score tests the harness');
    }
  }));

test("a user's own data with no model says what to set", () =>
  withProject(tasks(1), async (project) => {
    const { code, stderr } = await project.run([], NO_MODEL);

    assert.is(code, 2);
    assert.match(stderr, /LILITH_MODEL.*OPENAI_BASE_URL.*OPENAI_API_KEY/s);
  }));

test('a run writes its report, a page, a bare submission and a file for each task', () =>
  withProject(
    tasks(2, (number) => ({ Level: number })),
    async (project, model) => {
      model.decide = ({ question }) => answers(question === 'Q1' ? '42' : '7');

      const report = await project.report();

      assert.equal((await readdir(project.path('home/runs/r1'))).sort(), [
        'report.html',
        'report.json',
        'submission.jsonl',
        'tasks',
      ]);
      assert.equal(JSON.parse(await project.read('home/runs/r1/report.json')), report);
      assert.equal(
        [report.by_level[1].correct, report.by_level[2].correct, report.cost_usd],
        [1, 0, null],
      );
      assert.equal(
        (await project.read('home/runs/r1/submission.jsonl')).trim().split('\n').sort(),
        ['{"task_id":"t1","model_answer":"42"}', '{"task_id":"t2","model_answer":"7"}'],
      );
      const { question, expected, trace } = await project.detail('t2');
      assert.equal([question, expected, trace[0].text], ['Q2', '42', 'FINAL ANSWER: 7']);

      const rescored = await project.lilith([
        'gaia',
        'score',
        'home/runs/r1/submission.jsonl',
        '--data',
        'data',
        '--json',
      ]);
      assert.equal(rescored.json.by_level, report.by_level);
      assert.equal((await project.lilith(['gaia', 'report', 'r1', '--json'])).json, report);
    },
  ));

test('the test split is never scored, and its dummy row is submitted at no cost', () =>
  withProject([], async (project, model) => {
    const dummy = { task_id: '0-0-0-0-0', Question: '', Level: 3, 'Final answer': '?' };
    await project.setTasks([...tasks(1), dummy], 'gaia/2023/test/metadata.jsonl');

    const { json, stderr } = await project.lilith([
      'gaia',
      'run',
      'gaia',
      '--split',
      'test',
      '--run-id',
      'r1',
      '--json',
    ]);

    assert.equal(
      [json.total, json.correct, json.accuracy, json.tasks[0].correct],
      [2, null, null, null],
    );
    assert.is(model.requests.length, 1);
    assert.match(await project.read('home/runs/r1/submission.jsonl'), '0-0-0-0-0');
    assert.match(stderr, '93');
  }));

test('bad input is named with its file and line before any call', () =>
  withProject(
    tasks(2, (number) => ({ file_name: number === 2 ? 'gone.txt' : '' })),
    async (project, model) => {
      const { code, stderr } = await project.run();

      assert.equal([code, model.requests.length], [2, 0]);
      assert.match(stderr, /metadata\.jsonl:2.*gone\.txt/);
    },
  ));

test('wrong usage exits 2 and names the cause', () =>
  withProject(tasks(1), async (project) => {
    const mistakes = [
      [['--concurrency', '0'], '--concurrency'],
      [['--run-id', '../up'], 'cannot be a run id'],
      [['--tools', 'read_files'], 'no tool named read_files'],
      [['--rerun-failed'], 'There is no run "r1"'],
    ];
    for (const [flags, cause] of mistakes) {
      const { code, stderr } = await project.run(flags);
      assert.is(code, 2);
      assert.match(stderr, cause);
    }
  }));

test('a resume that would change what is measured is refused, and loses nothing', () =>
  withProject(tasks(2, { file_name: 'note.txt' }), async (project, model) => {
    await project.write('data/note.txt', 'old');
    const first = await project.report();

    await project.write('data/note.txt', 'new');
    const { code, stderr } = await project.run(['--max-tool-calls', '3'], {
      env: { LILITH_MODEL: 'other' },
    });

    assert.is(code, 2);
    assert.match(
      stderr,
      /attachments: was.*was test-model, now other.*--max-tool-calls: was not set, now 3/s,
    );
    await project.write('data/note.txt', 'old');
    assert.equal(await project.report(['--concurrency', '3', '--workers', '2']), first);
    assert.is(model.requests.length, 2);
  }));

test('with no id, the same command goes on with its unfinished run, and starts anew once it is done', () =>
  withProject(tasks(3), async (project, model) => {
    const command = ['gaia', 'run', 'data', '--concurrency', '1', '--json'];
    model.decide = () =>
      model.requests.length === 2 ? fails(401, { message: 'Expired' }) : answers('42');

    const stopped = await project.lilith(command);
    const resumed = await project.lilith(command);
    assert.equal([resumed.json.run_id, model.requests.length], [stopped.json.run_id, 4]);

    assert.is.not((await project.lilith(command)).json.run_id, stopped.json.run_id);
  }));

test('--force leaves nothing of the earlier attempt', () =>
  withProject(tasks(2), async (project, model) => {
    model.decide = turns(
      calls(['write_file', { path: 'old.txt', content: 'stale' }]),
      answers('7'),
    );
    await project.report();
    model.decide = turns(calls(['list_files', {}]), answers('42'));

    const report = await project.report(['--force', '--task-id', 't1']);

    assert.equal(
      [report.total, report.correct, report.model_calls, report.since_last_run],
      [1, 1, 2 + report.learning.reflected, null],
    );
    const files = await readdir(project.path('home'), { recursive: true });
    assert.equal(
      files.filter((path) => /old\.txt|t2\.json|~1/.test(path)),
      [],
    );
    assert.not.match(model.results[0], 'old.txt');
  }));

test('--rerun-failed reruns the tasks that gave no answer, not wrong ones, and counts both attempts', () =>
  withProject(tasks(2), async (project, model) => {
    await project.write('lilith.yml', CENT_A_CALL);
    const failing = turns(calls(['list_files', {}]), fails(400, { message: 'Flagged' }));
    model.decide = (request) => (request.question === 'Q1' ? failing(request) : answers('wrong'));
    await project.report();
    model.decide = () => answers('42');
    model.requests = [];

    const report = await project.report(['--rerun-failed']);

    assert.equal(
      model.requests.map(({ question, turn }) => [question, turn]),
      [['Q1', 0]],
    );
    assert.equal([report.correct, report.cost_usd, report.learning.cost_usd], [1, 0.06, 0.02]);
  }));

test('--repeat gives the mean, the spread, pass@k and pass^k', () =>
  withProject(tasks(2), async (project, model) => {
    const isFirstOfQ2 = () =>
      model.requests.filter(({ question }) => question === 'Q2').length === 1;
    model.decide = ({ question }) => answers(question === 'Q2' && isFirstOfQ2() ? 'no' : '42');

    const { total, repeats } = await project.report(['--repeat', '2', '--concurrency', '1']);

    assert.is(total, 2);
    assert.equal(repeats, {
      k: 2,
      accuracies: [0.5, 1],
      mean: 0.75,
      spread: Math.sqrt(0.125),
      pass_at_k: 1,
      pass_hat_k: 0.5,
    });
  }));

test('a report and a diff name what changed between two runs, and a regression can exit 1', () =>
  withProject(tasks(4), async (project, model) => {
    const wrongOn =
      (...questions) =>
      ({ question }) =>
        answers(questions.includes(question) ? 'no' : '42');
    model.decide = wrongOn('Q1');
    await project.report();
    model.decide = wrongOn('Q2', 'Q3');
    const { since_last_run: changes } = await project.report(['--max-tool-calls', '5'], {
      id: 'r2',
    });

    assert.equal(
      [changes.run_id, changes.newly_right, changes.newly_wrong.sort()],
      ['r1', ['t1'], ['t2', 't3']],
    );
    const diff = (...args) => project.lilith(['gaia', 'diff', ...args, '--json']);
    const worse = await diff('r1', 'home/runs/r2', '--fail-on-regression');
    assert.equal(
      [worse.code, worse.json.settings],
      [1, [{ name: 'max_tool_calls', a: null, b: 5 }]],
    );
    assert.is((await diff('r1', 'r2', '--fail-on-significant-regression')).code, 0);
    assert.is((await diff('r1', 'r3')).code, 2);
  }));

test("a run's answers go to the course's service, for its questions only", () =>
  withProject(tasks(2), async (project) => {
    await project.report();
    let posted;
    const service = (request, response, body) => {
      if (request.method === 'GET') {
        return sendJson(response, 200, [{ task_id: 't2', question: 'Q2' }]);
      }
      posted = JSON.parse(body);
      sendJson(response, 200, {
        username: 'me',
        score: 100,
        correct_count: 1,
        total_attempted: 1,
        message: 'Good',
      });
    };

    const { stdout } = await withServer(service, (url) =>
      project.lilith([
        'gaia',
        'submit',
        'r1',
        '--username',
        'me',
        '--agent-code',
        'https://example.org/agent',
        '--url',
        url,
      ]),
    );

    assert.equal(posted.answers, [{ task_id: 't2', submitted_answer: '42' }]);
    assert.match(stdout, '100% (1 of 1 right)');
  }));

test('tool run prints what the model would see, needs no model, and exits 1 on a tool error', () =>
  withProject(tasks(1), async (project) => {
    const read = (json) =>
      project.lilith(['tool', 'run', 'read_file', json, '--workspace', 'data'], NO_MODEL);

    const [found, outside, broken] = await Promise.all(
      ['{"path":"metadata.jsonl"}', '{"path":"../x"}', '{path'].map(read),
    );

    assert.match(
      found.stdout,
      (await readFile(project.path('data/metadata.jsonl'), 'utf8')).trim(),
    );
    assert.equal([found.code, outside.code, broken.code], [0, 1, 2]);
  }));

test.run();
