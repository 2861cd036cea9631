import { fileURLToPath } from 'node:url';
import { test as anyTest } from 'uvu';
import * as assert from 'uvu/assert';
import { withBubblewrap } from '../../../support/programs.js';
import { testWithNats } from '../../../support/nats.js';
import { until } from '../../../support/until.js';
import { withCluster } from '../../support/cluster.js';
import { nextOn } from './support.js';
import { answers, calls, fails, turns } from '../../support/model.js';
import { NEVER, signal, tasks } from '../../support/project.js';

const test = testWithNats(anyTest);

const PLUGIN = ['--plugin', fileURLToPath(new URL('../../support/plugin.js', import.meta.url))];
const DATA = ['--data', 'data'];
const RUN = ['gaia', 'run', 'data', '--run-id', 'r1'];

/** Makes the model hang, once, at this turn. Resolves when it does. */
function hangOnceAt(model, hangingTurn, decide) {
  const hanging = signal();
  let hasHung = false;
  model.decide = (request) => {
    if (hasHung || request.turn !== hangingTurn) return decide(request);
    hasHung = true;
    hanging.give();
    return NEVER;
  };
  return hanging.given;
}

withBubblewrap(test)(
  'on SIGTERM a task goes on at once on another node, with the files that it made',
  () =>
    withCluster(tasks(1, { file_name: 'note.txt' }), async ({ cluster, project, model }) => {
      await project.installPython();
      await project.write('data/note.txt', 'attached');
      const make =
        "import os\nos.makedirs('a/b')\nos.rename('note.txt', 'a/b/kept')\nos.symlink('a/b/kept', 'link')\nopen('log', 'a').write('once')";
      const look =
        "import os\nprint(sorted(os.listdir('.')), open('link').read(), open('log').read())";
      const python = (code) => calls(['run_python', { code }]);
      const hanging = hangOnceAt(model, 1, turns(python(make), python(look), answers('42')));
      // Far longer than the test may take, so only a hand-over can move the task.
      const first = await cluster.node([...DATA, '--lease-seconds', '3000'], {
        OPENAI_API_KEY: 'sk-first',
      });
      const done = cluster.request('');
      await hanging;
      await cluster.node([], { OPENAI_API_KEY: 'sk-second' });

      assert.is((await first.kill('SIGTERM')).code, 0);

      assert.is((await done).correct, 1);
      assert.match(model.results[1], "['a', 'link', 'log'] attached once");
      assert.match(model.results[1], 'variables and imports were lost');
      assert.equal(
        model.requests.map(({ key }) => key.slice(-5)),
        ['first', 'first', 'econd', 'econd'],
      );
    }),
);

test('SIGTERM ends a node that is not yet ready, whatever its plugin has left open', () =>
  withCluster([], async ({ cluster, project }) => {
    await project.write('open.mjs', 'export default () => (setInterval(() => {}, 1000), {});');
    const greeting = nextOn(cluster, 'lilith.nodes.hello');
    const node = cluster.launch(['--plugin', 'open.mjs']);
    await greeting;

    assert.is((await node.kill('SIGTERM')).code, 0);
  }));

test('the run outlives its command and the node that took it, and the same command watches it again', () =>
  withCluster(tasks(3), async ({ cluster, project, model }) => {
    const hanging = hangOnceAt(model, 1, turns(calls(['list_files', {}]), answers('42')));
    const first = await cluster.node(['--lease-seconds', '1', '--concurrency', '1']);
    const command = cluster.start(RUN, { LILITH_MODEL: 'test-model' });
    await hanging;

    command.child.kill('SIGINT');
    const left = await command.ended;
    await first.kill();
    const done = cluster.outcome();
    cluster.launch();

    assert.equal([left.code, left.json.run_id, left.json.finished], [1, 'r1', false]);
    assert.match(left.stderr, 'The run goes on');
    assert.is((await done).correct, 3);
    const again = await cluster.lilith(RUN);
    assert.equal([again.code, again.json.correct, model.requests.length], [0, 3, 7]);
    assert.is((await project.detail('t1')).trace.length, 3);
  }));

test("a node that lacks a run's model leaves the work to others, and the status says why", () =>
  withCluster(tasks(2), async ({ cluster, model }) => {
    const hanging = hangOnceAt(model, 0, () => answers('42'));
    const able = await cluster.node([...DATA, '--concurrency', '1']);
    const done = cluster.request('');
    await hanging;
    await cluster.node([], { LILITH_MODEL: 'other' });
    await able.kill('SIGTERM');

    const { json } = await cluster.lilith(['cluster', 'status']);

    const queue = json.queues.find(({ role }) => role === 'coordinator');
    assert.equal(queue.served_by, []);
    assert.match(queue.reasons[0], 'lacks the agent model test-model');
    cluster.launch();
    assert.is((await done).correct, 2);
    assert.ok(model.requests.every((request) => request.model === 'test-model'));
  }));

test('a node with a wrong key fails no task: the command says so, and a good node finishes the run', () =>
  withCluster(tasks(3), async ({ cluster, model }) => {
    const wire = [];
    cluster.connection.subscribe('>', { callback: (_, message) => wire.push(message.string()) });
    model.decide = ({ key }) =>
      key === 'Bearer sk-wrong-key' ? fails(401, { message: `Bad ${key}` }) : answers('42');
    const bad = await cluster.node([], { OPENAI_API_KEY: 'sk-wrong-key' });

    const { code, stderr, json } = await cluster.lilith(RUN);

    assert.equal([code, json.finished], [1, false]);
    assert.match(stderr, 'OPENAI_API_KEY');
    const done = cluster.outcome();
    await bad.kill('SIGTERM');
    cluster.launch();
    assert.is((await done).correct, 3);
    assert.not.match(wire.join() + JSON.stringify(bad.log.items), 'sk-wrong-key');
  }));

test("a node stands in for a plugin's role until a node of that role appears", () =>
  withCluster(tasks(2), async ({ cluster, model }) => {
    model.decide = ({ turn, results }) =>
      turn === 0 ? calls(['take_ticket', { name: 'Ada' }]) : answers(results[0].at(-1));
    const ticketsOf = async (run_id) =>
      (await cluster.request({ run_id })).tasks.map(({ answer }) => answer).sort();
    const general = await cluster.node([...DATA, ...PLUGIN]);
    assert.equal(await ticketsOf('alone'), ['1', '2']);

    const office = await cluster.node([...PLUGIN, '--role', 'ticket-office', '--strict-roles']);

    assert.not((await general.says('changed roles')).serving.includes('ticket-office'));
    assert.equal(await ticketsOf('together'), ['1', '2']);
    await office.kill('SIGTERM');
    assert.equal(await ticketsOf('alone-again'), ['1', '2']);
  }));

test('a cancelled run keeps what it finished, can be resumed, and can then be removed', () =>
  withCluster(tasks(4), async ({ cluster, project, model }) => {
    const hanging = signal();
    model.decide = () => (model.requests.length === 2 ? (hanging.give(), NEVER) : answers('42'));
    await cluster.node([...DATA, '--concurrency', '1']);
    const ended = cluster.request({ run_id: 'r1', concurrency: 1, learn: false });
    await hanging.given;
    assert.match((await cluster.lilith(['runs', 'rm', 'r1'])).stderr, 'still running');

    await cluster.lilith(['gaia', 'cancel', 'r1']);

    const report = await ended;
    assert.equal(
      report.tasks.map(({ status }) => status),
      ['answered', 'pending', 'pending', 'pending'],
    );
    const [{ status, done }] = (await cluster.lilith(['runs', 'list'])).json;
    assert.equal([status, done], ['cancelled', 1]);
    assert.is((await cluster.request({ run_id: 'r1', learn: false })).correct, 4);
    await project.write('home/runs/r1/report.json', 'of another run with the same id');
    await cluster.lilith(['runs', 'rm', 'r1']);
    assert.match(await project.read('home/runs/r1/report.json'), 'another run');
    const { streams } = await cluster.connection.jetstreamManager();
    await until(async () => (await streams.info('LILITH_JOURNAL')).state.messages === 0);
    assert.equal(await (await cluster.connection.jetstream().views.os('lilith_files')).list(), []);
  }));

test('retention expires a finished run, and neither an unfinished one nor any other actor', () =>
  withCluster(tasks(1), async ({ cluster, model }) => {
    const hanging = hangOnceAt(model, 0, () => answers('42'));
    const node = await cluster.node([...DATA, '--retention-days', '0']);
    const memory = 'lilith.journal.user:ada~1.memory.records';
    await cluster.connection.jetstream().publish(memory, 'kept');
    cluster.publish({ run_id: 'unfinished' });
    await hanging;
    await cluster.request({ run_id: 'finished' });

    assert.is((await node.says('expired a run')).run_id, 'finished');

    assert.equal(
      (await cluster.lilith(['runs', 'list'])).json.map(({ run_id }) => run_id),
      ['unfinished'],
    );
    const { streams } = await cluster.connection.jetstreamManager();
    assert.is(
      (await streams.getMessage('LILITH_JOURNAL', { last_by_subj: memory })).string(),
      'kept',
    );
  }));

anyTest.run();
