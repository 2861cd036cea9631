import { symlink } from 'node:fs/promises';
import { test as anyTest } from 'uvu';
import * as assert from 'uvu/assert';
import { encode } from '../../../../dist/protocol/codec.js';
import { testWithNats } from '../../../support/nats.js';
import { withCluster } from '../../support/cluster.js';
import { nextOn } from './support.js';
import { answers, calls, turns } from '../../support/model.js';
import { CENT_A_CALL, signal, tasks } from '../../support/project.js';

const test = testWithNats(anyTest);

const NO_MODEL = { LILITH_MODEL: undefined, OPENAI_BASE_URL: undefined };
const DATA = ['--data', 'data'];

async function storedFiles({ connection }) {
  return (await connection.jetstream().views.os('lilith_files')).list();
}

test('a server, one node and an empty request give a finished run of the sample, labelled as scripted', () =>
  withCluster(tasks(1), async ({ cluster }) => {
    await cluster.node([], NO_MODEL);

    const report = await cluster.request('');

    assert.equal([report.finished, report.total, report.correct], [true, 8, 8]);
    assert.match(report.label, 'scripted');
    const progress = cluster.heard.items.filter(
      ({ subject }) => subject === `gaia.progress.${report.run_id}`,
    );
    assert.equal(
      progress.map(({ body }) => body.task_id).sort(),
      report.tasks.map(({ task_id }) => task_id).sort(),
    );

    const own = await cluster.lilith(['gaia', 'run', 'data']);
    assert.is(own.code, 2);
    assert.match(own.stderr, 'LILITH_MODEL');

    await cluster.node();
    for (let count = 0; count < 2; count++) {
      assert.is((await cluster.request({ limit: 1 })).settings.models.agent, 'test-model');
    }
  }));

test('a bad request is answered on gaia.error and harms nothing', () =>
  withCluster(tasks(2), async ({ cluster, project, model }) => {
    await project.setTasks(tasks(1), 'secret/metadata.jsonl');
    await symlink(project.path('secret'), project.path('data/link'));
    await project.write('data/inner/readme', '');
    await symlink(project.path('secret/metadata.jsonl'), project.path('data/inner/metadata.jsonl'));
    await project.setTasks(tasks(1), 'hub/blobs/abc');
    await project.write('hub/snapshots/one/readme', '');
    await symlink('../../blobs/abc', project.path('hub/snapshots/one/metadata.jsonl'));
    await symlink(project.path('hub/snapshots/one'), project.path('data/hub'));
    const node = await cluster.node(DATA);
    const outside = "under the node's --data";
    const refusals = [
      ['{"limit": ', 'neither JSON nor msgpack'],
      [Uint8Array.of(0x82, 0xc1), 'neither JSON nor msgpack'],
      ['[1]', 'expected object'],
      ['['.repeat(30_000) + ']'.repeat(30_000), 'expected object'],
      [{ run_id: 'x'.repeat(900_000) }, 'the limit is 65536'],
      [{ run_id: 'a.>' }, 'cannot be a run id'],
      [{ level: [7] }, '--level takes'],
      [{ repeat: 1e6 }, 'repeat'],
      [{ task_id: 'nobody' }, 'nobody'],
      [{ tools: ['rm_rf'] }, 'no tool named rm_rf'],
      [{ max_cost: 1 }, 'prices:'],
      [{ 'a\u009b2J\u202eb': 1 }, 'key: "ab"'],
      ...['plugin', 'allow_unconfined', 'base_url', 'nats'].map((key) => [
        { [key]: 'x' },
        `key: "${key}"`,
      ]),
      ...[
        '../secret',
        project.path('secret'),
        'link',
        'hub/metadata.jsonl',
        'inner',
        '../nothing',
      ].map((data) => [{ data }, outside]),
    ];

    for (const [request, cause] of refusals) {
      assert.match((await cluster.request(request)).error, cause);
    }

    assert.equal(cluster.heard.items.at(-1).body.request, { data: '../nothing' });
    assert.is(model.requests.length, 0);
    assert.not.match(JSON.stringify(node.log.items), /[\u009b\u202e]/);
    const report = await cluster.request(
      encode({ run_id: 'fine', level: [1, 2], limit: 1, supervisor: false }),
    );
    assert.equal([report.run_id, report.total, report.correct], ['fine', 1, 1]);
  }));

test('a repeated run id runs nothing twice, unless it says force, and may not change the settings', () =>
  withCluster(tasks(3), async ({ cluster, model }) => {
    await cluster.node(DATA);

    const first = await cluster.request({ run_id: 'r1' });
    assert.equal(await cluster.request({ run_id: 'r1' }), first);
    assert.match(
      (await cluster.request({ run_id: 'r1', limit: 1 })).error,
      '--limit: was not set, now 1',
    );
    assert.match(
      (await cluster.request({ run_id: 'r1', tools: ['grep'] })).error,
      'the tools: was',
    );
    for (const hopeless of [{ tools: ['rm_rf'] }, { max_cost: 1 }]) {
      const { error } = await cluster.request({ run_id: 'r1', force: true, ...hopeless });
      assert.match(error, 'Run r1 is kept');
    }
    assert.equal(await cluster.request({ run_id: 'r1' }), first);
    assert.is(model.requests.length, 3);

    assert.is((await cluster.request({ run_id: 'r1', limit: 1, force: true })).total, 1);
    assert.is(model.requests.length, 4);
  }));

test('--data may name a link to the metadata, whose attachments lie beside the link', () =>
  withCluster([], async ({ cluster, project }) => {
    await project.setTasks(tasks(1, { file_name: 'note.txt' }), 'hub/blobs/abc');
    await project.write('hub/snapshots/one/note.txt', 'attached');
    await symlink('../../blobs/abc', project.path('hub/snapshots/one/metadata.jsonl'));
    await cluster.node(['--data', 'hub/snapshots/one/metadata.jsonl']);

    assert.is((await cluster.request('')).correct, 1);
  }));

test('a run that still waits for a node can be cancelled, and leaves nothing behind', () =>
  withCluster(tasks(1), async ({ cluster }) => {
    const sent = nextOn(cluster, 'lilith.orders.gaia');
    const command = cluster.start(['gaia', 'run', 'data', '--run-id', 'r1']);
    await sent;
    for (const body of ['{"run_id":"r1"}', 'not JSON', '{"run_id":"other"}']) {
      await cluster.connection.request('gaia.run', body);
    }

    const { json } = await cluster.lilith(['gaia', 'cancel', 'r1']);

    assert.is(json.cancelled, true);
    assert.is((await command.ended).code, 1);
    const { streams } = await cluster.connection.jetstreamManager();
    assert.is((await streams.info('LILITH_REQUESTS')).state.messages, 2);
    assert.equal(await storedFiles(cluster), []);
  }));

test('Ctrl-C during an upload sends no run, says so, and leaves nothing behind', () =>
  withCluster(
    tasks(200, (number) => ({ file_name: `${number}.txt` })),
    async ({ cluster, project }) => {
      for (let number = 1; number <= 200; number++) {
        await project.write(`data/${number}.txt`, `${number}`);
      }
      const command = cluster.start(['gaia', 'run', 'data']);

      cluster.connection.subscribe('$O.>', {
        max: 1,
        callback: () => command.child.kill('SIGINT'),
      });

      const { code, json } = await command.ended;
      assert.equal([code, json.stopped_because], [1, 'Stopped before the run was sent.']);
      assert.equal(await storedFiles(cluster), []);
    },
  ));

test('a cost cap binds tasks that are in flight, and stays until it is changed or lifted', () =>
  withCluster(tasks(6), async ({ cluster, project, model }) => {
    await project.write('lilith.yml', CENT_A_CALL);
    const [inFlight, capped] = [signal(), signal()];
    const look = (number) => calls(['list_files', { path: './'.repeat(number) }]);
    model.decide = async (request) => {
      inFlight.give();
      await capped.given;
      return turns(look(1), look(2), look(3), answers('42'))(request);
    };
    const node = await cluster.node([...DATA, '--concurrency', '2']);
    const run = { run_id: 'r1', learn: false };

    cluster.publish(run);
    await inFlight.given;
    const stopping = cluster.request({ ...run, max_cost: 0.035 });
    await node.says('resumed a run');
    capped.give();
    const stopped = await stopping;

    const paid = model.requests.length;
    assert.equal([stopped.finished, stopped.model_calls], [false, paid]);
    assert.ok(paid >= 4 && paid < 4 + 2, `${paid} calls`);
    assert.match((await cluster.request(run)).stopped_because, 'cost cap of $0.035');
    assert.is(model.requests.length, paid);
    assert.match((await cluster.request({ ...run, max_cost: 0.1 })).stopped_because, '$0.10');
    const lifted = await cluster.request({ ...run, max_cost: 'none' });
    assert.equal([lifted.correct, lifted.cost_usd, model.requests.length], [6, 0.24, 24]);
  }));

test('a request waits for the first node, and a report too large for a message comes without its tasks', () =>
  withCluster(
    tasks(30, (number) => ({ task_id: String(number).padEnd(100, 'x') })),
    async ({ cluster }) => {
      assert.is((await cluster.lilith(['cluster', 'init'])).code, 0);
      const done = cluster.request({ heuristics: false });
      assert.is((await cluster.lilith(['cluster', 'status'])).json.waiting_requests, 1);

      cluster.launch(DATA);

      const report = await done;
      assert.equal([report.correct, report.tasks], [30, undefined]);
      const { json } = await cluster.lilith(['gaia', 'report', report.run_id]);
      assert.is(json.tasks.length, 30);
    },
    { config: 'max_payload: 8192' },
  ));

anyTest.run();
