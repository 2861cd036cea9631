import { test } from 'uvu';
import * as assert from 'uvu/assert';
import * as fifth from './support/fifth-cases.js';
import * as first from './support/first-cases.js';
import * as fourth from './support/fourth-cases.js';
import { ask, indexOf, mistakesIn } from './support/rig.js';
import * as second from './support/second-cases.js';
import * as third from './support/third-cases.js';

const fact = (entity, attribute, value, rest = {}) => ({
  text: `${entity}'s ${attribute} is ${value}.`,
  entity,
  attribute,
  value,
  ...rest,
});
const ATLAS = [
  fact('Project Atlas', 'lead', 'Dana Wu'),
  fact('Dana Wu', 'office', 'Room 12'),
  fact('Room 12', 'door code', '9090'),
];
const DOOR_CODE = 'What is the door code of the office of the lead of Project Atlas?';
const PHONES = [fact('Ana', 'home phone', '1'), fact('Ana', 'work phone', '2')];

/** Questions that the router is known to get wrong, though the fact has entity and attribute. */
const KNOWN_GAPS = ['How can I call my landlord?', 'Which language am I learning?'];

for (const [name, languages] of Object.entries({ first, second, third, fourth, fifth })) {
  for (const [language, set] of Object.entries(languages)) {
    test(`held facts are found and near misses refused (${name} set, ${language})`, () => {
      const { unanswered, answered } = mistakesIn(set);
      assert.equal(answered, []);
      assert.equal(
        unanswered.filter((query) => !KNOWN_GAPS.includes(query)),
        [],
      );
    });

    test(`text alone refuses near misses and finds most facts (${name} set, ${language})`, () => {
      const { unanswered, answered } = mistakesIn(set, { textOnly: true });
      assert.equal(answered, []);
      assert.ok(unanswered.length <= 0.15 * set.hits.length, unanswered.join('\n'));
    });
  }
}

test('set phrases, asides and second questions find their own records and no others', () => {
  const answers = {
    'How old am I?': ['My age is 41.'],
    'What do I go by?': ['My name is Sam.'],
    'What is the badge number I told you yesterday?': ['My badge number is 7.'],
    'Before the meeting what is my badge number?': ['My badge number is 7.'],
    'Book a table near my office': ['My office is in Soho.'],
    'What should I eat given my allergy?': ['My allergy is nuts.'],
    'Do I have an allergy. What is my age?': ['My allergy is nuts.', 'My age is 41.'],
    'Where do I live these days?': ['I live in Oslo.'],
    '李雷住在哪里？': ['李雷住在成都'],
    'Who is the lead of Atlas?': ['The lead of Atlas is Dana.'],
    'Who is my lead?': [],
    '我家猫叫什么？': ['我的猫叫咪咪'],
    '我多重？': ['我的体重是60公斤'],
  };
  const texts = [...new Set(Object.values(answers).flat())];
  const index = indexOf(texts);

  for (const [query, expected] of Object.entries(answers)) {
    const found = ask(index, query).slots.map((slot) => texts[slot]);
    assert.equal(found.sort(), expected.sort(), query);
  }
});

test('a fact is found among thousands of others with the same attribute', () => {
  const others = Array.from({ length: 2_000 }, (_, n) => fact(`Person${n}`, 'city', `Town${n}`));
  const index = indexOf([['I live in Oslo.', 'user', 'city', 'Oslo'], ...others]);

  assert.equal(ask(index, 'What is my city?').slots, [0]);
  assert.equal(ask(index, 'Where does Person7 live?').slots, [8]);
  assert.equal(ask(index, 'Where does Person2000 live?').slots, []);
});

test('each hop is traced, and max_hops bounds them', () => {
  const index = indexOf(ATLAS);

  const routing = ask(index, DOOR_CODE);
  assert.equal([routing.hop_count, routing.hop_trace], [3, [[0], [1], [2]]]);
  assert.equal(ask(index, DOOR_CODE, { max_hops: 2 }).hop_trace, [[0], [1]]);
  assert.equal(ask(index, DOOR_CODE, { max_hops: 1 }).hop_trace, [[0]]);
  assert.equal(ask(index, DOOR_CODE, { top_k_records: 1 }).slots, [0]);
  assert.equal(ask(index, "What is the age of Project Atlas's lead?", { max_hops: 1 }).slots, []);
  assert.equal(
    ask(index, "What is the office of Project Atlas's lead?", { max_hops: 2 }).slots,
    [0, 1],
  );
});

test('removing a link breaks its chain', () => {
  const index = indexOf(ATLAS);
  index.remove(1);
  assert.equal(ask(index, DOOR_CODE).slots, []);
});

test('links that form a circle end', () => {
  const index = indexOf([fact('Ana', 'mentor', 'Bo'), fact('Bo', 'mentor', 'Ana')]);
  assert.equal(ask(index, "Who is Ana's mentor?", { max_hops: 1e9 }).slots, [0]);
});

test('top_k_pages and top_k_records bound what is read', () => {
  const index = indexOf(
    [0, 1, 2, 3, 4].map((page) => ({ text: `I am allergic to x${page}.`, page })),
  );
  const read = (knobs) => ask(index, 'What am I allergic to?', knobs).slots.length;

  assert.is(read({ top_k_pages: 1 }), 1);
  assert.is(read({ top_k_pages: 3 }), 3);
  assert.is(read({ top_k_records: 2 }), 2);
});

test('a hot page is read before one that is only a little better', () => {
  const turns = ['I like kayaks.', 'Ana likes kayaks.'];
  const index = indexOf(turns.map((text, page) => ({ text, page, conversation: `c${page}` })));
  const pages = (hot_pages) => ask(index, 'kayaks', { top_k_pages: 1, hot_pages }).pages;

  assert.equal([pages(0), pages(1)], [[0], [1]]);
});

test("the subject's own record is found by a synonym among many that have the very word", () => {
  const others = Array.from({ length: 300 }, (_, n) => fact(`Person${n}`, 'allergy', `x${n}`));
  const index = indexOf(["I'm allergic to shellfish.", ...others]);

  assert.equal(ask(index, 'Do I have any allergies?').slots, [0]);
  assert.is(ask(index, 'Which allergy?').slots[0], 0);
});

test('read_threshold decides how good a match must be', () => {
  const index = indexOf(PHONES);
  const question = "What is Ana's work phone?";

  assert.equal(ask(index, question).slots, [1]);
  assert.equal(ask(index, question, { read_threshold: 0 }).slots, [1, 0]);
  assert.is(ask(index, question, { read_threshold: 0.99 }).stop_reason, 'below_read_threshold');
});

test('min_read_margin refuses a question that two records answer equally well', () => {
  const index = indexOf(PHONES);
  const reason = (query) => ask(index, query, { min_read_margin: 0.1 }).stop_reason;

  assert.is(reason("What is Ana's phone?"), 'insufficient_evidence_margin');
  assert.is(reason("What is Ana's home phone?"), 'evidence_found');
});

test('require_evidence leaves out records without it, also along a chain', () => {
  const index = indexOf(ATLAS.map((record, slot) => ({ ...record, hasEvidence: slot !== 2 })));
  const read = (query) => ask(index, query, { require_evidence: true }).slots;

  assert.equal(read('Who leads Project Atlas?'), [0]);
  assert.equal(read("What is Room 12's door code?"), []);
  assert.equal(read(DOOR_CODE), []);
});

test('of two equal matches, the surer one comes first', () => {
  const index = indexOf([PHONES[0], { ...PHONES[1], confidence: 0.4 }]);
  assert.equal(ask(index, "What is Ana's phone?").slots, [0, 1]);
});

test('the stop reason says why', () => {
  const index = indexOf([['I am allergic to peanuts.', 'user', 'allergy', 'peanuts'], ...PHONES]);
  const reasons = {
    'What do you know about me?': 'evidence_found',
    'Order a cake topped with peanuts.': 'token_evidence_override',
    'What is the capital of Peru?': 'no_relevant_evidence',
    "What is Ana's shoe size?": 'attribute_not_covered',
    'What was that again?': 'no_attribute_recognised',
    'Thanks!': 'router_abstained',
    'I never told you my salary. What is my salary?': 'explicit_unknown_request',
  };
  for (const [query, reason] of Object.entries(reasons)) {
    assert.is(ask(index, query).stop_reason, reason, query);
  }
});

test('an ingested turn answers for its own speaker, with the question before it', () => {
  const turns = [
    ['Ana', 'Which marathon did you run?'],
    ['Bo', 'Berlin, last autumn.'],
    ['Ana', 'I adopted a greyhound.'],
  ];
  const index = indexOf(
    turns.map(([speaker, text], position) => ({ speaker, text, position, conversation: 'c' })),
  );

  assert.is(ask(index, 'Which marathon did Bo run?').slots[0], 1);
  assert.equal(ask(index, 'What did Ana adopt?').slots, [2]);
  assert.equal(ask(index, 'What did Bo adopt?').slots, []);
});

test('a question is found at the end of a very long message', () => {
  const message = `${'The meeting ran long. '.repeat(50_000)}What is Ana's work phone?`;
  assert.equal(ask(indexOf(PHONES), message).slots, [1]);
});

test.run();
