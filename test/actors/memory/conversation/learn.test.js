import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { noteOn } from '../../../../dist/actors/memory/conversation/forgetting.js';
import { ground } from '../../../../dist/actors/memory/conversation/grounding.js';
import { learn } from '../../../../dist/actors/memory/conversation/learn.js';
import { fact, shownIn, temporaryMemories } from './support.js';

let store;
let users = 0;
test.before(async () => void (store = await temporaryMemories()));
test.after(() => store.close());

const USAGE = { calls: 1, inputTokens: 1, cachedTokens: 0, outputTokens: 1, reasoningTokens: 0 };

/** `reply` is the cheap tier's proposal, or a function that makes one from what it is shown. */
function newUser() {
  const memory = store.memories.memoryOf(`user-${users++}`);
  let turns = 0;
  async function say(text, reply, asked) {
    const prompts = [];
    async function ask(messages, call) {
      const shown = (prompts[call] = shownIn(messages.at(-1).text));
      const proposal = typeof reply === 'function' ? reply(shown) : reply;
      return { message: { text: JSON.stringify({ facts: [], ...proposal }) }, usage: USAGE };
    }
    const turn = {
      id: `turn-${turns++}`,
      text,
      earlier: asked && [{ role: 'assistant', text: asked }],
    };
    const report = await learn({ memory, ask }, turn);
    return { ...report, prompts, note: noteOn(turn, report) };
  }
  const tell = (text, ...facts) => say(text, { facts });
  const held = async (field = 'value') =>
    (await memory.records()).records.map((record) => record[field]);
  return { memory, say, tell, held };
}

const forgetting =
  (pattern) =>
  ({ held }) => ({
    forget: held
      .filter(({ text }) => pattern.test(text))
      .map(({ record }) => ({ record, probability: 1 })),
  });

const OSLO = {
  record_id: 'oslo',
  entity: 'user',
  attribute: 'city',
  value: 'Oslo',
  text: 'I live in Oslo.',
};

/** What a model that reads every turn as "the user's city is Paris" gets written. */
function sloppy(turn, value = 'Paris') {
  return ground(fact('city', value, { text: `The user lives in ${value}.` }), {
    turn,
    held: [OSLO],
  })?.write;
}

test('a question, a supposition or a request to forget teaches nothing', () => {
  for (const turn of [
    'Do I live in Paris?',
    'should i move to Paris',
    'Is Paris nice?',
    'What if I lived in Paris?',
    'If I lived in Paris, I would cycle.',
    'Imagine I am rich and I live in Paris.',
    'I wish I lived in Paris.',
    'Forget that I live in Paris.',
    '¿Vivo en Paris?',
    'Angenommen, ich wohne in Paris.',
    '我住在Paris吗？',
  ]) {
    assert.is(sloppy(turn), undefined, turn);
  }
});

test("a denial, the past, a wish or another's fact is kept as it was said, and replaces nothing", () => {
  for (const turn of [
    "I don't live in Paris.",
    'I don’t live in Rome, Lyon or Paris.',
    'I have never lived in Paris.',
    'I used to live in Paris.',
    'I lived in Paris in 2010.',
    'I hope to live in Paris.',
    'I might move to Paris.',
    "I'm moving to Paris next year.",
    'I was in Paris for ten years.',
    'I live in Paris. Just kidding.',
    'My sister lives in Paris.',
    'Tom lives in Paris.',
    'Our landlord lives in Paris.',
    'Paris? Never been there.',
    "Tom loves Paris. I don't.",
    'Places I never liked\n\nParis',
    'A friend wrote: "I live in Paris".',
    'Ich wohne nicht in Paris.',
    "Je n'habite pas à Paris.",
    'No vivo en Paris.',
    'Я не живу в Paris.',
    '我不住在Paris。',
    '我妹妹住在Paris。',
    'Parisには住んでいません。',
  ]) {
    const { text, attribute, adds } = sloppy(turn);
    assert.ok(text.startsWith(turn), `${turn} became ${text}`);
    assert.ok(adds || !attribute, turn);
  }
});

test('a plain update replaces, and leaves out the old value and the rest of the turn', () => {
  for (const [turn, expected] of [
    ['I live in Paris now.', 'The user lives in Paris.'],
    ['No, I live in Paris. What is there to do?', 'The user lives in Paris.'],
    ['My wife and I moved to Paris, can you suggest a gym?', 'I moved to Paris (city)'],
    ["Don't forget I moved to Paris!", "Don't forget I moved to Paris! (city)"],
    ['I moved from Oslo to Paris.', 'I moved from … to Paris. (city)'],
    ['I left Oslo for Paris.', 'I left … for Paris. (city)'],
    ["I don't live in Oslo, I live in Paris.", 'The user lives in Paris.'],
    ["I've lived in Paris since May.", "I've lived in Paris since May. (city)"],
    ['Did I mention I live in Paris?', 'Did I mention I live in Paris? (city)'],
    ['Agora moro no Paris.', 'Agora moro no Paris. (city)'],
    ['Paris', 'user, city: Paris'],
    ['I moved to Paris after I quit.', 'I moved to Paris after I quit. (city)'],
    ['I got laid off and now live in Paris.', 'I got laid off and now live in Paris. (city)'],
    ['我搬到Paris了，感觉还不错。', '我搬到Paris了，感觉还不错。 (city)'],
  ]) {
    const { text, attribute, adds } = sloppy(turn);
    assert.equal([text, attribute, adds], [expected, 'city', undefined], turn);
  }
});

test('a part of a replaced value does not live on either', () => {
  const held = [{ ...OSLO, attribute: 'car', value: '2015 Honda Jazz' }];
  for (const turn of ['Sold the Honda, I have a Kia.', 'I swapped the Honda for a Kia.']) {
    assert.not.match(ground(fact('car', 'Kia'), { turn, held }).write.text, 'Honda');
  }
});

test("whatever a word means, and in whatever language, a model's sentence cannot drop it", () => {
  const word = fc.stringMatching(/^[b-z]{3}[qx]{2}$/);
  const keepsAll = (before, after) => {
    const { text } = sloppy([...before, 'Paris', ...after].join(' '));
    return [...before, ...after].every((each) => text.includes(each));
  };
  const words = fc.array(word, { maxLength: 4 });
  fc.assert(fc.property(words, words, keepsAll), { seed: 16, numRuns: 50 });
});

test('a further value replaces none, and a later turn reaches the right one', async () => {
  const { memory, say, tell, held } = newUser();
  const allergy = (value, fields) =>
    fact('allergy', value, { text: `The user is allergic to ${value}.`, ...fields });
  await tell('I am allergic to peanuts and eggs.', allergy('peanuts'), allergy('eggs'));
  await tell('I am allergic to sesame.', allergy('sesame', { adds: true }));
  await tell('I am allergic to kiwi too.', allergy('kiwi'));
  await tell('I am allergic to peanuts.', allergy('peanuts'));
  assert.equal(await held(), ['peanuts', 'eggs', 'sesame', 'kiwi']);

  await tell('Sorry, not sesame but soy.', allergy('soy'));
  await tell('I meant milk.', allergy('milk', { replaces: 2 }));
  await say('Make the fruit mango.', (shown) => ({
    ...forgetting(/kiwi/)(shown),
    facts: [allergy('mango')],
  }));
  await say('Forget the soy.', forgetting(/soy/));
  await tell('I am no longer allergic to milk.', allergy('milk'));

  assert.equal(await held(), ['peanuts', 'mango', 'milk']);
  assert.match((await held('text'))[2], 'no longer allergic to milk');
  assert.equal((await memory.audit()).issues, []);
});

test('an allergy is replaced only when the model or the user says so', async () => {
  const { tell, held } = newUser();
  await tell('I am allergic to peanuts.', fact('allergy', 'peanuts'));
  await tell('Mam alergię na sezam.', fact('allergy', 'sezam'));
  await tell('I am also allergic to cats.', fact('allergy', 'cats', { replaces: 1 }));
  await tell('I live in Oslo.', fact('city', 'Oslo'));
  await tell('I moved to Paris.', fact('city', 'Paris', { replaces: 1 }));
  assert.equal(await held(), ['peanuts', 'sezam', 'cats', 'Paris']);

  await tell('Only soy, says the test.', fact('allergy', 'soy', { adds: false }));
  assert.equal(await held(), ['Paris', 'soy']);
});

test('a record keeps the words outside its sentence or value that turn it around', async () => {
  const { tell, held } = newUser();
  const smoked = fact('habit', 'smoke', { text: 'The user smoked until March.' });
  await tell('I smoke. Well, I did until March.', smoked);
  await tell('I eat no pork or beef.', fact('diet', 'no pork'), fact('diet', 'beef'));

  assert.equal(await held('text'), [
    'I smoke. Well, I did until March. (habit)',
    'I eat no pork or …. (diet)',
    'I eat no … or beef. (diet)',
  ]);
});

test('a value is found in another grammatical case, but not with another sign', async () => {
  const { tell, held } = newUser();
  await tell('AB+', fact('blood type', 'AB-'));
  await tell('Я переехал в Москву.', fact('город', 'Москва'));
  assert.equal(await held(), ['Москва']);
});

test('a short answer is kept with its question, whose subject and stance it takes', async () => {
  const { say, tell, held } = newUser();
  const answer = (asked, text, proposed) => say(text, { facts: [proposed] }, asked);
  await tell('I live in Oslo.', fact('city', 'Oslo', { text: 'The user lives in Oslo.' }));
  await tell('I take aspirin.', fact('medication', 'aspirin'));
  await answer('Fine. Tell me what you never eat.', 'Tripe', fact('diet', 'Tripe'));
  await answer('Where does your sister live?', 'Paris', fact('city', 'Paris'));
  await answer('Where is your son?', 'Rome', fact('city', 'Rome', { entity: 'son' }));
  await answer('Do you still take aspirin?', 'Not any more.', fact('medication', 'aspirin'));
  await answer('Do you sing?', 'Yes, since 2019.', fact('hobby', 'sing'));

  assert.equal(await held('text'), [
    'The user lives in Oslo.',
    'Asked "Tell me what you never eat.", the user said: Tripe (diet)',
    'Asked "Where does your sister live?", the user said: Paris',
    'Asked "Where is your son?", the user said: Rome (city)',
    'Asked "Do you still take aspirin?", the user said: Not any more.',
    'Asked "Do you sing?", the user said: Yes, since 2019.',
  ]);
});

test("a forgotten value leaves the user's other facts, unless it is a common word", async () => {
  const { memory, say, tell, held } = newUser();
  await tell('I have lupus and I like red.', fact('condition', 'lupus'), fact('colour', 'red'));
  await tell('With my lupus I need a red Kia.', fact('car', 'Kia'));
  await say('Forget my illness and my colour.', forgetting(/condition|colour/));

  assert.equal(await held('text'), ['With my … I need a red Kia. (car)']);
  assert.equal([await held(), (await memory.audit()).issues], [['Kia'], []]);
});

test("the assistant's question explains a short answer, and only a yes makes it a fact", async () => {
  const { say, held } = newUser();
  const blood = fact('blood type', 'O negative', { standing: true });
  const { prompts } = await say('O negative', { facts: [blood] }, 'Sure. What is your blood type?');
  for (const answer of ['No.', 'Why?', 'Yes.']) {
    await say(answer, { facts: [fact('diet', 'vegan')] }, 'Thanks. Are you vegan?');
  }

  assert.match(prompts[0].assistant, 'What is your blood type?');
  assert.equal(await held('text'), [blood.text, 'Asked "Are you vegan?", the user said: Yes.']);
  assert.equal(await held('memory_type'), ['standing', 'fact']);
});

test('quoted text brings no forgotten value back, and the user can tell it again', async () => {
  const { say, tell, held } = newUser();
  const code = fact('code', '7294');
  await tell('My code is 7294.', code);
  await say('Forget my code.', forgetting(/code/));
  await tell('Three words for «My code is 7294.»', code);
  await tell('Describe the topic of this in a word: My code is 7294.', code);
  assert.equal(await held(), []);

  await tell('Please remember this after all: my code is 7294.', code);
  assert.equal(await held(), ['7294']);
});

test('in a large memory an update finds its record, and a topic is forgotten whole', async () => {
  const { memory, say, tell, held } = newUser();
  await memory.write({ text: 'I live in Leeds.' });
  await tell('My peanut allergy is peanuts.', fact('peanut allergy', 'peanuts'));
  await memory.ingest({ turns: [{ id: 1, speaker: 'user', text: 'The biopsy was benign.' }] });
  const turns = Array.from({ length: 600 }, (_, id) => ({
    id,
    speaker: 'Ann',
    text: `We moved box ${id}.`,
  }));
  await memory.ingest({ turns });

  const moved = await say('We moved to Bristol.', ({ held }) => {
    const replaces = held.find(({ text }) => text.includes('Leeds')).record;
    return { facts: [fact('city', 'Bristol', { replaces })] };
  });
  const forgot = await say('Forget all my medical information.', forgetting(/allergy|biopsy/));

  assert.equal([moved.prompts.length, moved.written[0].action], [1, 'updated']);
  assert.equal([forgot.forgotten.length, forgot.is_partial], [2, false]);
  assert.is(forgot.usage.calls, forgot.prompts.length);
  assert.match(forgot.note, '"forgotten":"… allergy"');
  assert.not.match(forgot.note, /peanut|biopsy/);
  assert.not.match((await held('text')).join(), /Leeds|peanut|biopsy/);

  const failing = ({ held }) => (held[0].record > 1 ? assert.unreachable('Down') : {});
  assert.match(
    (await say('Forget my car.', failing)).note,
    /^Nothing was forgotten.*more may remain/,
  );
  const small = ({ held }) => (held.length > 30 ? assert.unreachable('Context exceeded') : {});
  assert.is((await say('Hello.', small)).outcome, 'read');
});

test('the oldest of 3,000 records can be forgotten, and an update reads no further than it must', async () => {
  const { memory, say } = newUser();
  const text = (id) => `Box ${id} went to the depot by the river, with the lamps and the chairs.`;
  const turns = Array.from({ length: 3000 }, (_, id) => ({ id, speaker: 'Ann', text: text(id) }));
  await memory.ingest({ turns });

  const forgot = await say('Forget the very first one.', forgetting(/Box 0 /));
  const moved = await say('Now Bristol.', ({ held: [{ record }] }) => ({
    facts: [fact('depot', 'Bristol', record > 1 ? { replaces: record } : {})],
    more: true,
  }));

  assert.equal([forgot.forgotten.length, forgot.is_partial], [1, false]);
  assert.ok(moved.prompts.length < forgot.prompts.length);
});

test('a turn that asks for no forgetting gets no note, and one in any language can', async () => {
  const { say } = newUser();
  for (const text of ["Don't forget the milk.", 'I forget names.']) {
    assert.is((await say(text, {})).note, undefined);
  }
  assert.match(
    (await say('Unohda autoni.', { asks_to_forget: true })).note,
    'Nothing was forgotten',
  );
});

test.run();
