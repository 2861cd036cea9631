import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { termsOf, wordsOf } from '../../../dist/agent/text/terms.js';
import { hasPhrase, normalise, splitWords, wordSplitter } from '../../../dist/agent/text/words.js';

test('words are in lower case, and a script without spaces is read by the character', () => {
  assert.equal(splitWords('Café ４７, co-op!'), ['café', '47', 'co', 'op']);
  assert.equal(splitWords('用Python写 47번'), ['用', 'python', '写', '47', '번']);
  assert.equal(splitWords('?!'), []);
  assert.equal(wordSplitter(/\d+\.\d+/)('Pi is 3.14.'), ['pi', 'is', '3.14']);
});

test('a phrase is found only as whole words in a row', () => {
  const has = (text, phrase) => hasPhrase(splitWords(text), splitWords(phrase));

  assert.ok(has('Use the CODE-review route', 'code review'));
  assert.ok(has('我住在北京市', '北京'));
  assert.not(has('decode it', 'code'));
  assert.not(has('review the code', 'code review'));
  assert.not(has('?', '!'));
});

test('a text has the terms under which earlier releases stored it', () => {
  const terms = (text) => termsOf(wordsOf(normalise(text))).join(' ');

  assert.is(
    terms("Zoë’s children didn't buy ４７ kites, C++ or vitamin A"),
    'zoe child bui 47 kite c++ vitamin a',
  );
  assert.is(terms('我们的数据库在哪里？'), '数 据 数据 库 据库');
  assert.is(terms('東京タワー 서울의 인구'), '東 京 東京 タ 京タ ワ タワ ー 서울의 인구');
});

test.run();
