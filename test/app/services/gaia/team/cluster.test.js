import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { decode } from '../../../../../dist/protocol/codec.js';
import { testWithNats } from '../../../../support/nats.js';
import { withCluster } from '../../../support/cluster.js';
import { answers, calls, says, turns } from '../../../support/model.js';
import { tasks } from '../../../support/project.js';
import { lineOf, LONG_FILE, readLine, readsLines, saysJson } from './support.js';

const ROLES = ['coordinator', 'sub-agent', 'supervisor', 'compactor', 'memory'];
const FLAGS = ['--tools', 'spawn_sub_agent,read_file,write_file', '--context-budget', '16'];

const child = turns(
  calls(readLine(2), ['write_file', { path: 'found.txt', content: 'Line 0. From the child' }]),
  says('Written'),
);

/** Delegates, reads what the child wrote, and then reads lines until the supervisor ends it. */
function parent(request) {
  if (request.turn === 0) {
    return calls(['spawn_sub_agent', { kind: 'compute', task: 'Errand', allow_write: true }]);
  }
  const last = request.results.at(-1);
  if (last === 'Written') return calls(['read_file', { path: 'found.txt' }]);
  return lineOf(request) > 0 || last.includes('From the child')
    ? readsLines(20)(request)
    : answers('lost');
}

function advise({ helper, last }) {
  if (helper === 'compactor') {
    return saysJson({ summary: 'Read on.', facts: [{ fact: 'The code', quote: 'code is 7391' }] });
  }
  const isSure = helper === 'supervisor' && /facts ledger.*7391.*Line 9\./s.test(last);
  return saysJson({ status: isSure ? 'finalize' : 'continue', best_answer: '7391' });
}

testWithNats(test)(
  'five strict nodes with no shared disk do as an embedded run does, in msgpack envelopes',
  () =>
    withCluster(
      tasks(2, { Level: 2, file_name: 'long.txt', 'Final answer': '7391' }),
      async ({ cluster, project, model }) => {
        await project.write('data/long.txt', LONG_FILE);
        model.decide = (request) => (request.question === 'Errand' ? child : parent)(request);
        model.advise = advise;
        const wire = [];
        cluster.connection.subscribe('lilith.inbox.>', {
          callback: (_, { data }) => wire.push(decode(data)),
        });
        const nodes = await Promise.all(
          ROLES.map((role) => cluster.node(['--role', role, '--strict-roles'])),
        );

        const clustered = await cluster.lilith([
          'gaia',
          'run',
          'data',
          '--run-id',
          'far',
          ...FLAGS,
        ]);
        const embedded = await project.report(FLAGS);

        const outcomesIn = (report) =>
          report.tasks.map((task) => [task.answer, task.tool_calls, task.model_calls]);
        assert.equal(outcomesIn(clustered.json), outcomesIn(embedded));
        assert.equal(clustered.json.settings, embedded.settings);
        assert.is(clustered.stderr.match(/^\[\d\/2\] right/gm).length, 2);
        assert.equal((await project.detail('t1', 'far')).trace, (await project.detail('t1')).trace);
        assert.ok(wire.every(({ version }) => version === 1));
        for (const [index, node] of nodes.entries()) {
          assert.equal((await node.says('ready')).serving, [ROLES[index]]);
        }
        const reached = new Set(wire.map(({ to }) => to.split('/')[0]));
        for (const role of ROLES.slice(0, -1)) assert.ok(reached.has(role), role);
      },
    ),
);

test.run();
