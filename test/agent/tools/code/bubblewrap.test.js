import { execFileSync } from 'node:child_process';
import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { codeTools } from '../../../../dist/agent/tools/code/index.js';
import { withFolder } from '../../../support/folder.js';
import { withServer } from '../../../support/server.js';
import { BWRAP, find, pathOf, PYTHON, run, sandboxOf, withBubblewrap } from './support.js';

const promise = withBubblewrap(test);

/** Code that prints, for each path, its content or that it cannot be opened. */
const opening = (paths, mode = 'r') => `
for path in ${JSON.stringify(paths)}:
    try: print(open(path, '${mode}').read())
    except OSError: print('refused')`;

/** Makes a virtual environment, and gives its folder of libraries. */
function makeVenv(folder, python = PYTHON) {
  execFileSync(python, ['-m', 'venv', '--without-pip', folder]);
  const code = 'import site; print(site.getsitepackages()[0])';
  return execFileSync(join(folder, 'bin/python'), ['-c', code], { encoding: 'utf8' }).trim();
}

promise('code sees its workspace, and nothing beside it even through a link', () =>
  withFolder(
    { 'home/task/mine': 'mine', 'home/store': 'x', 'data/answers': 'x' },
    async (folder) => {
      const root = join(folder, 'home/task');
      await symlink(join(folder, 'data/answers'), join(root, 'link'));
      const sandbox = { ...(await sandboxOf('bubblewrap')), hidden: [join(folder, 'home')] };
      const paths = ['/workspace/mine', 'link', '../store', join(folder, 'data/answers')];
      assert.is(await run(sandbox, root, opening(paths)), 'mine\nrefused\nrefused\nrefused');
    },
  ),
);

promise("code cannot reach a server on this machine, or Lilith's environment through /proc", () =>
  withFolder({}, (root) =>
    withServer(
      (_, response) => response.end(),
      async (url) => {
        const sandbox = await sandboxOf('bubblewrap');
        const connect = `import socket\nsocket.create_connection(('127.0.0.1', ${new URL(url).port}))`;
        assert.match((await run(sandbox, root, connect)).message, 'ConnectionRefusedError');

        process.env.LILITH_TEST_SECRET = 'sk-secret';
        const list = `import glob\nfor f in glob.glob('/proc/[0-9]*/environ'): print(open(f).read())`;
        const seen = await run(sandbox, root, list);
        delete process.env.LILITH_TEST_SECRET;
        assert.match(seen, 'PYTHONPATH=/workspace');
        assert.not.match(seen, 'sk-secret');
      },
    ),
  ),
);

promise("in the user's own folder, hidden files stay hidden and cannot be moved into view", () =>
  withFolder({ '.env': 'x', 'sets/gaia/answers': 'x', 'sets/notes': 'mine' }, async (root) => {
    const hidden = ['.env', 'sets/gaia', 'sets/gaia/answers'].map((name) => join(root, name));
    const sandbox = { ...(await sandboxOf('bubblewrap')), hidden };
    const code = `${opening(['sets/notes', '.env', 'sets/gaia/answers'])}
import os
os.rename('sets', 'moved')`;
    const error = await run(sandbox, root, code);
    assert.match(error.message, /\nmine\nrefused\nrefused\n.*busy/s);
  }),
);

promise('outside the workspace, only temporary folders of limited size take files', () =>
  withFolder({}, async (root) => {
    const sandbox = await sandboxOf('bubblewrap');
    const refused = await run(sandbox, root, opening(['/new', '/usr/new', '/dev/new'], 'w+'));
    assert.is(refused, 'refused\nrefused\nrefused');
    for (const folder of sandbox.isOld ? [] : ['/tmp', '/dev/shm']) {
      const code = `open('${folder}/big', 'wb').write(bytes(2_000_000))`;
      const error = await run(sandbox, root, code, { limits: { tmpBytes: 2 ** 20 } });
      assert.match(error.message, 'limit for /tmp is 1 MiB');
    }
  }),
);

promise('a virtual environment shows its libraries, and not what is hidden in or beside it', () =>
  withFolder({ 'home/project/notes': 'x', 'home/task/.keep': '' }, async (folder) => {
    const project = join(folder, 'home/project');
    const libraries = makeVenv(project);
    await writeFile(join(libraries, 'pandas.py'), 'raise SystemExit("pandas was imported")');
    await writeFile(join(libraries, 'editable.pth'), project);
    await mkdir(join(libraries, 'data'));
    await symlink(join(libraries, 'data'), join(folder, 'alias'));
    const secrets = ['data/answers', '.env', 'later'].map((name) => join(libraries, name));
    const hidden = [join(folder, 'home'), join(folder, 'alias'), secrets[1], secrets[2]];

    const { sandbox } = await find(await pathOf(folder, { bwrap: BWRAP }), {
      python: project,
      hidden,
    });
    for (const secret of secrets) await writeFile(secret, 'secret');

    assert.match(codeTools(sandbox)[0].description, 'you can import: pandas.');
    const paths = [...secrets, join(project, 'notes')];
    const root = join(folder, 'home/task');
    assert.is(await run(sandbox, root, opening(paths)), paths.map(() => 'refused').join('\n'));
    assert.match((await run(sandbox, root, 'import pandas')).message, 'pandas was imported');
  }),
);

promise('a shim that leads through a chain of links works, and is used before none', () =>
  withFolder({ 'task/.keep': '' }, async (folder) => {
    await mkdir(join(folder, 'versions/3.1.4'), { recursive: true });
    await symlink(PYTHON, join(folder, 'versions/3.1.4/python'));
    await symlink('3.1.4', join(folder, 'versions/3.1'));
    const python3 = '#!/bin/sh\necho Welcome\nexec "$VERSIONS/3.1/python" "$@"';
    const environment = { VERSIONS: join(folder, 'versions'), OPENAI_API_KEY: 'sk-secret' };

    const path = await pathOf(folder, { bwrap: BWRAP, python3 });
    const { sandbox } = await find(path, { environment, allowUnconfined: true });

    assert.is(sandbox.kind, 'bubblewrap');
    assert.not.match(JSON.stringify(sandbox), 'sk-secret');
    assert.is(await run(structuredClone(sandbox), join(folder, 'task'), 'print(6 * 7)'), '42');
  }),
);

promise('a bubblewrap that cannot size its folders is still used', () =>
  withFolder({}, async (folder) => {
    const bwrap = `#!/bin/sh\ncase " $* " in *" --size "*) exit 1;; esac\nexec ${BWRAP} "$@"`;
    const { sandbox } = await find(await pathOf(folder, { bwrap }), { python: PYTHON });
    assert.is(await run(sandbox, folder, 'import os; print(os.getcwd())'), '/workspace');
  }),
);

test.run();
