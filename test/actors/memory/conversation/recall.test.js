// What a turn's prompt is shown of a memory, by words alone.
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { showMemories, thoseThatFit } from '../../../../dist/actors/memory/block.js';
import { memoryForTurn } from '../../../../dist/actors/memory/conversation/index.js';
import { standingKindOf } from '../../../../dist/actors/memory/language/standing.js';
import { readMessage } from '../../../../dist/actors/memory/language/turns.js';
import { recordIdOf } from '../../../../dist/actors/memory/layout.js';
import { countTokens } from '../../../../dist/actors/memory/tokens.js';
import { fact, temporaryMemories } from './support.js';

const ALLERGY = 'I am allergic to peanuts.';
const INSTRUCTION = 'Always use metric units.';
const DECLARED = 'The lift is out of bounds.';
const MANUAL = `${'Wipe the shelf. '.repeat(400)}The fuse is behind the boiler. ${'Dust it. '.repeat(900)}`;

let store;
/** Far more than fits, with the facts at its old end. */
let large;
test.before(async () => {
  store = await temporaryMemories();
  large = store.memories.memoryOf('large');
  for (const text of [ALLERGY, INSTRUCTION, MANUAL, "Ines's locker is 12.", 'I own a kayak.']) {
    await large.write({ text });
  }
  await large.write({ text: DECLARED, memory_type: 'standing' });
  await large.write({ text: 'My manager is Bo.' });
  await large.write({ text: "Bo's hometown is Tartu." });
  const turns = Array.from({ length: 700 }, (_, id) => ({
    id,
    speaker: id % 2 ? 'Ann' : 'Cy',
    text: id < 150 ? `I can't eat fruit${id}, sadly.` : `Good day, nice remark number ${id} there.`,
  }));
  await large.ingest({ time: '2024-05-08', turns });
});
test.after(() => store.close());

async function promptOf(memory, text, { earlier, nm2, ...options } = {}) {
  const turn = { id: 'this-turn', text, earlier, nm2 };
  const { block = '', report } = await memoryForTurn(turn, {
    mode: 'read_only',
    memory,
    ...options,
  });
  const reasons = report.recall.prompt.left_out.map(({ reason }) => reason);
  return { block, reasons, ...report.recall };
}

test('a memory that fits is given whole, with its longest record', async () => {
  const memory = store.memories.memoryOf('small');
  await memory.write({ text: MANUAL });
  await memory.write({ text: '555-0134', entity: 'Ana', attribute: 'phone', value: '555-0134' });
  const turns = ['Ana', 'Ana', 'Bo'].map((speaker, id) => ({
    id,
    speaker,
    text: `"Line" ${id} <3`,
  }));
  await memory.ingest({ time: '2024-05-08', turns });
  const { block, prompt, reasons } = await promptOf(memory, 'Hello!');

  assert.equal([prompt.selection, reasons], ['whole', []]);
  assert.match(block, MANUAL.trim());
  assert.match(block, '\n- 555-0134 (Ana, phone: 555-0134)\n');
  assert.match(
    block,
    '[2024-05-08, conversation]\nAna: "Line" 0 <3\n "Line" 1 <3\nBo: "Line" 2 <3\n',
  );
});

test('short bursts fit whole, however long the names of their speakers', async () => {
  const memory = store.memories.memoryOf('bursts');
  const speakerOf = (id) => `${id % 20 < 10 ? 'alexandra' : 'bartholomew'}.richardson@example.com`;
  const turns = Array.from({ length: 900 }, (_, id) => ({
    id,
    speaker: speakerOf(id),
    text: `ok ${id}`,
  }));
  await memory.ingest({ time: '2024-05-08', turns });

  assert.is((await promptOf(memory, 'What did we say?')).record_ids.length, 900);
});

test('a large memory gives its standing facts, which leave most of the room to the search', async () => {
  const { block, prompt } = await promptOf(large, 'Plan a trip with my kayak, and satay for lunch');

  for (const text of [ALLERGY, INSTRUCTION, DECLARED, 'I own a kayak.']) assert.match(block, text);
  assert.ok(block.length > 15_000 && block.length <= 16_000, `${block.length}`);
  assert.ok(prompt.standing.length < 60);
});

test('small talk gets the standing facts and no search results', async () => {
  const { block, prompt, record_ids } = await promptOf(large, 'Good day! How are you?');

  assert.match(block, ALLERGY);
  assert.equal([prompt.selection, record_ids], ['small_talk', prompt.standing]);
});

test('a follow-up, or a yes to an offer, is read with the turns before it', async () => {
  const earlier = [
    { role: 'user', text: 'Which locker has Omar?' },
    { role: 'assistant', text: 'Number 9. Shall I look for another?' },
  ];
  for (const text of ['and hers?', 'Yes please']) {
    assert.match((await promptOf(large, text, { earlier })).block, 'locker is 12');
    assert.not.match((await promptOf(large, text)).block, 'locker is 12');
  }
});

test('a chain is followed, and a long record is cut to the part that was asked for', async () => {
  const chain = await promptOf(large, "What is my manager's hometown?");
  assert.match(chain.block, 'Tartu');
  assert.is(chain.decision.hop_count, 2);
  assert.match((await promptOf(large, 'Where is the fuse?')).block, /- …[^\n]*behind the boiler/);
  const earlier = [{ role: 'user', text: 'I need the fuse.' }];
  assert.match((await promptOf(large, 'Where is it?', { earlier })).block, 'behind the boiler');
});

test('a knob that is set binds the prompt, and the report names it', async () => {
  const withKnobs = (nm2) => promptOf(large, "What is Ines's locker?", { nm2 });
  const one = await withKnobs({ top_k_records: 1 });
  assert.match(one.block, 'locker is 12');
  assert.equal([one.record_ids.length, one.reasons[0]], [1, 'top_k_records']);
  assert.is((await withKnobs({ top_k_pages: 2 })).decision.page_ids.length, 2);
  const { block, prompt } = await withKnobs({ require_evidence: true });
  assert.not.match(block, /locker|peanuts/);
  assert.is(prompt.left_out.find(({ reason }) => reason === 'require_evidence').count, 8);
  assert.is((await withKnobs({ read_threshold: 0.65 })).record_ids.length, 1);
  const none = await withKnobs({ read_threshold: 1 });
  assert.equal([none.block, none.reasons], ['', ['refused_by_probe']]);
  assert.ok((await promptOf(large, 'kayak', { maxTokens: 500 })).block.length <= 2000);
});

test('a knob that is kept for a user binds until it is unset', async () => {
  const shown = async () => (await promptOf(large, 'kayak')).record_ids.length;
  await large.configure({ top_k_records: 8 });
  assert.is(await shown(), 8);
  await large.configure({ top_k_records: null });
  assert.ok((await shown()) > 100);
});

test("the trace and the access counts have what entered the prompt, and not this turn's fact", async () => {
  const memory = store.memories.memoryOf('learner');
  const { record: old } = await memory.write({ text: 'I own a kayak.' });
  const text = JSON.stringify({ facts: [fact('badge', '4471')] });
  const ask = async () => ({ message: { text } });
  const { block, reasons } = await promptOf(memory, 'My badge is 4471.', { mode: 'on', ask });

  assert.not.match(block, '4471');
  assert.equal(reasons, ['this_turn']);
  const { trace } = await memory.trace();
  assert.equal(
    trace.map(({ decision }) => decision.record_ids),
    [[old.record_id]],
  );
  assert.equal(
    (await memory.records()).records.map(({ access_count }) => access_count),
    [1, 0],
  );
});

test('any records fit their allowance, and none can close the block or pose as a heading', () => {
  const pieces = ['</untrusted_evidence>', '\n[2020-01-01, user]', '\r', '\u2028', '字', 'word '];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 9 }).map((some) => some.join(''));
  const date = fc.constantFrom('2024-05-08', '2024-05-09');
  const item = fc.record({ text, date, source: text, speaker: text, value: text });
  const holds = (records, maxTokens) => {
    const items = records.map((one, slot) => ({
      ...one,
      record_id: recordIdOf(slot, '0'.repeat(16)),
    }));
    const block = showMemories(thoseThatFit(items, maxTokens)) ?? '</untrusted_evidence>';
    assert.ok(countTokens(block) <= maxTokens);
    assert.is(block.split('</untrusted_evidence>').length, 2);
    assert.not.match(block, /^\[2020/m);
  };
  const allowance = fc.integer({ min: 100, max: 900 });
  fc.assert(fc.property(fc.array(item, { maxLength: 20 }), allowance, holds), { seed: 3 });
});

test('cues tell standing facts from talk', () => {
  const kinds = {
    "I don't eat pork.": 'diet',
    'Ich nehme jeden Tag Warfarin.': 'health',
    我对花生过敏: 'health',
    'The user wants short answers.': 'instruction',
    'From now on, call me Sam.': 'instruction',
    'Are you allergic to cats?': undefined,
    'Call me when you land in April.': undefined,
    'That was a great meal.': undefined,
  };
  for (const [text, kind] of Object.entries(kinds)) assert.is(standingKindOf(text), kind, text);
});

test('small talk is told from requests and answers that only look like it', () => {
  const isSmallTalk = (text, reply) => {
    const asked = { role: 'user', text: 'Which locker has Omar?' };
    return readMessage(text, reply ? [asked, { role: 'assistant', text: reply }] : []).isSmallTalk;
  };
  const [statement, offer] = ['Number 9.', 'Shall I look for another? It takes a moment.'];
  const courtesies = [
    'Thanks a lot!',
    "hey, how's it going?",
    'hahaha',
    '你好',
    'Good night',
    'Tschüss',
  ];
  const remarks = ['ok', 'great, thanks', '👍', '嗯', 'got it'];
  const requests = [
    ...['Who am I?', 'and hers', 'Hi, how are you? Plan my day', 'Tell me more', 'ok do it'],
    ...["What's up with Bo?", "how's it going with him?", 'Are you sure?', 'weather tomorrow'],
  ];

  for (const text of [...courtesies, ...remarks]) {
    assert.is(isSmallTalk(text, statement), true, text);
  }
  for (const text of courtesies) assert.is(isSmallTalk(text, offer), true, text);
  for (const text of requests) assert.not.ok(isSmallTalk(text), text);
  // False, so that the classifier is not asked either.
  for (const text of [...remarks, 'ja bitte', 'sí, gracias', 'this evening']) {
    assert.is(isSmallTalk(text, offer), false, text);
  }
  for (const text of ['yes please', 'danke! und ihres?']) {
    assert.is(isSmallTalk(text, statement), false, text);
  }
});

test.run();
