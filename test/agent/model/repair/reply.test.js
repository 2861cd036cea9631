import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { answered, callsOf, completion, repair, QUESTION, wireCall } from '../provider.js';

const calling = (calls, finish) => completion({ tool_calls: calls }, finish);
const READ = [['read_file', { path: 'a' }]];

const ARGUMENTS = [
  [{ path: 'a' }],
  [[{ path: 'a' }]],
  [JSON.stringify('{"path":"a"}')],
  [String.raw`{\"path\":\"a\"}`],
  ['```json\n{"path":"a"}\n```'],
  ['{}{"path":"a"}'],
  ['{"path":"a"}, { "path": "a" }'],
  ['{"path":"a"}}\n</tool_call>'],
  ["{path: 'a',}"],
  [
    "{'path': 'None = }', 'all': True, 'limit': None}",
    { path: 'None = }', all: true, limit: null },
  ],
  ['{"code":"re.match(\'\\d\')\n\tpass"}', { code: "re.match('\\d')\n\tpass" }],
  ...[null, undefined, '', ' ', 'null', []].map((blank) => [blank, {}]),
];

for (const [given, meant = { path: 'a' }] of ARGUMENTS) {
  test(`arguments are read from ${JSON.stringify(given)}`, () => {
    const reply = repair(calling([wireCall(given)]));
    assert.equal(callsOf(reply), [['read_file', meant]]);
    assert.is(reply.message.calls[0].problem, undefined);
  });
}

for (const given of [
  '{"path":"a',
  '{"path":"a"',
  '{"path":"a"}{"pa',
  '{"path":"a"}, "limit": 2}',
  'a',
  7,
  '[1]',
]) {
  test(`a call does not run on a guess at ${given}`, () => {
    const [call] = repair(calling([wireCall(given)])).message.calls;
    assert.is(call.arguments, '{}');
    assert.match(call.problem, 'did not run');
  });
}

test('of a reply that hit the output limit, only the whole calls run', () => {
  const { calls } = repair(calling([wireCall('{"path":"a"}'), wireCall('')], 'length')).message;
  assert.is(calls[0].problem, undefined);
  assert.match(calls[1].problem, 'output limit');
});

const FUNCTION = { name: 'read_file', arguments: '{"path":"a"}' };
const SHAPES = {
  'the legacy field': { function_call: FUNCTION, tool_calls: [] },
  'a lone object': { tool_calls: { function: FUNCTION } },
  'a flat call among nulls': { tool_calls: [null, FUNCTION] },
  'JSON text': { tool_calls: JSON.stringify([{ function: FUNCTION }]) },
  'a part of the content': {
    content: [{ type: 'tool_use', name: 'read_file', input: { path: 'a' } }],
  },
};

for (const [shape, message] of Object.entries(SHAPES)) {
  test(`a call may come as ${shape}`, () =>
    assert.equal(callsOf(repair(completion(message))), READ));
}

test('names lose their decorations, and unknown ones become safe to send back', () => {
  const names = [
    'functions.read_file',
    'read_file<|channel|>commentary',
    'functions.read_file:0',
    'ReadFile',
    'web search!',
    '',
  ];
  const { calls } = repair(calling(names.map((name) => ({ id: 'x', function: { name } })))).message;
  assert.equal(
    calls.map(({ name }) => name),
    [...Array(4).fill('read_file'), 'web_search_', 'unnamed'],
  );
  assert.match(calls.at(-1).problem, 'names no tool');
});

test("the provider's id is kept unless it is missing or taken", () => {
  const earlier = repair(calling([wireCall('{}', { id: 'old' })])).message;
  const calls = ['functions.f:0', 0, 'old', 'functions.f:0', null].map((id) =>
    wireCall('{}', { id }),
  );
  const reply = repair(calling(calls), { messages: answered([QUESTION], earlier) });

  const ids = reply.message.calls.map(({ id }) => id);
  assert.equal(ids.slice(0, 2), ['functions.f:0', '0']);
  assert.is(new Set([...ids, 'old']).size, 6);
});

test('a runaway list of calls is cut, and the model is told', () => {
  const { calls } = repair(calling(Array(5000).fill(wireCall('{}')))).message;
  assert.is(calls.filter(({ problem }) => !problem).length, 128);
  assert.match(calls.at(-1).problem, '128 calls');
});

const TEXTS = [
  { content: [{ type: 'text', text: '4' }, '2'] },
  {
    content: [
      { type: 'thinking', thinking: [{ type: 'text', text: '41' }] },
      { type: 'text', text: '42' },
    ],
  },
  { content: { type: 'text', text: { value: '42' } } },
  { content: 42 },
  { content: null, refusal: '42' },
  { content: '\n<think>FINAL ANSWER: 41</think>\n<think></think>\n42' },
  { content: 'It may be 41.\n</think>\n\n42' },
  { content: '42<think>or 41</think>' },
  { content: '[THINK]41[/THINK]42' },
  { content: '<think><tool_call>{"name":"read_file","arguments":{}}</tool_call></think>42' },
  {
    content:
      '<|channel|>analysis<|message|>41<|end|><|start|>assistant<|channel|>final<|message|>42<|return|>',
  },
];

for (const fields of TEXTS) {
  test(`the visible text is found in ${JSON.stringify(fields)}`, () => {
    const { message, flaw } = repair(completion(fields));
    assert.equal([message.text, message.calls, flaw], ['42', [], undefined]);
  });
}

const FLAWS = [
  ['empty', { choices: null }],
  ['empty', completion({ content: ' \n' })],
  ['empty', completion({ content: null, reasoning_content: 'Hmm.' })],
  ['empty', completion({ content: '<think>Hmm' }, 'length')],
  ['cut-off', completion({ content: 'FINAL ANSWER: 12' }, 'length')],
  ['unreadable-call', completion({}, 'function_call_filter: MALFORMED_FUNCTION_CALL')],
];

for (const [flaw, body] of FLAWS) {
  test(`${JSON.stringify(body.choices)} is no answer, but ${flaw}`, () =>
    assert.is(repair(body).flaw, flaw));
}

test.run();
