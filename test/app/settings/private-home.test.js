import { chmod, mkdir, readdir, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { KnowledgeStore } from '../../../dist/agent/tools/documents/knowledge/store.js';
import { Home } from '../../../dist/app/settings/environment.js';
import { loadSettings } from '../../../dist/app/settings/settings.js';
import { withFolder } from '../../support/folder.js';
import { asUserIn } from '../services/agents/support.js';
import { withProject } from '../support/project.js';

process.umask(0o022);

async function modesIn(root, ...paths) {
  const found = await Promise.all(paths.map((path) => stat(join(root, path))));
  return found.map(({ mode }) => (mode & 0o7777).toString(8));
}

function withHome(files, use) {
  return withFolder({ 'work/.keep': '', ...files }, (root) =>
    asUserIn(root, {}, () => use(join(root, 'home'))),
  );
}

test('the home is private when the doctor or a tool makes it', async () => {
  await withHome({}, async (home) => {
    await new Home({ LILITH_HOME: home }).checkWritable();
    assert.equal(await modesIn(home, '.'), ['700']);
  });
  await withProject([], async (project) => {
    await project.lilith(['tool', 'run', 'kb_create', '{"name":"notes"}']);
    assert.equal(await modesIn(project.folder, 'home'), ['700']);
  });
});

test('a home that others can read is fixed, even with a stray file beside its store', async () => {
  const stray = { 'home/store/lilith.mdb': '', 'home/pinned.json': '' };
  for (const files of [{ 'home/runs/r1/report.json': '{}', 'home/lilith.yml': '' }, stray]) {
    await withHome(files, async (home) => {
      await loadSettings();

      assert.equal(await modesIn(home, '.'), ['700']);
    });
  }
});

test('a project keeps its modes and gets no needless folder, and what Lilith writes is private', () =>
  withHome({ 'home/.git/HEAD': '', 'home/jobs/mine': '', 'home/runs/r1/a': '' }, async (root) => {
    const { home } = await loadSettings();
    assert.equal((await readdir(root)).sort(), ['.git', 'jobs', 'runs']);
    assert.equal(await modesIn(root, '.', 'jobs', 'runs'), ['755', '755', '755']);

    await home.make(home.gaiaData);
    await new KnowledgeStore(root, 'ann').describe({ name: 'notes' });
    await mkdir(home.store);
    await writeFile(join(home.store, 'lilith.mdb'), '');
    assert.equal(await modesIn(root, 'data/gaia', 'knowledge'), ['700', '700']);
    await loadSettings();
    assert.equal(await modesIn(root, '.', 'jobs', 'runs', 'store'), ['755', '755', '700', '700']);
  }));

test('a folder such as /tmp stays open to all, even while it is empty', () =>
  withHome({}, async (home) => {
    await mkdir(home);
    await chmod(home, 0o1777);
    await (await loadSettings()).home.checkWritable();

    assert.equal(await modesIn(home, '.', 'runs', 'workspaces'), ['1777', '700', '700']);
  }));

test.run();
