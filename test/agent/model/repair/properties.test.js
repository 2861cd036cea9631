import fc from 'fast-check';
import JSON5 from 'json5';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { chat } from '../../../../dist/agent/model/apis/chat.js';
import { outcomeOf } from '../../../../dist/agent/model/failure.js';
import { Usage } from '../../../../dist/protocol/usage.js';
import {
  answered,
  assertAcceptable,
  chatBody,
  callsOf,
  completion,
  repair,
  QUESTION,
  wireCall,
} from '../provider.js';

const RUNS = { seed: 7, numRuns: 500 };

const FRAGMENTS = [
  ...['<tool_call>', '</tool_call>', '<function=read_file>', '</function>', '[TOOL_CALLS]'],
  ...['<parameter=path>', '</parameter>', '<think>', '</think>', '```', 'read_file', '\ud83d'],
  ...[
    '{"name":"read_file","arguments":',
    '{"path":"a"}',
    '{',
    '}',
    '[',
    ']',
    '(',
    '"',
    "'",
    '\\',
    '\n',
  ],
];
const text = fc
  .array(fc.constantFrom(...FRAGMENTS), { maxLength: 8 })
  .map((parts) => parts.join(''));
const anything = fc.oneof(text, fc.jsonValue({ maxDepth: 2 }));
const mostly = (usual) =>
  fc.oneof({ arbitrary: usual, weight: 4 }, { arbitrary: anything, weight: 1 });
const some = (fields) => mostly(fc.record(fields, { requiredKeys: [] }));

const invocation = some({
  name: mostly(fc.constant('read_file')),
  arguments: anything,
  added: anything,
});
const call = some({
  id: mostly(fc.constantFrom('a', 'b')),
  type: anything,
  index: anything,
  function: invocation,
});
const part = some({ type: fc.constantFrom('text', 'thinking', 'tool_use'), text: anything });
const message = some({
  role: anything,
  content: fc.oneof(text, fc.array(part, { maxLength: 3 })),
  tool_calls: mostly(fc.array(call, { maxLength: 3 })),
  function_call: fc.option(invocation, { freq: 2 }),
  refusal: anything,
  reasoning: anything,
});
const count = mostly(fc.oneof(fc.nat(1000), fc.double()));
const body = fc.record({
  choices: mostly(
    fc.tuple(fc.record({ message, finish_reason: mostly(fc.constantFrom('stop', 'length')) })),
  ),
  usage: some({
    prompt_tokens: count,
    completion_tokens: count,
    total_tokens: count,
    cached_tokens: count,
  }),
});

test('no reply crashes the mending or spoils the history', () => {
  const property = fc.property(fc.array(body, { minLength: 1, maxLength: 3 }), (bodies) => {
    let messages = [QUESTION];
    for (const sent of bodies) {
      const outcome = outcomeOf(
        {
          status: 200,
          headers: {},
          body: Buffer.from(JSON.stringify(sent)),
        },
        chat,
      );
      if (outcome.failure) continue;
      const reply = repair(outcome.body, { messages });
      assert.ok(Usage.parse(reply.usage).cachedTokens <= reply.usage.inputTokens);
      assert.ok(reply.flaw || reply.message.calls.length > 0 || reply.message.text.trim());
      messages = answered(messages, reply.message);
    }
    assertAcceptable(chatBody({ messages }));
  });
  fc.assert(property, RUNS);
});

const values = fc.record({
  path: fc.oneof(
    fc.string(),
    text.map((raw) => raw.toWellFormed()),
  ),
  limit: fc.nat(),
});

test('mending never changes what the arguments say', () => {
  const property = fc.property(values, (args) => {
    const json = JSON.stringify(args);
    const forms = [
      JSON.stringify(json),
      json + json,
      `\`\`\`json\n${json}\n\`\`\``,
      JSON5.stringify(args, null, 1),
    ];
    const messages = [
      ...forms.map((form) => ({ tool_calls: [wireCall(form)] })),
      { content: `<tool_call>{"name":"read_file","arguments":${json}}</tool_call>` },
    ];
    for (const fields of messages) {
      assert.equal(callsOf(repair(completion(fields))), [['read_file', { ...args }]]);
    }
  });
  fc.assert(property, RUNS);
});

test('arguments that were cut anywhere never run', () => {
  const property = fc.property(values, fc.nat(), (args, place) => {
    const json = JSON.stringify(args);
    const cut = json.slice(0, 1 + (place % (json.length - 1)));
    assert.ok(repair(completion({ tool_calls: [wireCall(cut)] })).message.calls[0].problem);
  });
  fc.assert(property, RUNS);
});

test.run();
