import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Picker } from '../../../dist/actors/heuristics/picker.js';
import { completeRules, freeze, keyOf } from '../../../dist/actors/heuristics/rule.js';
import { startingRules } from '../../../dist/actors/heuristics/rule-store.js';
import { hashOfQuestion } from '../../../dist/actors/heuristics/terms.js';

function pick(rules, question, occasion = {}) {
  const given = rules.map((rule) => ({ rule: `Rule ${rule.id}`, ...rule }));
  const picker = new Picker(freeze([...completeRules(given).values()]));
  return picker.pick({ taskId: 't', question, isScored: true, ...occasion }).map(({ id }) => id);
}

test('keywords match whole words in any inflection, phrases, Chinese and the kind of file', () => {
  const rules = [
    { id: 'word', keywords: ['Count'] },
    { id: 'phrase', keywords: ['how many'] },
    { id: 'chinese', keywords: ['平均'] },
    { id: 'file', keywords: ['xlsx'] },
  ];
  assert.equal(pick(rules, 'Who was counting?'), ['word']);
  assert.equal(pick(rules, 'How is a country with many lakes run?'), []);
  assert.equal(pick(rules, 'HOW\nMANY?'), ['phrase']);
  assert.equal(pick(rules, '这些数的平均值是？'), ['chinese']);
  assert.equal(pick(rules, '水平是否均匀？'), []);
  assert.equal(pick(rules, 'What is it?', { fileName: 'count.XLSX' }), ['file']);
});

test('the best five enter, by their matches and their confidence, and a retired one never', () => {
  const rules = [
    ...[0.4, 0.5, 0.6, 0.9, 0.45].map((confidence) => ({ id: `c${confidence}`, confidence })),
    { id: 'two matches', keywords: ['tide', 'harbour'] },
    { id: 'retired', confidence: 1, retired_at: '2026-01-01T00:00:00Z' },
  ];
  const picked = pick(rules, 'When is the tide in the harbour?');
  assert.equal(picked, ['c0.9', 'two matches', 'c0.6', 'c0.5', 'c0.45']);
});

test('a rule is never applied to its own task, under its id or under another', () => {
  const source_question = hashOfQuestion('When is high tide?');
  const rules = [{ id: 'a', source_task_id: 'source', source_question }];
  assert.equal(pick(rules, 'Reworded', { taskId: 'source' }), []);
  assert.equal(pick(rules, ' when is HIGH tide'), []);
  assert.equal(pick(rules, 'When is low tide?'), ['a']);
});

test("a question's hash and a rule's key are those that release 312c6aa stored", () => {
  const stored = [
    ['When is high tide?', 'AqlLtjFb7Wq2z32Nehzsp7', 'bfdd98d7163976a3d1aa'],
    ["What’s Zoë's C++ score: 1,250.5 or ４７?", '0lt1lCsqsVNYB5dsOqtMcz', 'f136eb71f43194c84e1c'],
    ['长江有多长？约 6300km。', 'bYO-tP11VvLFCJxETHYi1w', '43937361abc383a364bb'],
    ['東京タワーはどこですか', '-ZVe4h5nR8mqejEZyGqhiV', '7edb500829bf3deca1de'],
    ['서울의 인구는 47만?', 'R7i_s6ScDlw1mQfkgAxyZy', '8824ad1f3575e038290f'],
    ['กรุงเทพอยู่ที่ไหน', 'BU0KIPbg_gGp06bS-EPu8a', '107e2ba65f9acf3fd746'],
    ['ΟΔΟΣ İstanbul ﬁ ½ zero\u200bwidth', 'cNSRwjmhWCog-0SPXJfHsC', 'd22a8181de71d37b4383'],
    ['?!', 'BVU530oLgExYyvRsDNKUGv', '545f940d19fadff4ad45'],
  ];
  for (const [text, hash, key] of stored) {
    assert.equal([hashOfQuestion(text), keyOf(text)], [hash, key], text);
  }
});

test('candidates are tried one at a time, and only on scored tasks', () => {
  const rules = ['a', 'b'].map((id) => ({ id, origin: 'learned' }));
  assert.equal(pick(rules, 'Q'), ['a']);
  assert.equal(pick(rules, 'Q', { isScored: false }), []);
});

test("the starting rules, of which there are 20 to 30, leave room for the user's own", () => {
  const starting = [...startingRules().values()];
  assert.ok(starting.length >= 20 && starting.length <= 30);
  const question = starting.flatMap(({ keywords }) => keywords).join(', ');
  const picked = pick([...starting, { id: 'mine' }], question);
  assert.equal([picked.length, picked.at(-1)], [4, 'mine']);
});

test.run();
