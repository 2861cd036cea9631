import { join } from 'node:path';
import { Linter } from 'eslint';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { importOrder } from '../../scripts/lint/import-order.js';
import { withFolder } from '../support/folder.js';

const CONFIG = {
  files: ['**/*.ts'],
  plugins: { lilith: { rules: { order: importOrder } } },
  rules: { 'lilith/order': ['error', 'low', 'high'] },
};

/** What the rule says of a project with these files. */
function lint(files) {
  const project = { 'low/empty.ts': '', 'high/empty.ts': '', ...files };
  return withFolder(project, (cwd) =>
    Object.entries(files).flatMap(([file, text]) =>
      new Linter({ cwd }).verify(text, CONFIG, join(cwd, file)).map(({ message }) => message),
    ),
  );
}

test('an import may point down the layers, and not up', async () => {
  assert.equal(await lint({ 'high/a.ts': "import '../low/empty.js';" }), []);
  assert.equal(await lint({ 'low/a.ts': "await import('../high/empty.js');" }), [
    'low/ must not import high/.',
  ]);
});

test('a cycle of folders fails at any depth, though no two files import each other', async () => {
  const messages = await lint({
    'low/deep/a/one.ts': "import '../b/two.js';",
    'low/deep/b/three.ts': "export * from '../c/inner/four.js';",
    'low/deep/c/five.ts': "await import('../a/six.js');",
  });

  assert.is(messages.length, 3);
  assert.match(messages[0], 'low/deep/a -> low/deep/b -> low/deep/c -> low/deep/a');
});

test('a folder and a file beside it may not import each other, but two files may', async () => {
  const outer = { 'low/a.ts': "import './b.js'; import './inner/c.js';" };

  assert.equal(await lint({ ...outer, 'low/b.ts': "import './a.js';" }), []);
  assert.is((await lint({ ...outer, 'low/inner/d.ts': "import '../a.js';" })).length, 2);
});

test.run();
