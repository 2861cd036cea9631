import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ProgramError, ToolError } from '../../../../dist/agent/tools/tool.js';
import { InputError } from '../../../../dist/protocol/errors.js';
import { withFolder } from '../../../support/folder.js';
import { find, pathOf, PYTHON, run, withPython } from './support.js';

const promise = withPython(test);

const failing = (message) => `#!/bin/sh\necho '${message}' >&2\nexit 1`;

/** Confines nothing: records its call in `folder`, and runs the command after its own options. */
const standIn = (folder, findCommand) => `#!${PYTHON}
import json, os, sys
args = sys.argv[1:]
with open(${JSON.stringify(join(folder, 'call.json'))}, 'w') as file:
    json.dump({'args': args, 'environment': dict(os.environ)}, file)
${findCommand}
os.execv(sys.executable, [sys.executable] + rest)`;

const lastCall = async (folder) => JSON.parse(await readFile(join(folder, 'call.json'), 'utf8'));

promise('with no sandbox that works, the user is told why and how to get code tools', () =>
  withFolder({}, async (folder) => {
    const path = await pathOf(folder, {
      python3: PYTHON,
      bwrap: failing('bwrap: No permissions to create a new namespace'),
      docker: failing('docker: No such image'),
    });
    const { missing } = await find(path);
    for (const part of ['No permissions', 'No such image', 'docker pull', '--allow-unconfined']) {
      assert.match(missing, part);
    }
    assert.is((await find(path, { allowUnconfined: true })).sandbox.kind, 'unconfined');
  }),
);

test('without Python there are no code tools, even unconfined', () =>
  withFolder({}, async (folder) => {
    const { missing } = await find(await pathOf(folder, {}), { allowUnconfined: true });
    assert.match(missing, 'python3: it is not on the PATH');
  }));

test('a LILITH_PYTHON that does not work is refused with the cause', () =>
  withFolder({}, async (folder) => {
    const path = await pathOf(folder, {
      shim: failing('version 3.9 is not installed'),
      cat: '/bin/cat',
    });
    for (const [python, cause] of [
      ['python9', 'not on the PATH'],
      ['~/venv', `${folder}/venv does not exist`],
      [folder, 'neither a program nor a folder with bin/python'],
      ['shim', 'version 3.9 is not installed'],
      ['cat', 'which does not work'],
    ]) {
      const error = await find(path, { python, environment: { HOME: folder } }).catch((e) => e);
      assert.instance(error, InputError);
      assert.match(error.message, cause);
    }
  }));

promise("a sandbox that stops working is not blamed on the model's code", () =>
  withFolder({}, async (folder) => {
    const path = await pathOf(folder, { python3: PYTHON });
    const { sandbox } = await find(path, { allowUnconfined: true });
    await rm(path, { recursive: true });
    const python = { ...sandbox.python, executable: join(path, 'python3') };
    const error = await run({ ...sandbox, python }, folder, 'print(1)');
    assert.instance(error, ToolError);
    assert.not.instance(error, ProgramError);
    assert.match(error.message, 'The sandbox failed');
  }),
);

promise('a stand-in docker is asked for no pull, no network and only the workspace', () =>
  withFolder({ 'a,"b"/.env': '' }, async (folder) => {
    const script = JSON.stringify(join(folder, 'main.py'));
    const findCommand = `rest = args[args.index('python3') + 1:-2] + [${script}, sys.executable]`;
    const path = await pathOf(folder, { docker: standIn(folder, findCommand) });
    const environment = { DOCKER_CONTEXT: 'stand-in', OPENAI_API_KEY: 'sk-secret' };
    const { sandbox } = await find(path, { environment, hidden: [join(folder, 'a,"b"/.env')] });

    assert.is(sandbox.kind, 'docker');
    assert.is(await run(sandbox, join(folder, 'a,"b"'), 'print(6 * 7)'), '42');
    const call = await lastCall(folder);
    const valuesOf = (flag) => call.args.filter((_, index) => call.args[index - 1] === flag);
    assert.equal([...valuesOf('--pull'), ...valuesOf('--network')], ['never', 'none']);
    assert.equal(valuesOf('--mount'), [
      `"type=bind","source=${folder}/a,""b""","target=/workspace"`,
      '"type=bind","source=/dev/null","target=/workspace/.env","readonly"',
    ]);
    assert.is(call.environment.DOCKER_CONTEXT, 'stand-in');
    assert.not.match(JSON.stringify([call, sandbox]), /sk-secret|6 \* 7/);
  }),
);

promise('a stand-in sandbox-exec gets a profile that denies by default, and paths apart', () =>
  withFolder({ 'lib/home/task")/.keep': '' }, async (folder) => {
    const path = await pathOf(folder, { 'sandbox-exec': standIn(folder, 'rest = args[-1:]') });
    const [shown, home, root] = ['lib', 'lib/home', 'lib/home/task")'].map((to) =>
      join(folder, to),
    );
    const { sandbox } = await find(path, { python: PYTHON, hidden: [home] });
    sandbox.python.needs.push(shown);

    assert.is(await run(sandbox, root, 'print(6 * 7)'), '42');
    const { args } = await lastCall(folder);
    const profile = args[1];
    const nameOf = (place) => args.find((arg) => arg.endsWith(`=${place}`)).split('=')[0];
    const ruleFor = (place) => `[^\\n]*"${nameOf(place)}".*`;
    const order = `\\(allow${ruleFor(shown)}\\(deny${ruleFor(home)}\\(allow${ruleFor(root)}`;
    assert.match(profile, new RegExp(`\\(deny default\\).*${order}`, 's'));
    assert.not.match(profile, /network|task/);
  }),
);

test.run();
