import { existsSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { z } from 'zod';
import { documentTools } from '../../../dist/agent/tools/documents/index.js';
import { withRig } from '../../agent/tools/project/support.js';

/** A tool that has the given needs, and does what it is told. */
function probe(rig, needs, run = () => Promise.resolve('')) {
  return rig.call('probe', {}, [{ name: 'probe', input: z.object({}), needs: () => needs, run }]);
}

/** Checks that each path is asked about for this reason or, with none, is not asked about. */
async function check(rig, use, paths, reason) {
  for (const path of paths) {
    assert.is(await probe(rig, { [use]: [path] }), '');
    const said = rig.asked.map((risk) => risk.reason).join();
    if (reason) assert.match(said, reason, path);
    else assert.is(said, '', path);
  }
}

test('a path that leads out needs approval, however it is written', () =>
  withRig({ 'sub/a': '', '../work-2/a': '' }, async (rig) => {
    rig.sh('ln -s ../work-2 out; ln -s ../absent dangling; ln -s sub in');
    const ways = ['../work-2/a', 'out/a', 'out/../a', 'dangling', 'absent/../out/a', '~/a'];
    await check(rig, 'reads', ways, 'outside the folder');
    await check(rig, 'writes', ['in/a', '../work/a', rig.path('a'), '..a']);
  }));

test('a link that changes during the wait leads nowhere new', () =>
  withRig({ '../one/a': '', '../two/a': '', kept: '' }, async (rig) => {
    rig.sh('ln -s ../one out');
    rig.meanwhile = () => rig.sh('rm out; ln -s ../two out');
    assert.match(await rig.call('write_file', { path: 'out/b', content: '' }), 'no longer leads');
    assert.not.ok(existsSync(rig.path('../two/b')));

    rig.meanwhile = () => rig.sh('ln -s kept copy');
    const needs = { reads: ['kept'], writes: ['copy'] };
    const text = await probe(rig, needs, (_, { resolvePath }) => resolvePath('copy').path);
    assert.match(text, 'no longer leads');
  }));

test('keys and hooks need approval under any name that a disk could take for theirs', () =>
  withRig({ 'config/dev': '' }, async (rig) => {
    rig.sh('ln -s config/dev .env.local; ln -s .env plain');
    const keys = ['.ENV', 'a/prod.env', '.\u017Fsh/x', 'a.\u212Aey', '.git/config', 'id_rsa'];
    await check(rig, 'reads', [...keys, '.env.local', 'plain'], 'keys');
    await check(rig, 'reads', ['.env.example', 'id_rsa.pub', 'environment.ts', '.git/HEAD']);
    const hooks = ['.GIT/hooks/x', '.g\u200Cit/hooks/x', 'sub/.git', 'Lilith.yml', '.husky/x'];
    await check(rig, 'writes', hooks, 'programs');
    await check(rig, 'writes', ['.gitignore', '.github/README.md']);
  }));

test('a search that starts beside a file of keys does not read it', () =>
  withRig({ '.git/config': 'token 1', '.git/HEAD': 'token 2' }, async (rig) => {
    const found = await rig.call('search_content', { pattern: 'token', path: '.git' });

    assert.is(found, '.git/HEAD:1:token 2');
  }));

test('leave for a missing file outside the folder does not list what lies beside it', () =>
  withRig({ '../diary.md': '' }, async (rig) => {
    const tools = documentTools(rig.machine);

    const text = await rig.call('chunk_split', { file_path: '../a.md' }, tools);

    assert.is(text, `Error: ${rig.path('../a.md')} does not exist.`);
  }));

test('the question about an edit shows the new text, or the cell that would go', () =>
  withRig({}, async (rig) => {
    await rig.call('edit_file', { path: '../a', old_string: 'a'.repeat(5000), new_string: 'b' });
    assert.match(rig.asked[0].detail, /\n\+ b$/);

    const removal = { path: '../a.ipynb', action: 'delete', cell_index: 2 };
    await rig.call('notebook_edit', removal, documentTools(rig.machine));
    assert.is(rig.asked[0].detail, 'delete cell 2');
  }));

test("Lilith's own folder is private, unless the work was put in a folder below it", () =>
  withRig({ 'café/work/a': '' }, async (rig) => {
    rig.machine.home = rig.path('café');
    await check(rig, 'reads', ['café/store', 'CAFE\u0301/store'], "Lilith's own");
    rig.job.folder = rig.machine.home;
    await check(rig, 'writes', ['a'], "Lilith's own");
    rig.job.folder = rig.path('café/work');
    await check(rig, 'writes', ['a']);
  }));

test("in the user's home, settings and programs need approval and documents do not", () =>
  withRig({ '.config/editor/a': '' }, async (rig) => {
    const { HOME } = process.env;
    process.env.HOME = rig.path('.');
    try {
      await check(rig, 'writes', ['.bashrc', '~/.config/x', 'bin/git', 'Library/x'], 'your own');
      await check(rig, 'writes', ['notes/a.md', 'code/.gitignore', 'code/bin/a']);
      rig.job.folder = '/';
      await check(rig, 'reads', ['/etc/absent'], 'system');
      rig.job.folder = rig.path('.config/editor');
      await check(rig, 'writes', ['a']);
    } finally {
      process.env.HOME = HOME;
    }
  }));

test('a readable path may be read unasked, but not written, and its keys stay private', () =>
  withRig({}, async (rig) => {
    rig.sh('ln -s loop loop; mkdir ../skill; ln -s ../elsewhere ../skill/link');
    rig.job.readable = ['loop', '../skill', '../given.pem', '../lilith/skills/a'].map((path) =>
      rig.path(path),
    );
    await check(rig, 'reads', ['../skill/a.md', '../given.pem', '../lilith/skills/a/b']);
    await check(rig, 'reads', ['../skill/.env', '../skill/link', '../skills'], 'outside');
    await check(rig, 'writes', ['../skill/a.md'], 'outside');
  }));

test("a write to an agent's own files, outside the scope or to a whole folder needs approval", () =>
  withRig({ 'src/a': '' }, async (rig) => {
    rig.sources = [rig.path('team/helper.yml'), rig.path('skills/pdf')];
    await check(rig, 'writes', ['team/Helper.yml', 'skills/pdf/new.md'], "agent's own");
    await check(rig, 'reads', ['team/helper.yml']);
    await check(rig, 'writes', ['.', 'src'], 'whole folder');

    rig.job.writeScope = ['src'];
    rig.sh('ln -s ../docs src/link');
    await check(rig, 'writes', ['docs/a', 'src/link/a', 'src/../a'], 'write scope');
    await check(rig, 'writes', ['src/new/a']);
  }));

test('keys are struck from results, from errors of any kind and from what the user is shown', () =>
  withRig({}, async (rig) => {
    const key = 'sk-0123456789abcdef';
    rig.secrets = ['sk-0123456789', key, 'none'];

    assert.is(await probe(rig, {}, () => `none ${key}`), 'none [key]');
    for (const error of [new TypeError(key), new DOMException(key)]) {
      assert.is(await probe(rig, {}, () => Promise.reject(error)), 'Error: [key]');
    }
    assert.is(await probe(rig, Promise.reject(new Error(key))), 'Error: [key]');
    await rig.call('write_file', { path: '.env', content: key });
    assert.is(rig.asked[0].detail, '[key]');
  }));

test.run();
