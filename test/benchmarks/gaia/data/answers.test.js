import { join } from 'node:path';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import {
  formatSubmission,
  leaderboardProblems,
  readAnswers,
} from '../../../../dist/benchmarks/gaia/data/answers.js';
import { withFolder } from '../../../support/folder.js';
import { failure, jsonl } from './support.js';

function read(content) {
  return withFolder({ 'a.jsonl': content }, async (folder) => [
    ...(await readAnswers(join(folder, 'a.jsonl'))),
  ]);
}

test('answers are read as written, however the file was saved', async () => {
  const lines = [
    '\uFEFF{"Task ID": 7, "Model Answer": 1.50, "reasoning_trace": [1]}',
    '',
    '{"task_id": "b", "model_answer": " **x** "}',
    '{"task_id": "c", "model_answer": null}',
  ];
  assert.equal(await read(lines.join('\r\n')), [
    ['7', '1.50'],
    ['b', ' **x** '],
  ]);
});

test('each bad line of an answers file is named', async () => {
  const answer = { task_id: 'a', model_answer: '1' };
  const message = await failure(() =>
    read(jsonl(answer, answer, { task_id: 'b', answer: 1 }, '{')),
  );
  assert.match(message, /a\.jsonl:2: .*repeated from .*a\.jsonl:1/);
  assert.match(message, 'a.jsonl:3: the column "model_answer" is missing');
  assert.match(message, 'a.jsonl:4: the line is not valid JSON');
});

test('an answers file that is empty, absent or a folder is refused', async () => {
  assert.match(await failure(() => read('')), 'no answers');
  await withFolder({}, async (folder) => {
    assert.match(await failure(() => readAnswers(join(folder, 'x'))), 'does not exist');
    assert.match(await failure(() => readAnswers(folder)), 'is a folder');
  });
});

test('a submission has a line a task, with an id, a string and nothing else', () => {
  const text = formatSubmission([{ task_id: 'a', answer: null, level: 1, correct: false }]);
  assert.is(text, '{"task_id":"a","model_answer":""}\n');
});

test('any answer survives a submission file, which is plain ASCII', async () => {
  const answers = fc.array(fc.string({ unit: 'binary' }), { minLength: 1 });
  const property = fc.asyncProperty(answers, async (texts) => {
    const rows = texts.map((answer, index) => ({ task_id: `t${index}`, answer }));
    const text = formatSubmission(rows);
    assert.is(Buffer.byteLength(text), text.length);
    assert.equal(await read(text), rows.map(Object.values));
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});

test('only a whole test split is fit for the leaderboard', () => {
  const rows = [93, 159, 49].flatMap((length, index) =>
    Array.from({ length }, (_, n) => ({ task_id: `${index}-${n}`, level: index + 1 })),
  );
  assert.equal(leaderboardProblems('test', rows), []);
  assert.match(leaderboardProblems('validation', rows).join(), 'only the test split');
  assert.equal(leaderboardProblems('test', [rows[0], ...rows.slice(0, -1)]), [
    'The task_id "0-0" is repeated.',
    'The leaderboard needs 93 rows of level 1, not 94.',
    'The leaderboard needs 49 rows of level 3, not 48.',
  ]);
});

test.run();
