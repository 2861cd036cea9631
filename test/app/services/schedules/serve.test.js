import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { until } from '../../../support/until.js';
import { says } from '../../support/model.js';
import { NEVER, withProject } from '../../support/project.js';

const AGENT = 'type: simple\nsystemPrompt: You are the agent of this folder.\n';

test("a task cut off by kill -9 is finished once, by its folder's agent", () =>
  withProject([], async (project, model) => {
    await project.write('work/agent-config.yml', AGENT);
    const inWork = { wrapper: ['/bin/sh', '-c', 'cd work && exec "$@"', 'sh'] };
    const add = ['schedules', 'add', '--task', 'Report', '--at', 'now', '--json'];
    const added = await project.lilith(add, inWork);
    assert.is(added.json.id, 1);
    assert.match(added.stderr, 'no server is running');

    model.decide = () => NEVER;
    const first = project.start(['serve', '--port', '0']);
    await until(() => model.requests.length === 1).finally(() => first.child.kill('SIGKILL'));
    await first.ended;

    model.decide = () => says('All is well.');
    const second = project.start(['serve', '--port', '0']);
    let log = '';
    second.child.stderr.on('data', (chunk) => (log += chunk));
    await until(() => log.includes('All is well.')).finally(() => second.child.kill());
    assert.is((await second.ended).code, 0);

    await project.write('agent-config.yml', 'type: [broken');
    const { notifications } = (await project.lilith(['notifications', '--json'])).json;
    const shown = notifications.map(({ title, text }) => [title, text]);
    assert.equal(shown, [['Schedule 1 is done', 'All is well.']]);
    assert.is(model.requests.length, 2);
    assert.match(model.requests[1].messages[0].content, 'agent of this folder');
  }));

test.run();
