import { symlink } from 'node:fs/promises';
import { test as anyTest } from 'uvu';
import * as assert from 'uvu/assert';
import { decode, encode } from '../../../dist/protocol/codec.js';
import { testWithNats } from '../../support/nats.js';
import { withCluster } from '../support/cluster.js';
import { answers, calls, turns } from '../support/model.js';
import { CENT_A_CALL, tasks } from '../support/project.js';

const test = testWithNats(anyTest);

const NO_MODEL = { LILITH_MODEL: undefined, OPENAI_BASE_URL: undefined };
const DATA = ['--data', 'data'];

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
  }));

test('a bad request is answered on gaia.error and harms nothing', () =>
  withCluster(tasks(2), async ({ cluster, project, model }) => {
    await project.setTasks(tasks(1), 'secret/metadata.jsonl');
    await symlink(project.path('secret'), project.path('data/link'));
    await project.write('data/inner/readme', '');
    await symlink(project.path('secret/metadata.jsonl'), project.path('data/inner/metadata.jsonl'));
    await cluster.node(DATA);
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
      ...['plugin', 'allow_unconfined', 'base_url', 'nats'].map((key) => [
        { [key]: 'x' },
        `key: "${key}"`,
      ]),
      ...['../secret', project.path('secret'), 'link', 'inner', '../nothing'].map((data) => [
        { data },
        outside,
      ]),
    ];

    for (const [request, cause] of refusals)
      assert.match((await cluster.request(request)).error, cause);

    assert.equal(cluster.heard.items.at(-1).body.request, { data: '../nothing' });
    assert.is(model.requests.length, 0);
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
    assert.is(model.requests.length, 3);

    assert.is((await cluster.request({ run_id: 'r1', limit: 1, force: true })).total, 1);
    assert.is(model.requests.length, 4);
  }));

test('a cost cap stops a run in the cluster, and a higher one resumes it', () =>
  withCluster(tasks(10), async ({ cluster, project, model }) => {
    await project.write('lilith.yml', CENT_A_CALL);
    model.decide = turns(calls(['list_files', {}]), answers('42'));
    await cluster.node([...DATA, '--concurrency', '2']);

    const stopped = await cluster.request({ run_id: 'r1', max_cost: 0.055 });

    assert.equal([stopped.finished, stopped.model_calls], [false, model.requests.length]);
    assert.match(stopped.stopped_because, 'cost cap');
    assert.ok(model.requests.length >= 6 && model.requests.length < 6 + 2);
    const resumed = await cluster.request({ run_id: 'r1', max_cost: 1 });
    assert.equal([resumed.correct, resumed.cost_usd, model.requests.length], [10, 0.2, 20]);
  }));

test('a request waits for the first node, and a report too large for a message comes without its tasks', () =>
  withCluster(
    tasks(40),
    async ({ cluster }) => {
      assert.is((await cluster.lilith(['cluster', 'init'])).code, 0);
      const done = cluster.request('');
      assert.is((await cluster.lilith(['cluster', 'status'])).json.waiting_requests, 1);

      cluster.launch(DATA);

      const report = await done;
      assert.equal([report.correct, report.tasks], [40, undefined]);
      const { json } = await cluster.lilith(['gaia', 'report', report.run_id]);
      assert.is(json.tasks.length, 40);
    },
    { config: 'max_payload: 8192' },
  ));

test('five strict nodes with no shared disk give the answers of an embedded run, in msgpack envelopes', () =>
  withCluster([], async ({ cluster, project }) => {
    const wire = [];
    cluster.connection.subscribe('lilith.inbox.>', {
      callback: (_, { data }) => wire.push(decode(data)),
    });
    const roles = ['coordinator', 'sub-agent', 'supervisor', 'compactor', 'memory'];
    const nodes = await Promise.all(
      roles.map((role) => cluster.node(['--role', role, '--strict-roles'], NO_MODEL)),
    );

    const clustered = await cluster.lilith(['gaia', 'run']);
    const embedded = await project.lilith(['gaia', 'run', '--json'], { env: NO_MODEL });

    const answersIn = ({ json }) =>
      json.tasks.map(({ task_id, answer, tool_calls }) => [task_id, answer, tool_calls]);
    assert.equal(answersIn(clustered), answersIn(embedded));
    assert.equal(clustered.json.settings, embedded.json.settings);
    assert.is(clustered.json.correct, 8);
    assert.is(clustered.stderr.match(/^\[\d\/8\] right/gm).length, 8);
    assert.ok(wire.every(({ version }) => version === 1));
    assert.is(
      wire.filter(({ to, body }) => to.startsWith('coordinator/') && body.question).length,
      8,
    );
    for (const [index, node] of nodes.entries())
      assert.equal((await node.says('ready')).serving, [roles[index]]);
  }));

anyTest.run();
