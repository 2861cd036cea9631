import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Workspace } from '../../../../dist/agent/tools/workspace.js';
import { assistantSettings } from '../../../../dist/app/host/assistant/settings.js';
import { Home } from '../../../../dist/app/settings/environment.js';
import { chooseTools } from '../../../../dist/app/host/tools.js';
import { withBubblewrap } from '../../../agent/tools/code/support.js';
import { withProject } from '../../support/project.js';

withBubblewrap(test)('a run has run_shell only by name, and it stays in the sandbox', () =>
  withProject([], async (project) => {
    await project.installPython();
    await project.write('outside.txt', 'private');
    const file = { path: project.path('lilith.yml'), config: {} };
    const user = { environment: project.env, home: new Home(project.env), file };

    const { toolbox, available } = await chooseTools(user, {});
    const command = `echo "数据 $PWD" > /dev/stderr; cat ${project.path('outside.txt')}`;
    const workspace = new Workspace(project.path('data'));
    const context = { workspace, signal: new AbortController().signal };
    const { outcome, text } = await available.run('run_shell', { command }, context);

    assert.not.ok(toolbox.names.includes('run_shell'));
    assert.is(outcome, 'program-failed');
    assert.match(text, /status 1\.\n数据 \/workspace\n.*No such file/);

    await project.write('data/sub/a', '');
    const run = async (args) => (await available.run('run_shell', args, context)).text;
    const slow = await run({ command: 'pwd; sleep 20', working_dir: 'sub', timeout: 1 });
    assert.match(slow, /\b1 s[^]*\/workspace\/sub/);
    assert.match(await run({ command, working_dir: '..' }), 'outside the workspace');
    assert.match(await run({ command, run_in_background: true }), 'Leave out run_in_background');
  }),
);

withBubblewrap(test)('tool run keeps the shell in the sandbox when it is spelled Bash', () =>
  withProject([], async (project) => {
    await project.installPython();
    const args = ['tool', 'run', 'Bash', '{"command": "pwd"}', '--workspace', 'data'];

    const { code, stdout } = await project.lilith(args);

    assert.is(stdout.trim(), '/workspace');
    assert.is(code, 0);
  }),
);

test("the assistant's commands get the user's variables, and no key", () =>
  withProject([], async (project) => {
    const keys = { OPENAI_API_KEY: 'short', NATS_PASSWORD: 'word' };
    const environment = { ...project.env, ...keys, COLOUR: 'red' };
    const file = { path: project.path('lilith.yml'), config: {} };

    const { machine } = await assistantSettings({ environment, home: new Home(environment), file });

    assert.is(machine.environment.COLOUR, 'red');
    for (const name of Object.keys(keys)) assert.is(machine.environment[name], undefined);
  }));

test.run();
