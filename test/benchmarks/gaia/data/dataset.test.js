import { createHash } from 'node:crypto';
import { symlink } from 'node:fs/promises';
import { join } from 'node:path';
import fc from 'fast-check';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { DUMMY_TASK_ID, loadDataset } from '../../../../dist/benchmarks/gaia/data/dataset.js';
import { withFolder } from '../../../support/folder.js';
import { sharedPath, testWithShared } from '../../../support/shared.js';
import { failure, jsonl, LFS_POINTER, row } from './support.js';

const ROWS = [
  row('a', { Question: '<meta charset="latin1"> Où est le café 5?', 'Final answer': '東京' }),
  row('b', { Level: 3, file_name: 'b.txt' }),
];
const CLEAN = jsonl(...ROWS);
const EXPECTED = [
  ['a', ROWS[0].Question, 1, '東京', null],
  ['b', 'What is b?', 3, '42', 'b.txt'],
];
const GAIA = {
  'gaia/2023/validation/metadata.jsonl': jsonl(row('v')),
  'gaia/2023/test/metadata.jsonl': jsonl(row('t')),
};

function read(content, name = 'metadata.jsonl', split = undefined) {
  return withFolder({ [name]: content }, async (folder) => {
    const { tasks } = await loadDataset(folder, split);
    return tasks.map((task) => [task.id, task.question, task.level, task.truth, task.fileName]);
  });
}

function parquet(rows) {
  const columnData = Object.keys(rows[0]).map((name) => ({
    name,
    data: rows.map((record) => record[name]),
  }));
  return Buffer.from(parquetWriteBuffer({ columnData }));
}

test('a task has its line and its attachment, and the data set its hash', () =>
  withFolder({ 'own.jsonl': `\n${CLEAN}` }, async (folder) => {
    const path = join(folder, 'own.jsonl');
    const { tasks, sha256, root } = await loadDataset(path);

    assert.is(tasks[1].where, `${path}:3`);
    assert.is(tasks[1].filePath, join(folder, 'b.txt'));
    assert.is(sha256, createHash('sha256').update(`\n${CLEAN}`).digest('hex'));
    assert.is(root, folder);
  }));

const SAVED_FORMS = {
  'plain UTF-8': CLEAN,
  'a byte-order mark': `\uFEFF${CLEAN}`,
  'UTF-16': Buffer.from(`\uFEFF${CLEAN}`, 'utf16le'),
  'big-endian UTF-16': Buffer.from(`\uFEFF${CLEAN}`, 'utf16le').swap16(),
  'CRLF and blank lines': `\r\n${CLEAN.replaceAll('\n', '\r\n \t\r\n')}`,
  'lone CRs': CLEAN.replaceAll('\n', '\r'),
  'two marked files joined': `\uFEFF${jsonl(ROWS[0])}\uFEFF${jsonl(ROWS[1])}`,
  'other key spellings': CLEAN.replaceAll('Final answer', 'final_answer')
    .replaceAll('task_id', ' Task ID ')
    .replaceAll('Question', 'QUESTION')
    .replaceAll('file_name', 'fileName'),
  'levels as text': jsonl({ ...ROWS[0], Level: ' 1 ' }, { ...ROWS[1], Level: 'Level 3' }),
  'null for no attachment': jsonl({ ...ROWS[0], file_name: null }, ROWS[1]),
};
for (const [form, content] of Object.entries(SAVED_FORMS)) {
  test(`a file with ${form} reads like a clean one`, async () => {
    assert.equal(await read(content), EXPECTED);
  });
}

test('numeric ids and answers keep their digits as written', async () => {
  for (const digits of ['1.50', '12345678901234567890', '1e3', '-0.0', '0']) {
    const line = `{"task_id":${digits},"Question":"\\"7\\\\","Level":2.0,"Final answer":${digits}}`;
    assert.equal(await read(line), [[digits, '"7\\', 2, digits, null]]);
  }
});

test('any question and answer come through unchanged', async () => {
  const text = fc.string({
    unit: fc.oneof(fc.constantFrom(...'"\\1\n\u2028'), fc.string({ unit: 'binary', maxLength: 1 })),
  });
  const property = fc.asyncProperty(text, text, async (question, truth) => {
    const line = jsonl(row('a', { Question: `q${question}`, 'Final answer': `t${truth}` }));
    assert.equal(await read(line), [['a', `q${question}`, 1, `t${truth}`, null]]);
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

test('Parquet reads like JSONL, with a level of any type', async () => {
  for (const type of [String, Number, BigInt]) {
    const rows = ROWS.map((record) => ({ ...record, Level: type(record.Level) }));
    assert.equal(await read(parquet(rows), 'metadata.parquet'), EXPECTED);
  }
});

test('a bad Parquet row is named, and so is a file cut short', async () => {
  const repeated = parquet([row('a'), row('a')]);
  assert.match(await failure(() => read(repeated, 'metadata.parquet')), /parquet:2: .*repeated/);
  const cut = repeated.subarray(0, 50);
  assert.match(await failure(() => read(cut, 'metadata.parquet')), 'cannot be read as Parquet');
});

test('a blank, null or "?" answer is no truth', async () => {
  const rows = ['', ' ? ', null].map((truth, id) => row(id, { 'Final answer': truth }));
  assert.equal(
    (await read(jsonl(...rows))).map((task) => task[3]),
    [null, null, null],
  );
});

test('the test split needs no answers, and its dummy row nothing at all', async () => {
  const dummy = { task_id: DUMMY_TASK_ID, Question: '', Level: '', file_name: null };
  const content = jsonl(row('a', { 'Final answer': undefined }), dummy);
  assert.equal(await read(content, 'metadata.jsonl', 'test'), [
    ['a', 'What is a?', 1, null, null],
    [DUMMY_TASK_ID, '', 3, null, null],
  ]);
});

test('any path into the data set finds its split and root, and test has no truths', () =>
  withFolder(GAIA, async (folder) => {
    await symlink(join(folder, 'gaia/2023/test'), join(folder, 'shortcut'));
    const cases = [
      ['gaia', undefined, 'validation'],
      ['gaia', 'test', 'test'],
      ['gaia/2023', undefined, 'validation'],
      ['gaia/2023/validation/', 'validation', 'validation'],
      ['gaia/2023/test', undefined, 'test'],
      ['gaia/2023/test/metadata.jsonl', undefined, 'test'],
      ['shortcut', undefined, 'test'],
    ];
    for (const [path, flag, expected] of cases) {
      const { split, root, tasks } = await loadDataset(join(folder, path), flag);
      assert.equal([split, root], [expected, join(folder, 'gaia')]);
      assert.equal([tasks[0].id, tasks[0].truth], expected === 'test' ? ['t', null] : ['v', '42']);
    }
  }));

test('a folder of your own that is called "test" is still scored', () =>
  withFolder({ 'test/metadata.jsonl': CLEAN }, async (folder) => {
    assert.is((await loadDataset(join(folder, 'test'))).split, 'validation');
    assert.match(await failure(() => loadDataset(folder)), 'use --split test');
  }));

test('a flag that contradicts the path, or a path to nothing, is refused', () =>
  withFolder(GAIA, async (folder) => {
    const refusal = (path, split) => failure(() => loadDataset(join(folder, path), split));
    assert.match(await refusal('gaia/2023/test', 'validation'), 'contradicts');
    assert.match(await refusal('gaia/2023/validation', 'test'), 'contradicts');
    assert.match(await refusal('nowhere'), 'does not exist');
    assert.match(await refusal('.'), 'no metadata.jsonl or metadata.parquet');
  }));

const BAD_LINES = {
  'a broken line': ['{"task_id": "b", ', 'not valid JSON'],
  'a line that is no object': ['null', 'expected a JSON object'],
  'a missing question': [row('b', { Question: undefined }), '"Question" is missing'],
  'a missing answer': [row('b', { 'Final answer': undefined }), '"Final answer" is missing'],
  'an empty question': [row('b', { Question: ' ' }), '"Question" is empty'],
  'an unknown level': [row('b', { Level: 4 }), '1, 2 or 3'],
  'a list for an answer': [row('b', { 'Final answer': ['x'] }), 'text or a number'],
  'two columns that disagree': [row('b', { level: 2 }), 'disagree'],
  'a repeated id': [row('a'), 'repeated from .*jsonl:1'],
  'an id in another case': [row('A'), 'differs only by case'],
  'a path for an id': [row('../b'), 'cannot name a file'],
  'a Windows path for an id': [row('x\\b'), 'cannot name a file'],
  'dots for an id': [row('..'), 'cannot name a file'],
  'an id with terminal controls': [row('\x1b[2J\x9b'), '\\\\u001b\\[2J\\\\u009b'],
  'an overlong id': [row('é'.repeat(101)), '200 bytes'],
  'an attachment above the folder': [row('b', { file_name: 'x/../../y' }), 'file inside'],
  'an absolute attachment': [row('b', { file_name: '/y' }), 'file inside'],
  'an overlong question': [row('b', { Question: '数'.repeat(300_001) }), '900000 bytes'],
  'an overlong line': [row('b', { Question: 'x'.repeat(4e6) }), 'over the limit'],
};
for (const [fault, [line, cause]] of Object.entries(BAD_LINES)) {
  test(`${fault} is named with its file and line`, async () => {
    const message = await failure(() => read(jsonl(row('a'), '', line)));
    assert.match(message, new RegExp(`^\\S+metadata\\.jsonl:3: .*${cause}.*$`));
  });
}

const BAD_FILES = {
  'Git LFS pointer': LFS_POINTER,
  'JSON array': JSON.stringify(ROWS, null, 2),
  'several lines': JSON.stringify(ROWS[0], null, 2),
  CSV: 'task_id;Question;Level\na;Why?;1\n',
  'not UTF-8': Buffer.from(jsonl(row('café')), 'latin1'),
  empty: '\n\n',
};
for (const [cause, content] of Object.entries(BAD_FILES)) {
  test(`a file of the wrong kind gets one line that says "${cause}"`, async () => {
    assert.match(await failure(() => read(content)), new RegExp(`^.*jsonl.*${cause}.*$`));
  });
}

test('many problems are told at once, in order, up to a cap', async () => {
  const lines = Array.from({ length: 50 }, (_, id) => (id % 2 ? '{oops' : row(id, { Level: 9 })));
  const told = (await failure(() => read(jsonl(...lines)))).split('\n');

  assert.is(told.pop(), '... and 30 more.');
  assert.is(told.length, 20);
  told.forEach((line, index) => assert.match(line, `metadata.jsonl:${index + 1}: `));
});

test('a long file of nonsense is given up on early', async () => {
  assert.match(await failure(() => read('x\n'.repeat(100_000))), '... and at least 980 more.');
});

test('20,000 tasks load', async () => {
  const rows = Array.from({ length: 20_000 }, (_, id) => row(id));
  assert.is((await read(jsonl(...rows))).length, 20_000);
});

testWithShared(test, 'data/open-questions')('200 real questions load with truths', async () => {
  const { tasks } = await loadDataset(sharedPath('data/open-questions'));
  assert.is(tasks.filter((task) => task.truth !== null).length, 200);
});

test.run();
