import { existsSync } from 'node:fs';
import { openRegistry } from 'lilith';
import { connect } from 'nats';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { RemoteSkills, serveSkills } from '../../../../dist/app/services/skills/nats.js';
import { testWithNats, withNats } from '../../../support/nats.js';
import { calls, says, turns } from '../../support/model.js';
import { NEVER, withProject } from '../../support/project.js';

function withRegistry(use) {
  return withProject([], async (project, model) => {
    Object.assign(process.env, { ...project.env, PATH: process.env.PATH });
    await project.write('work/main.py', 'print("hello")\n');
    model.decide = ({ results }) =>
      results.length > 0 ? says(results[0]) : calls(['read_file', { path: 'main.py' }]);
    const registry = await openRegistry({ folder: project.path('work') });
    await use(registry, project).finally(() => registry.close());
  });
}

test('a program finds and runs skills, and what is risky is denied', () =>
  withRegistry(async (registry, project) => {
    const outcome = await registry.get('code-agent').run('Read main.py');
    assert.match(outcome.answer, 'print("hello")');
    assert.is(registry.statistics()['code-agent'].calls, 1);
    assert.is(registry.search('复现论文的代码')[0].name, 'code-reproducer');
    assert.throws(() => registry.get('coder'), /no skill named coder.*code-agent/);

    project.model.decide = turns(calls(['run_shell', { command: 'touch made' }]), says('No.'));
    await registry.get('shell-agent').run('Make a file');
    assert.match(project.model.results[0], 'needs approval');
    assert.not.ok(existsSync(project.path('work/made')));
  }));

testWithNats(test)('skills are served over NATS, and a repeated id is not paid for twice', () =>
  withRegistry((registry, { model }) =>
    withNats({}, async ({ url }) => {
      const nats = await connect({ servers: url });
      try {
        const stop = await serveSkills(nats, [registry.get('code-agent')], {});
        const remote = new RemoteSkills(nats);
        const read = () => remote.run('code-agent', { task: 'Read main.py', id: 'a' });
        const other = () =>
          remote.run('code-agent', { task: 'Other', id: 'a' }).catch(({ message }) => message);
        const [first, meanwhile, refusal] = await Promise.all([read(), read(), other()]);
        for (const text of [refusal, await other()]) assert.match(text, 'another task');
        assert.equal([meanwhile, await read()], [first, first]);
        assert.match(first.answer, 'hello');
        assert.is(model.requests.length, 2);

        const send = async (body) =>
          (await nats.request('skill.run.code-agent', body, { timeout: 60_000 })).json();
        assert.match((await send('Read main.py')).answer, 'hello');
        assert.match((await send('{"task": "x", "folder": "/"}')).error, 'folder');
        const unserved = await remote.run('shell-agent', { task: 'x' }).catch((error) => error);
        assert.match(unserved.message, 'Nobody answers skill.run.shell-agent');
        assert.is((await remote.list()).length, 1);

        model.decide = () => (void stop(), NEVER);
        assert.match((await send('{"task": "x", "id": "b"}')).error, 'The server was stopped');
      } finally {
        await nats.close();
      }
    }),
  ),
);

test.run();
