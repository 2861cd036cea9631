import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { trim } from '../../../../dist/agent/loop/workspaces/limit.js';
import { replicatedWorkspaces } from '../../../../dist/agent/loop/workspaces/replicated.js';
import { localWorkspaces } from '../../../../dist/agent/loop/workspaces/workspaces.js';
import { withFolder } from '../../../support/folder.js';
import { run as runCode, sandboxOf, withPython } from '../../tools/code/support.js';

const BLOCK = 2 ** 16;

function sparse(path, bytes) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, '');
  fs.truncateSync(path, bytes);
}

const file = fc.record({
  folders: fc.array(fc.constantFrom('a', 'b'), { maxLength: 2 }),
  blocks: fc.nat(3),
});

test('trimming brings any folder within its limit, and removes nothing from one that is within', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(file, { maxLength: 8 }),
      fc.record({ bytes: fc.nat(12 * BLOCK), entries: fc.nat(12) }),
      fc.constantFrom('newest', 'largest'),
      (files, limit, first) =>
        withFolder({}, async (root) => {
          files.forEach(({ folders, blocks }, n) =>
            sparse(join(root, ...folders, `${n}`), blocks * BLOCK),
          );
          const paths = () => fs.readdirSync(root, { recursive: true });
          const fits = () => {
            const all = paths().map((path) => fs.statSync(join(root, path)));
            const bytes = all.reduce((sum, one) => sum + (one.isFile() ? one.size : 0), 0);
            return bytes <= limit.bytes && all.length <= limit.entries;
          };
          const [before, didFit] = [paths(), fits()];

          const removed = trim(root, limit, first);

          assert.ok(fits());
          assert.is(removed.length === 0, didFit);
          assert.equal([...paths(), ...removed].sort(), before.sort());
        }),
    ),
    { seed: 1, numRuns: 60 },
  ));

test('trimming follows no link, and reaches odd names in a read-only folder', () =>
  withFolder({ 'own/letter': 'Mine', 'work/locked/file': 'x' }, async (root) => {
    const work = join(root, 'work');
    fs.symlinkSync(join(root, 'own'), join(work, 'link'));
    if (process.platform === 'linux') fs.writeFileSync(Buffer.from(`${work}/\xff`, 'latin1'), 'x');
    fs.chmodSync(join(work, 'locked'), 0o100);

    trim(work, { bytes: 0, entries: 0 }, 'newest');

    assert.equal([fs.readdirSync(work), fs.readdirSync(join(root, 'own'))], [[], ['letter']]);
  }));

for (const workspaces of [localWorkspaces, replicatedWorkspaces]) {
  test(`${workspaces.name} undo what any tool writes past the limit, and say so`, () =>
    withFolder({}, async (root) => {
      const step = (_name, _effect, action, { prepare }) => prepare().then(action);
      const workspace = workspaces(root).open({ self: 'agent/run~1/a', step }, []);

      const { text, outcome } = await workspace.step('call', 'write', () => {
        sparse(join(workspace.folder, 'download'), 2 ** 30 + 1);
        return { text: 'Saved.', outcome: 'ok' };
      });

      assert.match(text, /^Saved\.\n.*1024 MiB, in 10000 files.*removed: download\./);
      assert.equal([outcome, fs.readdirSync(workspace.folder)], ['error', []]);
    }));
}

withPython(test)(
  'code is stopped at each limit on its files, and may delete in a full workspace',
  () =>
    withFolder({ a: '', b: '', c: '' }, async (root) => {
      const sandbox = await sandboxOf('unconfined');
      const options = { limits: { tmpBytes: BLOCK }, workspaceLimit: { bytes: BLOCK, entries: 2 } };
      const run = async (code) => {
        const result = await runCode(sandbox, root, `import os, tempfile, time\n${code}`, options);
        return result.message ?? result;
      };
      const holds = (file) => run(`f = ${file}; f.truncate(${BLOCK + 1}); time.sleep(20)`);

      assert.is(
        await run("time.sleep(0.15); [os.remove(n) for n in 'abc']; print('Gone')"),
        'Gone',
      );
      assert.match(await holds('tempfile.NamedTemporaryFile()'), 'ran out of space');
      if (process.platform === 'linux') {
        assert.match(await holds("tempfile.TemporaryFile(dir='.')"), 'workspace is full');
      }
      assert.match(await run("os.makedirs('a/b/c'); time.sleep(20)"), 'workspace is full');
    }),
);

test.run();
