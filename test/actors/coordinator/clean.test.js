import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { cleanAnswer } from '../../../dist/actors/coordinator/clean-answer.js';
import { isCorrect } from '../../../dist/benchmarks/gaia/scorer.js';
import { sharedPath, testWithShared } from '../../support/shared.js';

const OPEN_QUESTIONS = 'data/open-questions/metadata.jsonl';
const QUESTION = 'What is it?';

const rowsOf = (file) => readFileSync(file, 'utf8').trim().split('\n').map(JSON.parse);
const fixture = (name) => rowsOf(new URL(`../../fixtures/${name}`, import.meta.url));
const FORMS = [...fixture('answer-forms.jsonl'), ...fixture('more-answer-forms.jsonl')].map(
  (row) => ({ truth: row.reply, ...row }),
);

/** The answer, and how often the agent was asked to restate it, where it would say `restated`. */
async function clean(reply, restated, question = QUESTION) {
  let asked = 0;
  const answer = await cleanAnswer({ question, reply }, async () => (asked++, restated));
  return [answer, asked];
}

async function assertScores(question, truth) {
  const marked = `I looked it up.\n\nFINAL ANSWER: ${truth}`;
  const plain = /final answer:/i.test(truth) ? marked : truth;
  for (const [reply, restated] of [[marked, marked], [marked, plain], [marked], [plain, marked]]) {
    const [answer, asked] = await clean(reply, restated, question);
    assert.ok(isCorrect(answer, truth) && asked <= 1, `${JSON.stringify(truth)} became ${answer}`);
  }
}

test('a list keeps its order and its words, whatever the question says', async () => {
  for (const [question, answer] of [
    ['Give the top three scorers from highest to lowest, as a list of shirt numbers.', '7, 23, 10'],
    ['Which vitamins does it hold? Answer without articles.', 'A and D'],
  ]) {
    const reply = `FINAL ANSWER: ${answer}`;
    assert.equal(await clean(reply, reply, question), [answer, 1]);
  }
});

test('a model that always gives the true answer always scores', () => {
  const unit = fc.constantFrom(
    ...[', ', ',', '; ', ' ', '.', '"', "'", '’', '[', ']', '(', ')', '<', '>', '_', '-', '%', '='],
    ...['7', '23', '000', '.5', 'km', 'A', 'the ', ' and ', ' is ', 'Ltd.', 'million', '桥', 'No'],
  );
  // Backticks, asterisks and LaTeX are left out: around a whole list, they are read as markup.
  const text = fc.oneof(
    fc.string({ unit, minLength: 1, maxLength: 8 }),
    fc.string({ minLength: 1 }).map((ascii) => ascii.replace(/[`*$]/g, '')),
  );
  const truths = text.map((truth) => truth.trim()).filter((truth) => /[\p{L}\p{N}]/u.test(truth));
  const questions = fc.constantFrom(...FORMS.map(({ question }) => question));
  return fc.assert(fc.asyncProperty(questions, truths, assertScores), { seed: 7, numRuns: 2000 });
});

test('so it does for the true answer of every answer form and scorer vector', async () => {
  for (const { question, truth } of FORMS) await assertScores(question, truth);
  for (const { truth } of fixture('scorer-vectors.jsonl')) {
    if (truth.trim() && isCorrect(truth, truth)) await assertScores(QUESTION, truth);
  }
});

testWithShared(test, OPEN_QUESTIONS)('no true answer to a real question is touched', async () => {
  const rows = rowsOf(sharedPath(OPEN_QUESTIONS));
  assert.is(rows.length, 200);
  let sentBack = 0;
  for (const { Question: question, 'Final answer': truth } of rows) {
    const reply = `FINAL ANSWER: ${truth}`;
    const [answer, asked] = await clean(reply, reply, question);
    assert.is(answer, truth);
    sentBack += asked;
  }
  assert.is(sentBack, 100);
});

test('every faulty form is fixed by rules or sent back, unless it is one word', async () => {
  const missed = [];
  for (const { question, reply, truth } of FORMS) {
    const [answer] = await clean(reply, `FINAL ANSWER: ${truth}`, question);
    if (!isCorrect(answer, truth)) missed.push(answer);
  }
  assert.equal(missed, ['nineteen', 'Forty-two']);
});

test('markers, wrappers, spacing and a full stop come off with no model call', async () => {
  for (const reply of [
    ...['**12.5**.', '`12.5`', '"12.5"', '“12.5”', '[12.5]', '_12.5_', ' 12.5\u200b', '12.5.'],
    ...['12.5。', '$12.5$', '\\(\\mathbf{12.5}\\)', '$$\\boxed{\\text{12.5}}$$', '```\n12.5\n```'],
    ...['12.5\nThe survey confirms it.', '12.5\nConfidence: high', '\n\n12.5\n\nAnything else?'],
  ]) {
    assert.equal(await clean(`FINAL ANSWER: ${reply}`), ['12.5', 0], reply);
  }
  for (const reply of ['<answer>Wren</answer>', 'So \\boxed{Wren} it is', 'Answer: *Wren*.']) {
    assert.equal(await clean(reply), ['Wren', 0], reply);
  }
  for (const [latex, answer] of [
    ['$12.5\\%$', '12.5%'],
    ['\\boxed{\\$1{,}234}', '$1,234'],
    ['$1\\,234$', '1234'],
    ['$\\text{Salt \\& Slate}$', 'Salt & Slate'],
  ]) {
    assert.is((await clean(`FINAL ANSWER: ${latex}`))[0], answer);
  }
});

test('a wrapper is left to the agent only if the question names that very sign', async () => {
  for (const [question, written, answer, asked] of [
    ['Which LaTeX does she use?', '\\mathbf{v}', '\\mathbf{v}', 1],
    ['Which LaTeX does she use?', '`\\mathbf{v}`', '\\mathbf{v}', 1],
    ['Which HTML gives the heading?', '**<b>Sale</b>**', '<b>Sale</b>', 1],
    ['Copy the label with its quotes.', '“Fresh”', '“Fresh”', 1],
    ['How many tax brackets are there?', '$\\boxed{42}$', '42', 0],
    ['How many quotes are on the HTML page?', '**42**', '42', 0],
    ['How many Markdown files mention LaTeX?', '**$\\mathbf{42}$**', '42', 0],
    ['Who wrote LaTeX?', '$\\boxed{\\text{Lamport}}$', 'Lamport', 0],
    ['Who makes the latex gloves?', '$\\mathrm{Wren}$', 'Wren', 0],
    ['Which poet quotes Dante?', '“Eliot”', 'Eliot', 0],
    ['Which HTML tags are new? List them verbatim.', '**nav, main**', 'nav, main', 1],
  ]) {
    const reply = `FINAL ANSWER: ${written}`;
    assert.equal(await clean(reply, reply, question), [answer, asked], question);
  }
});

test('a bare number or word is sent back only if the question names a scale or rounding', async () => {
  for (const { question, scaled } of fixture('scale-wordings.jsonl')) {
    for (const answer of ['286000', '-3.85', '27,500', 'nineteen', 'hurdy-gurdy', '永济桥']) {
      assert.equal(await clean(answer, '1', question), scaled ? ['1', 1] : [answer, 0], question);
    }
  }
});

test('what the agent restates stands, with or without a marker', async () => {
  for (const [first, restated, answer = restated] of [
    ['6.35 km', 'FINAL ANSWER: **6350**', '6350'],
    ['6.35 km', 'In metres:\nFINAL ANSWER: 6350.', '6350'],
    ['6.35 km', 'Sure, my final answer is 6350.', '6350'],
    ['6.35 km', '6350.', '6350'],
    ['St. Petersburg', 'Saint Petersburg.', 'Saint Petersburg'],
    ['sodium chloride', 'NaCl.', 'NaCl'],
    ['the Big Apple', 'New York'],
    ['Elizabeth the First', 'Elizabeth I'],
    ['the song My Way', 'My Way'],
    ['the airport of Oklahoma', 'FINAL ANSWER: OK', 'OK'],
    ['They do match', 'Yes'],
  ]) {
    assert.equal(await clean(`FINAL ANSWER: ${first}`, restated), [answer, 1]);
  }
});

test('a remark, a template or giving up does not replace the first answer', async () => {
  for (const restated of [
    ...[undefined, ' ', 'Sure', 'OK', 'Noted.', 'Got it', 'Will do!', 'Same as above', '好的'],
    ...['My answer is already in the right form', 'No changes needed', 'New York is right'],
    ...['My final answer is already in the right form', 'I stand by New York', 'Which form?'],
    ...['Nothing more to add here.', 'FINAL ANSWER:', 'FINAL ANSWER: unknown'],
    ...['FINAL ANSWER: <answer>', 'FINAL ANSWER: [YOUR FINAL ANSWER]', '<answer>'],
  ]) {
    assert.equal(await clean('FINAL ANSWER: New York', restated), ['New York', 1], restated);
  }
});

test('an answer that looks like a template loses its marker, and yields to any other', async () => {
  for (const answer of ['Your Answer', '<answer>']) {
    const reply = `FINAL ANSWER: ${answer}`;
    assert.is((await clean(reply, reply))[0], answer);
    assert.is((await clean(`FINAL ANSWER: 42\n\nThat follows ${reply}`))[0], '42');
  }
});

test('a huge, repetitive reply or question is read without stalling', async () => {
  for (const unit of [
    'FINAL ANSWER:',
    '\\boxed{',
    '<answer>',
    ' ',
    '\n',
    '1,',
    '1',
    '*',
    'in a ',
  ]) {
    const noise = unit.repeat(100_000 / unit.length);
    assert.equal(await clean(`${noise}\nFINAL ANSWER: 17`, '1', noise), ['17', 0]);
    assert.is((await clean(`FINAL ANSWER: a b${noise}x`, '1'))[0].length > 0, true);
  }
});

test.run();
