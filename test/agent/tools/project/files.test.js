import { statSync } from 'node:fs';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { replaceIn } from '../../../../dist/agent/tools/project/replace.js';
import { withRig } from './support.js';

const edit = (rig, old_string, new_string, more) =>
  rig.call('edit_file', { file_path: 'a', old_string, new_string, ...more });

test('read_file numbers its lines, and says how to go on', () =>
  withRig({ a: '\uFEFFone\r\ntwo\r\nthree\r\n' }, async (rig) => {
    assert.is(await rig.call('read_file', { path: 'a' }), '1\tone\n2\ttwo\n3\tthree');
    assert.is(
      await rig.call('read_file', { file_path: 'a', offset: '2', limit: 1 }),
      '2\ttwo\n[Lines 2-2 of 3. Continue with offset=3.]',
    );
    assert.match(await rig.call('read_file', { path: 'a', pages: '1' }), 'no pages');
  }));

test('read_file shows only the pages that are asked for', () =>
  withRig({ a: [1, 2, 3].map((n) => `[Page ${n} of 3]\ntext ${n}\n`).join('') }, async (rig) => {
    const texts = async (pages) =>
      (await rig.call('read_file', { path: 'a', pages })).match(/text \d/g);
    assert.equal(await texts('2-9'), ['text 2', 'text 3']);
    assert.equal(await texts('1, 3'), ['text 1', 'text 3']);
    assert.match(await rig.call('read_file', { path: 'a', pages: '4' }), 'from 1 to 3');
  }));

test('leave to read one path outside the folder shows nothing that lies beside it', () =>
  withRig({ '../diary.txt': '' }, async (rig) => {
    const text = await rig.call('read_file', { path: '../absent' });
    assert.is(text, `Error: ${rig.root}/absent does not exist.`);
  }));

test('an edit keeps the mark, the endings, the mode and a literal $&', () =>
  withRig({}, async (rig) => {
    rig.write({ a: '\uFEFFone\r\ntwo\nthree\r\nfour' }, 0o750);

    assert.is(await edit(rig, 'one\ntwo\nthree', 'one\ntwo\n$&\n$1'), 'Edited a at line 1.');

    assert.is(rig.read('a').toString(), '\uFEFFone\r\ntwo\n$&\r\n$1\r\nfour');
    assert.is(statSync(rig.path('a')).mode & 0o777, 0o750);
  }));

test('an edit keeps the encoding, and refuses what it could not keep', () =>
  withRig({}, async (rig) => {
    const utf16 = (text) => Buffer.from(`\uFEFF${text}\r\n`, 'utf16le');
    const latin1 = (text) => Buffer.from(text, 'latin1');
    const cases = [
      [utf16('数据 one'), ['数据', '表'], utf16('表 one')],
      [utf16('one').swap16(), ['one', 'é'], utf16('é').swap16()],
      [latin1('café one'), ['one', 'two'], latin1('café two')],
      [latin1('café'), ['é', 'è', { encoding: 'latin1' }], latin1('cafè')],
      [latin1('\xd6\xd0\xce\xc4'), ['中', '文', { encoding: 'gbk' }], latin1('\xce\xc4\xce\xc4')],
      [latin1('café one'), ['one', 'thé'], /Pass its encoding/],
      [latin1('café'), ['é', '中', { encoding: 'latin1' }], /cannot hold/],
      [latin1('one\0'), ['one', 'two'], /binary/],
    ];
    for (const [before, change, after] of cases) {
      rig.write({ a: before });
      const isRefused = after instanceof RegExp;
      assert.match(await edit(rig, ...change), isRefused ? after : /^Edited/);
      assert.equal(rig.read('a'), isRefused ? before : after);
    }
  }));

test('an edit that is not exact and unique changes nothing, and says what to fix', () =>
  withRig({ a: 'if x:\n\tgo()\nif y:\n\tgo()\naaa\n' }, async (rig) => {
    const before = rig.read('a');
    assert.match(await edit(rig, 'go()', 'stop()'), 'occurs 2 times (line 2, 4)');
    assert.match(await edit(rig, 'aa', 'b'), 'occurs 2 times');
    assert.match(await edit(rig, 'if y:\n    go()', ''), 'line 3 differs only in spaces');
    assert.match(await edit(rig, '3\tif y:', ''), 'line numbers');
    assert.match(await edit(rig, 'if y:\nelse', ''), 'first line is at line 3');
    assert.match(await edit(rig, '', 'x'), 'empty');
    assert.equal(rig.read('a'), before);

    assert.match(await edit(rig, 'go', 'run', { replace_all: true }), 'in 2 places');
  }));

test('an edit means the same under any line endings, and keeps those of the file', () => {
  const text = (minLength) =>
    fc.string({ unit: fc.constantFrom('a', '😀', '😁', '\n', '$'), minLength });
  const edits = fc.tuple(text(0), text(1), text(0), text(0), fc.constantFrom('\n', '\r\n', '\r'));
  const property = fc.property(edits, ([head, from, tail, to, ending]) => {
    fc.pre(from !== to);
    const whole = `${head}${from}${tail}\n`;
    const edited = replaceIn(whole.replaceAll('\n', ending), { from, to, isEverywhere: true });
    assert.is(edited.text, whole.split(from).join(to).replaceAll('\n', ending));
  });
  fc.assert(property, { seed: 6, numRuns: 500 });
});

const PROJECT = {
  '.git/info/exclude': 'mine.txt\n',
  '.gitignore': '\uFEFF*.log\r\nbuild/\r\n',
  '.env': 'needle',
  '.env.example': 'KEY=',
  'mine.txt': 'needle',
  'run.log': 'needle',
  'build/out.js': 'needle',
  'node_modules/x/index.js': 'needle',
  'env/pyvenv.cfg': 'needle',
  'src/.gitignore': '!keep.log\n!build/\n',
  'src/keep.log': 'needle',
  'src/build/make.py': 'class Maker:\n    def parse_all(self):\n        parse(needle)\n',
  'src/build/make.log': 'needle',
  'src/server.pem': 'needle',
  'src/parse.ts': 'export async function parse(text) {\n  return needle;\n}\n',
  'src/use.ts': "import { parse } from './parse.js';\n",
};

test('a listing leaves out what is ignored, installed or private, from any folder', () =>
  withRig(PROJECT, async (rig) => {
    const list = async (args) => (await rig.call('list_files', args)).split('\n');
    const sources = ['.gitignore', 'build/make.py', 'keep.log', 'parse.ts', 'use.ts'];
    const inSrc = sources.map((name) => `src/${name}`);
    assert.equal(await list({}), ['.env.example', '.gitignore', ...inSrc]);
    assert.equal(await list({ path: 'build' }), ['build/out.js']);
    assert.match((await list({ pattern: '*.ts', max_results: 1 })).join(), 'src/parse.ts,[1 of 2');

    rig.job.folder = rig.path('src');
    assert.equal(await list({}), sources);
    assert.equal(await list({ path: '../build' }), [rig.path('build/out.js')]);
  }));

test('a search reads no key, through no link, and gives lines, files or counts', () =>
  withRig({ ...PROJECT, '../outside': 'needle', 'state/store': 'needle' }, async (rig) => {
    rig.sh('ln -s .env a-link; ln -s ../outside b-link; mkfifo pipe');
    rig.machine.home = rig.path('state');
    const search = (args) => rig.call('search_content', { pattern: 'needle', ...args });

    const files = 'src/build/make.py\nsrc/keep.log\nsrc/parse.ts';
    assert.is(await search({ output_mode: 'files_with_matches' }), files);
    assert.is(await search({ output_mode: 'count', file_type: 'python' }), 'src/build/make.py:1');
    assert.is(
      await search({ glob: '*.ts', context: 1 }),
      'src/parse.ts-1-export async function parse(text) {\nsrc/parse.ts:2:  return needle;\nsrc/parse.ts-3-}',
    );
    assert.match(await search({ max_results: 2 }), /keep.log:1:needle\n\[Stopped at 2/);
    assert.match(await search({ pattern: '(' }), /^Error: Invalid regular expression/);
  }));

test('code_search puts definitions before uses', () =>
  withRig(PROJECT, async (rig) => {
    const places = async (args) =>
      (await rig.call('code_search', { query: 'parse', ...args })).match(/^\S+:\d+/gm);
    const all = ['parse.ts:1', 'build/make.py:2', 'use.ts:1', 'build/make.py:3'];
    assert.equal(
      await places({}),
      all.map((place) => `src/${place}`),
    );
    assert.equal(await places({ language: 'Python', search_type: 'function' }), [
      'src/build/make.py:2',
    ]);
    assert.equal(await places({ query: 'class Maker', search_type: 'class' }), [
      'src/build/make.py:1',
    ]);
  }));

test('code_search tells a definition from a call in each language', () => {
  const files = {
    'a.go': 'func (s *Store) Load(id int) error {\n\ts.Load(1)',
    'a.rs': 'pub(crate) async fn Load() {\n    Load();',
    'a.java': '  public static List<String> Load(int id) {\n    return Load(1);',
    'a.c': 'static char *Load(void)\n  x = Load();',
    'a.js': 'const Load = async (id) => {\n  if (Load(1)) {',
    'a.ts': '  Load(id: number): void {\n  Load(() => {',
    'a.rb': '  def self.Load\n  Load()',
  };
  return withRig(files, async (rig) => {
    const text = await rig.call('code_search', { query: 'Load', search_type: 'definition' });
    assert.equal(
      text.match(/^\S+?:\d+/gm),
      Object.keys(files)
        .sort()
        .map((name) => `${name}:1`),
    );
  });
});

test('the map counts what lies below its depth, and names what files define', () =>
  withRig(PROJECT, async (rig) => {
    const text = await rig.call('project_map', { depth: 2, include_summary: true });
    assert.match(text, /^\.: 7 files \(.*2 TypeScript/);
    assert.match(text, 'src/\n  build/ (1 file)\n');
    assert.match(text, '  parse.ts: parse\n');
  }));

test('a search that would backtrack for hours can be cancelled', () =>
  withRig({ a: `${'a'.repeat(60)}!` }, async (rig) => {
    rig.signal = AbortSignal.timeout(100);
    const ended = await rig.call('search_content', { pattern: '(a+)+$' }).catch((error) => error);
    assert.is(ended.name, 'TimeoutError');
  }));

test.run();
