import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withFolder } from '../../../support/folder.js';
import { until } from '../../../support/until.js';
import { answers, calls, says, turns } from '../../support/model.js';
import { CENT_A_CALL, signal, tasks, withProject } from '../../support/project.js';
import { learning } from './support.js';

const CONFIG = 'type: react\nsystemPrompt: Help.\nmcp:\n  localTools: [ReadFile, Bash]\n';

test('ask reads a file that was named, and with nobody to ask it denies a command and says so', () =>
  withFolder({ 'far.txt': 'The code is 7341.' }, (outside) =>
    withProject([], async (project, model) => {
      const path = `${outside}/far.txt`;
      await project.write('agent-config.yml', CONFIG);
      const work = calls(['read_file', { path }], ['run_shell', { command: 'echo > made' }]);
      model.decide = learning(turns(work, says('7341')));

      const flags = ['--config', 'agent-config.yml', '--file', path, '--json'];
      const { code, json, stderr } = await project.lilith(['ask', 'Which code?', ...flags]);

      assert.equal([code, json.answer, json.denied], [0, '7341', ['echo > made']]);
      assert.match(model.requests.at(-1).question, 'The code is 7341.');
      assert.match(model.results[0], 'The code is 7341.');
      assert.match(stderr, /read_file[^]*Denied, as nobody is here/);
      assert.not.ok(existsSync(project.path('made')));
    }),
  ));

test("a pipe gets the answer alone, and a folder's agents gain no trust by a resume elsewhere", () =>
  withProject([], async (project, model) => {
    project.env.LILITH_TRUST = '';
    await project.write('agent-config.yml', CONFIG);
    const read = { name: 'read_file', arguments: '{"path":"agent-config.yml"}' };
    const tool_calls = [{ id: 'c1', type: 'function', function: read }];
    model.decide = learning(turns({ message: { content: 'Let me look.', tool_calls } }, says('7')));

    const asked = await project.lilith(['ask', 'How many?', '--config', 'agent-config.yml']);
    assert.is(asked.stdout, '7\n');

    const [{ id }] = (await project.lilith(['chat', 'list', '--json'])).json;
    const wrapper = ['/bin/sh', '-c', 'cd data && exec "$@"', 'sh'];
    const resumed = await project.lilith(['ask', 'And now?', '--resume', id], { wrapper });
    assert.is(resumed.code, 2);
    assert.match(resumed.stderr, 'a folder that you have not trusted');
  }));

test('with no model set, ask says how to set one', () =>
  withProject([], async (project) => {
    const { code, stderr } = await project.lilith(['ask', 'Hello'], { env: { LILITH_MODEL: '' } });
    assert.is(code, 2);
    assert.match(stderr, /No model is set[^]*LILITH_MODEL/);
  }));

test('chat, serve and a GAIA run work side by side on one home, and share one memory', () =>
  withProject(tasks(1), async (project, model) => {
    await project.write('lilith.yml', CENT_A_CALL);
    const [running, chatted] = [signal(), signal()];
    model.decide = learning(async ({ stream, question }) => {
      if (stream) return says(/Oslo[^]*Where/.test(question) ? 'In Oslo.' : 'Noted.');
      running.give();
      return chatted.given.then(() => answers('42'));
    });
    const server = project.start(['serve', '--port', '0'], { env: { LILITH_TOKEN: 'token' } });
    try {
      const announced = once(server.child.stdout, 'data');
      const run = project.startRun(['--no-learn']);
      const url = String(await announced).trim();
      const headers = { authorization: 'Bearer token', 'content-type': 'application/json' };
      const body = JSON.stringify({ user: 'ann', text: 'My sister lives in Oslo.' });
      await fetch(`${url}/v1/nm2/write`, { method: 'POST', headers, body });
      await running.given;

      const chat = project.start(['chat', '--user', 'ann']);
      const lines = [
        '\ufeffMy cat is Tom.',
        '',
        '/new',
        'Where does my sister live?',
        '/cost',
        '/memory',
        '/list',
      ];
      chat.child.stdin.end(lines.join('\r\n'));
      const { code, stdout, stderr } = await chat.ended;
      chatted.give();

      assert.is(code, 0, stderr);
      assert.match(
        stdout,
        /^Noted\.\nIn Oslo\.\n2 model calls.*\$0\.02[^]*cat is Tom[^]*Where does/,
      );
      const listed = () => fetch(`${url}/v1/nm2/records?user=ann`, { headers });
      await until(async () => (await (await listed()).text()).includes('cat is Tom'));
      assert.is((await run.ended).json.correct, 1);
    } finally {
      chatted.give();
      server.child.kill();
      await server.ended;
    }
  }));

test.run();
