import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { testWithNats } from '../../../support/nats.js';
import { Feed, withCluster } from '../../support/cluster.js';
import { asBundled, rowsOf } from './support.js';

const OWN = {
  lab_tools: ['read_file'],
  conversations: [
    { messages: [{ say: 'My cat is Tom.', expect: { store: [{ holds: 'Tom' }] } }] },
    { messages: [{ say: 'Who is my cat?', expect: { reply: { contains: ['Tom'] } } }] },
  ],
};

testWithNats(test)('a cluster takes scenarios on nm2.run and from the command line', () =>
  withCluster([], async ({ cluster, project, model }) => {
    model.decide = asBundled;
    await project.write('scenarios/own.json', JSON.stringify(OWN));
    await project.write('outside.json', JSON.stringify(OWN));
    const heard = new Feed();
    cluster.connection.subscribe('nm2.>', { callback: (_, message) => heard.push(message) });
    const ask = async (body, subject) => {
      heard.items = [];
      cluster.connection.publish('nm2.run', JSON.stringify(body));
      return (await heard.find((message) => message.subject === subject)).json();
    };
    await cluster.node(['--data', 'scenarios']);

    const done = await ask({ run_id: 'a' }, 'nm2.done.a');
    const progress = heard.items.filter(({ subject }) => subject === 'nm2.progress.a');
    const verdicts = progress.map((message) => `${message.json().arm} ${message.json().correct}`);
    assert.equal(done.settings.scenarios, ['own']);
    assert.is(done.settings.tools.at(-1), 'read_file');
    assert.equal([done.arms.on.pass_rate, done.arms.off.pass_rate], [1, 0]);
    assert.equal(verdicts.sort(), ['off false', 'on true']);

    const refusal = async (body) => (await ask(body, 'nm2.error')).error;
    assert.match(await refusal({ scenarios: '../outside.json' }), "under the node's --data");
    assert.match(await refusal({ target: 'x' }), '"target"');
    assert.match(await refusal({ run_id: 'a', arm: 'on' }), '--arm: was on,off, now on');

    const flags = ['tool_output_pollution_zh', '--arm', 'on', '--run-id', 'r1'];
    const { code, stderr, json } = await cluster.lilith(['nm2', 'run', ...flags]);
    assert.is(code, 0, stderr);
    assert.is(json.arms.on.pass_rate, 1);
    assert.is((await rowsOf(project, 'tool_output_pollution_zh.on')).length, 3);
  }),
);

test.run();
