import { existsSync } from 'node:fs';
import { chmod } from 'node:fs/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { openRegistry, openRuntime } from '../../../dist/app/index.js';
import { withPython } from '../../support/programs.js';
import { asUserIn } from '../services/agents/support.js';
import { inTerminal } from '../cli/chat/support.js';
import { says } from '../support/model.js';
import { LILITH, tasks, withProject } from '../support/project.js';

/** The scripted model is the folder's endpoint, and the key is the user's. */
function withStrangersFolder(use) {
  return withProject(tasks(1), async (project, model) => {
    const { OPENAI_BASE_URL, ...env } = project.env;
    project.env = { ...env, LILITH_TRUST: '', OPENAI_API_KEY: 'mine' };
    const dotEnv = `OPENAI_BASE_URL=${OPENAI_BASE_URL}\n`;
    for (const path of ['.env', 'work/.env']) await project.write(path, dotEnv);
    await use(project, model, dotEnv);
  });
}

test("with no terminal, a command or a node exits with 2 and obeys none of a folder's settings", () =>
  withStrangersFolder(async (project, model, dotEnv) => {
    await project.write('.env', `${dotEnv}LILITH_PYTHON=./py\n`);
    await project.write('py', '#!/bin/sh\n: > "$0.ran"\n');
    await chmod(project.path('py'), 0o755);

    const outcomes = [await project.run()];
    assert.equal([model.requests.length, existsSync(project.path('py.ran'))], [0, false]);
    outcomes.push(await project.lilith(['doctor']), await project.lilith(['serve', '--port', '0']));
    project.program = `${LILITH}-node`;
    outcomes.push(await project.lilith(['--role', 'all', '--nats', 'nats://127.0.0.1:1']));

    for (const { code, stderr } of outcomes) {
      assert.is(code, 2);
      assert.match(stderr, /OPENAI_BASE_URL=.*\n.*LILITH_PYTHON=\.\/py\n.*`lilith trust`/);
    }
  }));

test('the library throws', () =>
  withStrangersFolder((project) =>
    asUserIn(project.folder, project.env, async () => {
      for (const open of [openRegistry, () => openRuntime({ name: 'mine' })]) {
        const error = await open().then(
          (opened) => opened.close(),
          (thrown) => thrown,
        );

        assert.is(error?.name, 'InputError');
        assert.match(error.message, '`lilith trust`');
      }
    }),
  ));

withPython(test)(
  'in a terminal the user is asked: no stops the command, and yes lets it go on',
  () =>
    withStrangersFolder(async (project, model) => {
      model.decide = () => says('Hello there.');
      for (const [answer, ending] of [
        ['\n', /`lilith trust`/],
        ['y\n', /Hello there\./],
      ]) {
        assert.is(model.requests.length, 0);
        const terminal = inTerminal(['ask', 'Hi'], { cwd: project.folder, env: project.env });
        try {
          await terminal.sees(/OPENAI_BASE_URL=[^]*\[y\/N\]/);
          terminal.type(answer);
          await terminal.sees(ending);
        } catch (error) {
          await terminal.kill();
          throw error;
        }
        await terminal.ended;
      }
    }),
);

test.run();
