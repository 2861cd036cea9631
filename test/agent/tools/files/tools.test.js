import { chmodSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { explainSystemError } from '../../../../dist/agent/tools/workspace.js';
import { pdf } from './documents.js';
import { refusal, withTools } from './rig.js';

const FILES = { 'a.txt': 'one\nTwo\n', 'data/b.CSV': 'two,2\n', 'data/deep/c.csv': '' };

test('write_file makes parent folders, and replaces a file keeping its mode', () =>
  withTools({}, async ({ write_file }, root) => {
    const file = join(root, 'a/b/run.sh');
    assert.is(await write_file({ path: 'a/b/run.sh', content: 'é' }), 'Wrote 2 B to a/b/run.sh.');
    chmodSync(file, 0o700);
    await write_file({ path: '/workspace/a/b/run.sh', content: 'new' });
    assert.is(readFileSync(file, 'utf8'), 'new');
    assert.is(statSync(file).mode & 0o777, 0o700);
    assert.equal(readdirSync(join(root, 'a/b')), ['run.sh']);
  }));

test('write_file does not take a folder for a file, or a file for a folder', () =>
  withTools(FILES, async ({ write_file }) => {
    assert.match(await refusal(write_file({ path: 'data', content: '' })), 'is a folder');
    assert.match(await refusal(write_file({ path: 'a.txt/b', content: '' })), 'is a file');
  }));

test('a full disk stays a system error, for the runtime to suspend on', () => {
  for (const code of ['ENOSPC', 'EDQUOT']) {
    const error = Object.assign(new Error(code), { code, errno: -constants.errno[code] });
    assert.is(explainSystemError(error, ['a.txt']), error);
  }
});

test('list_files shows one folder, with sizes', () =>
  withTools(FILES, async ({ list_files }) => {
    assert.is(await list_files({}), 'a.txt (8 B)\ndata/');
    assert.is(await list_files({ path: 'data' }), 'data/b.CSV (6 B)\ndata/deep/');
  }));

test('glob finds files in any letter case, at any depth unless the pattern names one', () =>
  withTools(FILES, async ({ glob }) => {
    for (const pattern of ['*.csv', '**/*.csv', '/workspace/data/**']) {
      assert.is(await glob({ pattern }), 'data/b.CSV\ndata/deep/c.csv');
    }
    assert.is(await glob({ pattern: './*' }), 'a.txt');
    assert.is(await glob({ pattern: 'deep/*', path: 'data' }), 'data/deep/c.csv');
    assert.is(await glob({ pattern: '*.pdf' }), 'No files match.');
  }));

test('grep gives the file and line of each match', () =>
  withTools(FILES, async ({ grep }) => {
    assert.is(await grep({ pattern: '^two' }), 'data/b.CSV:1:two,2');
    assert.is(await grep({ pattern: '(?i)two', glob: '*.txt' }), 'a.txt:2:Two');
    assert.is(await grep({ pattern: 'TWO', path: 'a.txt', ignore_case: true }), 'a.txt:2:Two');
    assert.match(await refusal(grep({ pattern: '(' })), 'Invalid regular expression');
  }));

test('grep searches documents, and names the files that it could not search', () =>
  withTools({ 'a.pdf': pdf([[50, 700, 'needle']]), 'b.png': 'needle' }, async ({ grep }) => {
    assert.is(await grep({ pattern: 'needle' }), 'a.pdf:2:needle\n[Not readable as text: b.png.]');
  }));

test('a match in a very long line says where read_file finds it', () =>
  withTools({ 'a.json': `${'é'.repeat(50_000)}needle` }, async ({ grep, read_file }) => {
    const [, column, part] = /column=(\d+)\] (.*needle)$/.exec(await grep({ pattern: 'needle' }));
    assert.is(await read_file({ path: 'a.json', column: Number(column) }), part);
  }));

test('grep stops at 100 lines and says so', () =>
  withTools({ 'a.txt': 'x\n'.repeat(101) }, async ({ grep }) => {
    assert.match(await grep({ pattern: 'x' }), 'a.txt:100:x\n[Stopped at 100 lines.');
  }));

test('a pattern that backtracks without end is stopped, with advice', () =>
  withTools({ 'a.txt': `${'a'.repeat(60)}!` }, async ({ grep }) => {
    assert.match(await refusal(grep({ pattern: '(a+)+$' })), 'too slow');
  }));

test.run();
