import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { replicatedWorkspaces } from '../../../../dist/agent/loop/workspaces/replicated.js';
import { localWorkspaces } from '../../../../dist/agent/loop/workspaces/workspaces.js';
import { LocalFiles } from '../../../../dist/runtime/store/files.js';
import { withFolder } from '../../../support/folder.js';

/** A task with an attachment `a`. Each `arrive` replays its journal on a node with an empty disk. */
function withTask(use) {
  return withFolder({}, async (root) => {
    const store = new LocalFiles(join(root, 'store'));
    const files = {
      put: (bytes) => store.put('run~1', bytes),
      pathOf: (hash) => store.pathOf('run~1', hash),
    };
    const start = [['a', { kind: 'file', hash: await files.put(Buffer.from('attached')) }]];
    const journal = new Map();
    async function step(name, _, action, { prepare }) {
      if (!journal.has(name)) journal.set(name, await prepare().then(action));
      return journal.get(name);
    }

    await use(async function arrive(home = 'node') {
      const workspace = replicatedWorkspaces(join(root, home)).open(
        { self: 'agent/run~1/a', step, files },
        start,
      );
      for (const name of journal.keys()) await workspace.step(name, 'read');
      const call = (effect) => (act) =>
        workspace.step(`call-${journal.size}`, effect, () => ({ text: act(workspace.folder) }));
      return { write: call('write'), read: call('read') };
    });
  });
}

function contentsOf(folder) {
  const describe = (path) => {
    const stats = fs.lstatSync(path);
    if (stats.isDirectory()) return contentsOf(path);
    if (stats.isSymbolicLink()) return `link to ${fs.readlinkSync(path)}`;
    return `${stats.mode.toString(8)} ${fs.readFileSync(path, 'utf8')}`;
  };
  return Object.fromEntries(
    fs.readdirSync(folder).map((name) => [name, describe(join(folder, name))]),
  );
}

const kindOf = (path) => fs.lstatSync(path, { throwIfNoEntry: false });
const remove = (path) => fs.rmSync(path, { recursive: true, force: true });

/** Puts a thing at a path, whatever was there or in the place of its folder. */
function apply(folder, { parts, kind, text }) {
  const path = join(folder, ...parts);
  if (!kindOf(dirname(path))?.isDirectory()) {
    remove(dirname(path));
    fs.mkdirSync(dirname(path));
  }
  const isInPlace = ['file', 'program'].includes(kind) && kindOf(path)?.isFile();
  if (!isInPlace) remove(path);
  if (kind === 'folder') fs.mkdirSync(path);
  if (kind === 'link') fs.symlinkSync(text, path);
  if (kind === 'file' || kind === 'program') fs.writeFileSync(path, text);
  if (kind === 'program') fs.chmodSync(path, 0o755);
}

const name = fc.constantFrom('a', 'b');
const change = fc.record({
  parts: fc.array(name, { minLength: 1, maxLength: 2 }),
  kind: fc.constantFrom('file', 'program', 'folder', 'link', 'nothing'),
  text: name,
});
const call = fc.record({ changes: fc.array(change, { maxLength: 3 }), moves: fc.boolean() });

test('a task finds its workspace as it left it on any node, even where files change kind', () =>
  fc.assert(
    fc.asyncProperty(fc.array(call, { minLength: 2, maxLength: 6 }), (calls) =>
      withTask(async (arrive) => {
        let node = await arrive();
        for (const { changes, moves } of calls) {
          const left = await node.write((folder) => {
            for (const one of changes) apply(folder, one);
            return contentsOf(folder);
          });
          const other = await arrive();
          assert.equal((await other.read(contentsOf)).text, left.text);
          if (moves) node = other;
        }
      }),
    ),
    { seed: 1, numRuns: 20 },
  ));

test('a path too long for another node stays behind, the model is told, and the task goes on', () =>
  withTask(async (arrive) => {
    const long = 'x'.repeat(200);

    const { text } = await (
      await arrive()
    ).write((folder) => {
      // As deep as this system allows.
      assert.throws(() => {
        for (let path = folder; ;) fs.mkdirSync((path = join(path, long)));
      }, /ENAMETOOLONG/);
    });

    assert.match(text, 'may be gone');
    const other = await arrive(long + 'x'.repeat(50));
    assert.equal((await other.read((folder) => fs.readdirSync(folder).sort())).text, ['a', long]);
  }));

for (const workspaces of [localWorkspaces, replicatedWorkspaces]) {
  test(`${workspaces.name} run a step's own prepare, once the folder is there`, () =>
    withFolder({}, async (root) => {
      const step = (_name, _effect, action, { prepare }) => prepare().then(action);
      const workspace = workspaces(root).open({ self: 'run~1/agent/a', step }, []);
      let sawFolder;
      const prepare = async () => void (sawFolder = fs.existsSync(workspace.folder));

      await workspace.step('call', 'read', () => ({}), { prepare });

      assert.is(sawFolder, true);
    }));
}

test('a local workspace starts from the stored files, until its own task has changed it', () =>
  withFolder({ 'spaces/run~1/a/stale': 'of another store' }, async (root) => {
    const store = new LocalFiles(join(root, 'store'));
    const files = { pathOf: (hash) => store.pathOf('run~1', hash) };
    const start = [['a', { kind: 'file', hash: await store.put('run~1', Buffer.from('whole')) }]];
    const folder = join(root, 'spaces/run~1/a');
    const effects = [];
    /** Replays the earlier steps, takes one more, and gives what that found. */
    async function resume(effect) {
      const step = async (name, _, action, { prepare }) =>
        name === 'new' ? prepare().then(action) : {};
      const context = { self: 'agent/run~1/a', step, files };
      const workspace = localWorkspaces(join(root, 'spaces')).open(context, start);
      for (const earlier of effects) await workspace.step('old', earlier);
      effects.push(effect);
      await workspace.step('new', effect, () => ({}));
      return [fs.readdirSync(folder), fs.readFileSync(join(folder, 'a'), 'utf8')];
    }

    assert.equal(await resume('read'), [['a'], 'whole']);
    fs.writeFileSync(join(folder, 'a'), 'cut');
    fs.writeFileSync(join(folder, 'download'), '');
    assert.equal(await resume('write'), [['a', 'download'], 'whole']);
    fs.writeFileSync(join(folder, 'a'), 'edited');
    assert.equal(await resume('read'), [['a', 'download'], 'edited']);
  }));

test.run();
