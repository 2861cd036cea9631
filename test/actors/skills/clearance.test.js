import { existsSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { z } from 'zod';
import { documentTools } from '../../../dist/agent/tools/documents/index.js';
import { withDesk } from '../../agent/tools/project/support.js';

/** A tool that has the given needs, and does what it is told. */
function probe(desk, needs, run = () => Promise.resolve('')) {
  return desk.call('probe', {}, [{ name: 'probe', input: z.object({}), needs: () => needs, run }]);
}

/** Checks that each path is asked about for this reason or, with none, is not asked about. */
async function check(desk, use, paths, reason) {
  for (const path of paths) {
    assert.is(await probe(desk, { [use]: [path] }), '');
    const said = desk.asked.map((risk) => risk.reason).join();
    if (reason) assert.match(said, reason, path);
    else assert.is(said, '', path);
  }
}

test('a path that leads out needs approval, however it is written', () =>
  withDesk({ 'sub/a': '', '../work-2/a': '' }, async (desk) => {
    desk.sh('ln -s ../work-2 out; ln -s ../absent dangling; ln -s sub in');
    const ways = ['../work-2/a', 'out/a', 'out/../a', 'dangling', 'absent/../out/a', '~/a'];
    await check(desk, 'reads', ways, 'outside the folder');
    await check(desk, 'writes', ['in/a', '../work/a', desk.path('a'), '..a']);
  }));

test('a link that changes during the wait leads nowhere new', () =>
  withDesk({ '../one/a': '', '../two/a': '', kept: '' }, async (desk) => {
    desk.sh('ln -s ../one out');
    desk.meanwhile = () => desk.sh('rm out; ln -s ../two out');
    assert.match(await desk.call('write_file', { path: 'out/b', content: '' }), 'no longer leads');
    assert.not.ok(existsSync(desk.path('../two/b')));

    desk.meanwhile = () => desk.sh('ln -s kept copy');
    const needs = { reads: ['kept'], writes: ['copy'] };
    const text = await probe(desk, needs, (_, { reach }) => reach('copy').path);
    assert.match(text, 'no longer leads');
  }));

test('keys and hooks need approval under any name that a disk could take for theirs', () =>
  withDesk({ 'config/dev': '' }, async (desk) => {
    desk.sh('ln -s config/dev .env.local; ln -s .env plain');
    const keys = ['.ENV', 'a/prod.env', '.\u017Fsh/x', 'a.\u212Aey', '.git/config', 'id_rsa'];
    await check(desk, 'reads', [...keys, '.env.local', 'plain'], 'keys');
    await check(desk, 'reads', ['.env.example', 'id_rsa.pub', 'environment.ts', '.git/HEAD']);
    const hooks = ['.GIT/hooks/x', '.g\u200Cit/hooks/x', 'sub/.git', 'Lilith.yml', '.husky/x'];
    await check(desk, 'writes', hooks, 'programs');
    await check(desk, 'writes', ['.gitignore', '.github/README.md']);
  }));

test('a search that starts beside a file of keys does not read it', () =>
  withDesk({ '.git/config': 'token 1', '.git/HEAD': 'token 2' }, async (desk) => {
    const found = await desk.call('search_content', { pattern: 'token', path: '.git' });

    assert.is(found, '.git/HEAD:1:token 2');
  }));

test('leave for a missing file outside the folder does not list what lies beside it', () =>
  withDesk({ '../diary.md': '' }, async (desk) => {
    const tools = documentTools(desk.machine);

    const text = await desk.call('chunk_split', { file_path: '../a.md' }, tools);

    assert.is(text, `Error: ${desk.path('../a.md')} does not exist.`);
  }));

test('the question about an edit shows the new text, or the cell that would go', () =>
  withDesk({}, async (desk) => {
    await desk.call('edit_file', { path: '../a', old_string: 'a'.repeat(5000), new_string: 'b' });
    assert.match(desk.asked[0].detail, /\n\+ b$/);

    const removal = { path: '../a.ipynb', action: 'delete', cell_index: 2 };
    await desk.call('notebook_edit', removal, documentTools(desk.machine));
    assert.is(desk.asked[0].detail, 'delete cell 2');
  }));

test("Lilith's own folder is private, unless the work was put in a folder below it", () =>
  withDesk({ 'café/work/a': '' }, async (desk) => {
    desk.machine.home = desk.path('café');
    await check(desk, 'reads', ['café/store', 'CAFE\u0301/store'], "Lilith's own");
    desk.site.folder = desk.machine.home;
    await check(desk, 'writes', ['a'], "Lilith's own");
    desk.site.folder = desk.path('café/work');
    await check(desk, 'writes', ['a']);
  }));

test("in the user's home, settings and programs need approval and documents do not", () =>
  withDesk({ '.config/editor/a': '' }, async (desk) => {
    const { HOME } = process.env;
    process.env.HOME = desk.path('.');
    try {
      await check(desk, 'writes', ['.bashrc', '~/.config/x', 'bin/git', 'Library/x'], 'your own');
      await check(desk, 'writes', ['notes/a.md', 'code/.gitignore', 'code/bin/a']);
      desk.site.folder = '/';
      await check(desk, 'reads', ['/etc/absent'], 'system');
      desk.site.folder = desk.path('.config/editor');
      await check(desk, 'writes', ['a']);
    } finally {
      process.env.HOME = HOME;
    }
  }));

test('a readable path may be read unasked, but not written, and its keys stay private', () =>
  withDesk({}, async (desk) => {
    desk.sh('ln -s loop loop; mkdir ../skill; ln -s ../elsewhere ../skill/link');
    desk.site.readable = ['loop', '../skill', '../given.pem', '../lilith/skills/a'].map((path) =>
      desk.path(path),
    );
    await check(desk, 'reads', ['../skill/a.md', '../given.pem', '../lilith/skills/a/b']);
    await check(desk, 'reads', ['../skill/.env', '../skill/link', '../skills'], 'outside');
    await check(desk, 'writes', ['../skill/a.md'], 'outside');
  }));

test("a write to an agent's own files, outside the scope or to a whole folder needs approval", () =>
  withDesk({ 'src/a': '' }, async (desk) => {
    desk.sources = [desk.path('team/helper.yml'), desk.path('skills/pdf')];
    await check(desk, 'writes', ['team/Helper.yml', 'skills/pdf/new.md'], "agent's own");
    await check(desk, 'reads', ['team/helper.yml']);
    await check(desk, 'writes', ['.', 'src'], 'whole folder');

    desk.site.writeScope = ['src'];
    desk.sh('ln -s ../docs src/link');
    await check(desk, 'writes', ['docs/a', 'src/link/a', 'src/../a'], 'write scope');
    await check(desk, 'writes', ['src/new/a']);
  }));

test('keys are struck from results, from errors of any kind and from what the user is shown', () =>
  withDesk({}, async (desk) => {
    const key = 'sk-0123456789abcdef';
    desk.secrets = ['sk-0123456789', key, 'none'];

    assert.is(await probe(desk, {}, () => `none ${key}`), 'none [key]');
    for (const error of [new TypeError(key), new DOMException(key)]) {
      assert.is(await probe(desk, {}, () => Promise.reject(error)), 'Error: [key]');
    }
    assert.is(await probe(desk, Promise.reject(new Error(key))), 'Error: [key]');
    await desk.call('write_file', { path: '.env', content: key });
    assert.is(desk.asked[0].detail, '[key]');
  }));

test.run();
