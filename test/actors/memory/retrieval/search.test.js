import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ask, entryOf, indexOf } from './support/rig.js';

const best = (index, query, options) => index.search(query, 1, options)[0].slot;

/** Turns that each have a conversation to themselves. */
function saidOn(...turns) {
  return indexOf(
    turns.map(([date, text], n) => ({
      text,
      time: Date.parse(date) / 1000,
      conversation: `c${n}`,
    })),
  );
}

test('search finds inflected, misspelt, full-width and unspaced words', () => {
  const index = indexOf([
    'We bought two kayaks.',
    'The festival was loud.',
    '我的常住城市是杭州。',
    'Room B302',
    'x',
  ]);

  assert.is(best(index, 'buying'), 0);
  assert.is(best(index, 'kayak'), 0);
  assert.is(best(index, 'fesetival'), 1);
  assert.is(best(index, '杭州'), 2);
  assert.is(best(index, 'ｂ３０２'), 3);
});

test('search never abstains, and gives no more than was asked for', () => {
  const index = indexOf(['one', 'two', 'three']);

  assert.equal(
    index.search('zebra', 2).map((hit) => hit.slot),
    [2, 1],
  );
  assert.is(index.search('', 10).length, 3);
  assert.equal(indexOf([]).search('zebra', 5), []);
});

test('a named speaker comes first', () => {
  const turn = (speaker) => ({ speaker, text: 'I went sailing.', conversation: speaker });
  const index = indexOf([turn('Ana'), turn('Bo')]);

  assert.is(best(index, 'When did Ana go sailing?'), 0);
  assert.is(best(index, 'When did Bo go sailing?'), 1);
});

test('an answer is found by the words of its question, until that is removed', () => {
  const texts = ['Which telescope did you get?', 'A Dobsonian.', 'Nice.'];
  const index = indexOf(texts.map((text, position) => ({ text, position, conversation: 'c' })));
  assert.ok(index.search('telescope', 2).some((hit) => hit.slot === 1 && hit.score > 0));

  index.remove(0);
  assert.equal(
    index.search('telescope', 2).map((hit) => hit.score),
    [0, 0],
  );
});

test('a turn on the same topic is found through the rare words of the best turns', () => {
  const filler = Array.from({ length: 60 }, (_, n) => `Remark n${n}`);
  const texts = ['My hobby is the theremin.', 'The theremin needs tuning.', ...filler];
  const index = saidOn(...texts.map((text) => ['2024-01-01', text]));

  assert.equal(
    index.search('Which hobby?', 2).map(({ slot }) => slot),
    [0, 1],
  );
});

test('a question that asks where favours a turn with a name', () => {
  const index = saidOn(['2024-01-01', 'We camped near Oslo.'], ['2024-01-01', 'We camped again.']);

  assert.equal([best(index, 'Where did they camp?'), best(index, 'Why did they camp?')], [0, 1]);
});

test('a date in the query favours what was said then, or about then', () => {
  const index = saidOn(
    ['2023-03-04', 'I baked bread.'],
    ['2023-07-25', 'I baked a pie.'],
    ['2023-10-15', 'I baked scones last month.'],
    ['2024-01-20', 'I baked a cake.'],
  );
  const dates = {
    'on 4 March, 2023': 0,
    'on March 3rd 2023': 0,
    '2023年3月4日': 0,
    'in March': 0,
    'in summer 2023': 1,
    'in late July 2023': 1,
    'in September 2023': 2,
  };

  for (const [date, slot] of Object.entries(dates)) {
    assert.is(best(index, `What was baked ${date}?`), slot, date);
  }
});

// These vectors are made up: they test the fusion, not any model.
const MEANINGS = [
  { text: 'I am afraid of heights.', vector: [1, 0, 0] },
  { text: 'My home phone is 555.', entity: 'user', attribute: 'home phone', vector: [0, 1, 0] },
  { text: '我的工号是7。', entity: 'user', attribute: '工号', vector: [0, 0, 1] },
];

test('with vectors, a paraphrase that shares no word is found', () => {
  const index = indexOf(MEANINGS);
  const vector = [0.9, 0.1, 0.1];

  assert.equal(ask(index, 'What scares me?').slots, []);
  assert.equal(ask(index, 'What scares me?', {}, { vector }).slots, [0]);
  assert.is(best(index, 'What scares me?', { vector }), 0);
});

test('a near miss is refused however close its vector is', () => {
  const index = indexOf(MEANINGS);
  const read = (query, vector) => ask(index, query, {}, { vector }).slots;

  assert.equal(read('What is my work phone?', [0, 1, 0]), []);
  assert.equal(read("What is Ana's home phone?", [0, 1, 0]), []);
  assert.equal(read('What scares my sister?', [1, 0, 0]), []);
  assert.equal(read('我的学号是多少？', [0, 0, 1]), []);
});

test('the nearest of many vectors is found, also when all point much the same way', () => {
  const vectorOf = (n) =>
    Array.from({ length: 256 }, (_, d) => 0.8 + Math.sin((n + 1) * (d + 1) ** 2));
  const index = indexOf(
    Array.from({ length: 3000 }, (_, n) => ({ text: 'I', vector: vectorOf(n) })),
  );

  assert.is(ask(index, 'What scares me?', {}, { vector: vectorOf(3) }).slots[0], 3);
  assert.equal(ask(index, 'What scares me?', {}, { vector: vectorOf(0.37) }).slots, []);
});

test('a vector of another length, or of no direction, is ignored', () => {
  const index = indexOf(MEANINGS);
  for (const vector of [
    [1, 0],
    [0, 0, 0],
    [NaN, 1, 0],
  ]) {
    assert.equal(index.search('phone', 3, { vector }), index.search('phone', 3));
  }
});

test('a refused entry changes nothing', () => {
  const index = indexOf(['one', 'two']);
  const before = index.serialize();

  assert.throws(() => index.add(entryOf('three', 1)), /Slots must rise/);
  assert.throws(() => index.add(entryOf('three', 2.5)), /whole numbers/);
  assert.throws(() => index.add(entryOf({ text: '', vector: Array(9_000).fill(1) }, 2)), /8192/);
  assert.equal(index.serialize(), before);
});

test.run();
