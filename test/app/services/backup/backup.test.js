import { existsSync, renameSync, writeFileSync } from 'node:fs';
import {
  mkdir,
  readdir,
  readFile,
  readlink,
  rm,
  stat,
  symlink,
  truncate,
  writeFile,
} from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { backUp } from '../../../../dist/app/services/backup/backup.js';
import { restore } from '../../../../dist/app/services/backup/restore.js';
import { storeCompact } from '../../../../dist/app/cli/store/store.js';
import { checkStore } from '../../../../dist/app/cli/doctor/storage.js';
import { Home } from '../../../../dist/app/settings/environment.js';
import { hashOf } from '../../../../dist/protocol/codec.js';
import { EmbeddedBackend } from '../../../../dist/runtime/embedded/backend.js';
import { Store } from '../../../../dist/runtime/store/store.js';
import { withFolder } from '../../../support/folder.js';
import { BWRAP, withBubblewrap } from '../../../support/programs.js';
import { asUserIn } from '../agents/support.js';
import { answers, calls } from '../../support/model.js';
import { NEVER, signal, tasks, withProject } from '../../support/project.js';

const ATTACHMENT = 'The answer is 42';
const homeIn = (...path) => new Home({ LILITH_HOME: join(...path) });
const refusal = (promise) => promise.then(assert.unreachable, (error) => error.message);

test('a damaged attachment stops a run and scores nothing, and a backup made during the run repairs it', () =>
  withProject(tasks(4, { file_name: 'a.txt' }), async (project, model) => {
    await project.write('data/a.txt', ATTACHMENT);
    const home = new Home(project.env);
    const solve = ({ turn, last }) =>
      turn === 0 ? calls(['read_file', { path: 'a.txt' }]) : answers(/is (\d+)/.exec(last)?.[1]);
    const midway = signal();
    // In the second task's second turn.
    model.decide = (request) =>
      model.requests.length === 4 ? (midway.give(), NEVER) : solve(request);
    const run = project.startRun(['--concurrency', '1']);
    await midway.given;

    const backup = await project.lilith(['store', 'backup', 'backup', '--json']);
    assert.equal([backup.code, backup.json.damaged], [0, []], backup.stderr);
    assert.is((await stat(project.path('backup'))).mode & 0o777, 0o700);
    const replace = () => restore(home, project.path('backup'), { replace: true });
    assert.match(await refusal(replace()), `in use by process ${run.child.pid}`);
    await restore(homeIn(project.path('other')), project.path('backup'));
    await EmbeddedBackend.use(project.path('other/store'), ({ scopes }) => scopes.claim('gaia.r1'));
    run.child.kill('SIGKILL');
    await run.ended;

    model.decide = solve;
    const path = join(home.store, 'files/gaia.r1~1', hashOf(ATTACHMENT));
    await truncate(path, ATTACHMENT.length - 1);
    const stopped = await project.run();
    assert.is(stopped.code, 1);
    assert.match(stopped.stderr, `${path} is damaged`);
    assert.not(
      stopped.json.tasks.some(({ answer }) => answer === '4'),
      'scored on half a file',
    );
    assert.match((await checkStore(home))[0].detail, `${path} is damaged`);

    await rm(path);
    assert.match((await checkStore(home))[0].detail, `${path} is missing`);
    assert.equal((await backUp(home, project.path('later'))).damaged, [path]);

    await truncate(join(home.store, 'lilith.mdb'), 0);
    const { replaced } = await replace();
    assert.ok(existsSync(join(replaced, 'store/files/gaia.r1~1')));
    model.requests.length = 0;
    assert.is((await project.report()).correct, 4);
    assert.is(model.requests.length, 5, 'only the calls that the backup lacks are made');
  }));

test('a backup holds the files as they were at its last commit, while another writer goes on', () =>
  withFolder({ 'home/workspaces/0': '', 'home/note': '0' }, async (folder) => {
    const home = homeIn(folder, 'home');
    const store = await Store.open(home.store);
    let isDone = false;
    // As a step does, it stores its intent and then changes its workspace.
    const writing = (async () => {
      for (let step = 1; !isDone; step++) {
        await store.transact(() => store.table('meta').putSync('step', Buffer.from(String(step))));
        renameSync(join(home.workspaces, String(step - 1)), join(home.workspaces, String(step)));
        writeFileSync(join(home.root, 'note'), String(step));
      }
    })();

    for (const name of ['a', 'b', 'c']) await backUp(home, join(folder, name));
    isDone = true;
    await writing.finally(() => store.close());

    for (const name of ['a', 'b', 'c']) {
      const step = await Store.use(join(folder, name, 'store'), (copy) =>
        String(copy.table('meta').get('step')),
      );
      const [workspace, ...others] = await readdir(join(folder, name, 'workspaces'));
      const note = await readFile(join(folder, name, 'note'), 'utf8');
      assert.equal(others, []);
      // As after a crash, the last intent may not have been carried out.
      for (const seen of [workspace, note]) {
        assert.ok([0, 1].includes(step - seen), `step ${step} is stored with the files of ${seen}`);
      }
    }
  }));

test('a restore changes nothing unless the backup is whole and the home may be replaced', () =>
  withFolder(
    { 'home/lilith.yml': 'kept', 'home/cluster/id/cache': '', 'disk/base': 'linked', 'full/a': '' },
    async (folder) => {
      const [home, other] = [homeIn(folder, 'home'), homeIn(folder, 'other')];
      const backup = join(folder, 'backup');
      assert.match(await refusal(backUp(home, backup)), 'has no store');
      await Store.use(home.store, () => {});
      await symlink(join(folder, 'disk'), join(home.root, 'knowledge'));
      await mkdir(home.workspaces);
      await symlink('../../disk', join(home.workspaces, 'link'));
      assert.match(await refusal(backUp(home, join(home.root, 'b'))), 'apart from the home');
      assert.match(await refusal(backUp(home, join(folder, 'full'))), 'not empty');
      await backUp(home, backup);

      assert.match(await refusal(restore(home, backup)), 'already holds data');
      assert.match(await refusal(restore(other, join(folder, 'full'))), 'not a finished backup');
      await restore(other, backup);
      const parts = ['knowledge', 'lilith.yml', 'store', 'workspaces'];
      assert.equal(await readdir(other.root), parts);
      assert.is(await readFile(join(other.root, 'knowledge/base'), 'utf8'), 'linked');
      assert.is(await readlink(join(other.workspaces, 'link')), '../../disk');

      await writeFile(join(backup, 'lilith.yml'), 'kepT');
      const refused = await refusal(restore(other, backup, { replace: true }));
      assert.match(refused, /is damaged.*lilith\.yml/);
      assert.equal(await readdir(other.root), parts);

      await rm(join(other.store, 'lilith.mdb'));
      assert.match((await checkStore(other))[0].detail, 'it is missing');
    },
  ));

test('compacting names what a restore moved aside, since no deletion reaches it', () =>
  withFolder({ 'work/.keep': '', 'home/replaced-1/store/lilith.mdb': '' }, async (root) => {
    const { stdout, stderr } = process;
    const writes = [stdout.write, stderr.write];
    let shown = '';
    stdout.write = stderr.write = (text) => (shown += text);
    await asUserIn(root, {}, () => storeCompact({})).finally(() => {
      [stdout.write, stderr.write] = writes;
    });
    assert.match(shown, `${join(root, 'home/replaced-1')} holds what a restore replaced`);
  }));

withBubblewrap(test)('a new home on a full disk is explained', () =>
  withProject([], async (project) => {
    const disk = ['--size', '4096', '--tmpfs', project.env.LILITH_HOME];
    const fill = ['/bin/sh', '-c', 'echo > "$LILITH_HOME/filler"; exec "$@"', 'sh'];
    const wrapper = [BWRAP, '--dev-bind', '/', '/', ...disk, ...fill];

    const { code, stderr } = await project.lilith(['runs', 'list'], { wrapper });

    assert.is(code, 1);
    assert.match(stderr, /no room for a store in .*Free some space/);
  }),
);

test.run();
