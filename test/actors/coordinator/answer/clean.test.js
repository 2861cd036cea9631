import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { cleanAnswer } from '../../../../dist/actors/coordinator/answer/clean.js';
import { isCorrect } from '../../../../dist/benchmarks/gaia/scorer.js';
import { sharedPath, testWithShared } from '../../../support/shared.js';

const SEEDED = { seed: 7, numRuns: 300 };
const OPEN_QUESTIONS = 'data/open-questions/metadata.jsonl';

const rowsOf = (file) => readFileSync(file, 'utf8').trim().split('\n').map(JSON.parse);
const fixture = (name) => rowsOf(new URL(`../../../fixtures/${name}`, import.meta.url));
const FORMS = fixture('answer-forms.jsonl');
const MORE_FORMS = fixture('more-answer-forms.jsonl');
const isKeep = ({ kind }) => kind === 'keep';

const noModel = () => Promise.reject(new Error('The cheap model was called.'));
const says = (text) => () => Promise.resolve(text);
const byRules = (question, reply) =>
  cleanAnswer({ question, reply }, noModel).catch(() => `a model call for ${reply}`);

test('a right answer stays as it is and costs no model call, marked or not', async () => {
  for (const { question, reply } of [...FORMS, ...MORE_FORMS].filter(isKeep)) {
    assert.is(await byRules(question, reply), reply);
    assert.is(await byRules(question, `I looked it up.\n\nFINAL ANSWER: ${reply}`), reply);
  }
});

testWithShared(test, OPEN_QUESTIONS)('no true answer to a real question is touched', async () => {
  const rows = rowsOf(sharedPath(OPEN_QUESTIONS));
  assert.is(rows.length, 200);
  for (const { Question: question, 'Final answer': truth } of rows) {
    assert.is(await byRules(question, `FINAL ANSWER: ${truth}`), truth);
    assert.is(await byRules(question, truth), truth);
  }
});

test('rules alone mend markers, markup, units, lists, articles and number words', async () => {
  for (const { question, reply, truth } of MORE_FORMS.filter((row) => !isKeep(row))) {
    assert.is(await byRules(question, reply), truth, reply);
  }
});

test('of the 45 faulty forms, rules mend 40 and one model call mends each of the rest', async () => {
  let calls = 0;
  for (const { question, reply, truth } of FORMS.filter((row) => !isKeep(row))) {
    assert.not.ok(isCorrect(reply, truth), reply);
    const answer = await cleanAnswer({ question, reply }, async () => {
      calls++;
      return truth;
    });
    assert.is(answer, truth);
  }
  assert.is(calls, 5);
});

test('a proposal that the reply does not hold changes nothing', async () => {
  const question = 'Who kept the light?';
  const reply =
    'As noted, Tessaly-Brand kept it. She had 147 lamps, 3.85 tons of oil at -12 degrees, ' +
    'twenty one wicks and 27,500 matches, wrote C++, and rose at 9:52.';
  const proposals = [
    ...['Noted.', 'Brandvold', 'Tess', 'Brand', 'Tessaly-Brand!', 'the', 'C', 'lamps, oil'],
    ...['47', '14', '3', '85', '12', '1', '20', '500', '27', '52', '148', '', ' ', undefined],
  ];
  for (const proposal of proposals) {
    assert.is(await cleanAnswer({ question, reply }, says(proposal)), reply, proposal);
  }
});

test('a proposal that the reply holds is taken, however either writes it', async () => {
  const cases = [
    ['Who kept it?', "The log is Tessaly's. It says so.", '**Tessaly**', 'Tessaly'],
    ['How many wicks?', 'It had 3 lamps. They took twenty-one wicks.', '21', '21'],
    [
      'How many bricks?',
      'It has 2 flues. They took 27,500 bricks.',
      'FINAL ANSWER: 27500',
      '27500',
    ],
    ['How many thousand bricks?', 'It has 2 flues. They took 27,500 bricks.', '27.5', '27.5'],
    [
      'Which two ships sank?',
      'The Wren sank. Later the Avocet did.',
      'Wren, Avocet',
      'Wren, Avocet',
    ],
    [
      'Which peak? No abbreviations.',
      'I checked. It is Mt. Averill.',
      'Mt. Averill',
      'Mount Averill',
    ],
    ['What is the motto?', 'The motto is "Hold fast", in gold.', 'Hold fast', 'Hold fast'],
    ['这座桥叫什么名字？', '这座桥叫永济桥。', '永济桥', '永济桥'],
  ];
  for (const [question, reply, proposal, answer] of cases) {
    assert.is(await cleanAnswer({ question, reply }, says(proposal)), answer);
  }
});

test('the model cannot bring back a draft that the agent dropped', async () => {
  const reply = 'At first I counted 16.\nFINAL ANSWER: There are 17 in use and 2 that are dry.';
  const answer = await cleanAnswer({ question: 'How many wells?', reply }, says('16'));
  assert.is(answer, 'There are 17 in use and 2 that are dry.');
});

test('the model may pick only the asked part of a name, or the asked scale', async () => {
  const name = { question: 'Who was it? Give the surname only.', reply: 'Ysolde Okafor' };
  assert.is(await cleanAnswer(name, says('Okafor')), 'Okafor');
  assert.is(await cleanAnswer(name, says('Ysolde')), 'Ysolde Okafor');
  const scale = { question: 'How many thousand bricks?', reply: '286000' };
  assert.is(await cleanAnswer(scale, says('2860')), '286000');
});

test('a change that could harm a right answer is made only if the model chooses it', async () => {
  const cases = [
    ["How many sisters has she? Use the author's wording.", 'two', '2'],
    ['Which city hosts the court? No articles.', 'The Hague', 'Hague'],
    ['List the clues, separated by commas.', 'red door, and then home', 'red door, then home'],
  ];
  for (const [question, reply, changed] of cases) {
    for (const proposal of [reply, 'Noted.', '3', undefined]) {
      assert.is(await cleanAnswer({ question, reply }, says(proposal)), reply);
    }
    assert.is(await cleanAnswer({ question, reply }, says(changed)), changed);
  }
});

test('a double name that the agent has cut from a full one is not cut again', async () => {
  const surname = 'It is by Ana Ferrer Roig.\nFINAL ANSWER: Ferrer Roig';
  assert.is(await byRules('Who wrote it? Give the surname only.', surname), 'Ferrer Roig');
  const first = 'Mary Anne Tull led it.\nFINAL ANSWER: Mary Anne';
  assert.is(await byRules('Who led it? Give the first name only.', first), 'Mary Anne');
});

test("the model's failure reaches the caller, and is not taken for an answer", async () => {
  const input = { question: 'Who kept it?', reply: 'I checked. It was Tessaly.' };
  const outcome = await cleanAnswer(input, noModel).catch((error) => error);
  assert.instance(outcome, Error);
});

const pieces = fc.constantFrom(
  ...['FINAL ANSWER:', '**', '`', '"', '\n', ' ', ', ', '.', '\\boxed{', '}', '[', ']', '- '],
  ...['<answer>', '</answer>', '12', ',000', 'km', 'the ', 'and ', ' is ', 'Wren', 'million', '='],
);
const replies = fc.array(pieces, { maxLength: 14 }).map((parts) => parts.join(''));
const questions = fc.constantFrom(...[...FORMS, ...MORE_FORMS].map((row) => row.question));

test('whatever the reply, an invention changes nothing and there is at most one call', () =>
  fc.assert(
    fc.asyncProperty(questions, replies, async (question, reply) => {
      let calls = 0;
      const answer = await cleanAnswer({ question, reply }, async () => `Zanzibar ${++calls}`);
      assert.ok(calls <= 1);
      assert.is(answer, await cleanAnswer({ question, reply }, says(undefined)));
      assert.is(answer === '', reply.trim() === '');
    }),
    SEEDED,
  ));

test('a plain marked number or name is kept under any question that does not reshape it', () => {
  const plain = fc.oneof(fc.integer().map(String), fc.stringMatching(/^[A-Z]x[a-z]{1,9}$/));
  const unscaled = questions.filter((question) => !/thousand|illion/.test(question));
  return fc.assert(
    fc.asyncProperty(unscaled, plain, async (question, answer) => {
      assert.is(await byRules(question, `FINAL ANSWER: ${answer}`), answer);
    }),
    SEEDED,
  );
});

test('a huge, repetitive reply is cleaned, and the model is sent only an excerpt', async () => {
  const question = 'How many metres? List them in ascending order.';
  for (const unit of ['FINAL ANSWER:', '\\boxed{', '<answer>', ' ', '\n', '1,', '*', 'a is ']) {
    const noise = unit.repeat(200_000 / unit.length);
    assert.is(await byRules(question, `${noise}\nFINAL ANSWER: 17`), '17');
    await cleanAnswer({ question: noise, reply: `x${noise}x.` }, async (messages) => {
      assert.ok(JSON.stringify(messages).length < 40_000);
      return '1';
    });
  }
});

test('a long run of capitals does not stall the rule for stated names', async () => {
  const reply = `The first keeper was ${'A'.repeat(500)}1.`;
  const question = 'Who was the first keeper?';
  assert.is(await cleanAnswer({ question, reply }, says(undefined)), reply);
});

test.run();
