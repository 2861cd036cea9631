import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Workspace } from '../../dist/actors/tools/workspace.js';
import { Home } from '../../dist/app/settings/environment.js';
import { chooseTools } from '../../dist/app/tools.js';
import { withBubblewrap } from '../actors/tools/code/support.js';
import { withProject } from './support/project.js';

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
  }),
);

test("tool run takes the assistant's tools by any name, and gives a command no key", () =>
  withProject([], async (project) => {
    const command = 'echo "$PWD [$OPENAI_API_KEY$NATS_PASSWORD] $COLOUR"';
    const env = { OPENAI_API_KEY: 'short', NATS_PASSWORD: 'word', COLOUR: 'red' };
    const args = ['tool', 'run', 'Bash', JSON.stringify({ command }), '--workspace', 'data'];

    const { code, stdout } = await project.lilith(args, { env });

    assert.match(stdout, /\/data \[\] red\n$/);
    assert.is(code, 0);
  }));

test.run();
