import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { portableSchema } from '../../../dist/agent/model/apis/schema.js';
import { addressOf } from '../../../dist/agent/model/endpoint.js';
import {
  ANSWER,
  answered,
  callsOf,
  completion,
  errorOf,
  KEY,
  repair,
  QUESTION,
  withProvider,
} from './provider.js';

const SYSTEM = { role: 'system', text: 'Be brief.' };
const refusal = (message) => ({ status: 400, body: { error: { message } } });
const events = (...list) => ({
  body: list.map((each) => `data: ${JSON.stringify(each)}\n\n`).join(''),
});
const on = (api, replies, use, endpoint) =>
  withProvider(replies, use, { endpoint: { api, ...endpoint } });
const marksIn = (value) => JSON.stringify(value).split('cache_control').length - 1;

const REASONING = { type: 'reasoning', id: 'rs_1', summary: [], encrypted_content: 'sealed' };
const CALL_ITEM = {
  type: 'function_call',
  id: 'fc_1',
  call_id: 'call_1',
  name: 'read_file',
  arguments: '{"path":"a"}',
};
const said = (text, fields) => ({
  type: 'message',
  id: 'msg_1',
  role: 'assistant',
  content: [{ type: 'output_text', text }],
  ...fields,
});
const response = (output, fields) => ({
  body: { status: 'completed', output, usage: { input_tokens: 9, output_tokens: 2 }, ...fields },
});

const THINKING = { type: 'thinking', thinking: 'Hmm.', signature: 'signed' };
const CALL_BLOCK = { type: 'tool_use', id: 'toolu_1', name: 'read_file', input: { path: 'a' } };
const message = (content, reason = 'end_turn') => ({
  body: { content, stop_reason: reason, usage: { input_tokens: 9, output_tokens: 2 } },
});
const PLAIN = {
  chat: ANSWER,
  responses: response([said('42')]),
  messages: message([{ type: 'text', text: '42' }]),
};

test("OpenAI's and Anthropic's hosts get their own APIs, and every other server chat", () => {
  const at = (baseUrl, api) => addressOf({ model: 'm', baseUrl, apiKey: KEY, api }, 'agent');
  assert.is(at('https://api.openai.com/v1').api, 'responses');
  assert.is(at('https://api.openai.com/v1', 'chat').api, 'chat');
  assert.is(at('https://api.openai.com.example.test/v1').api, 'chat');
  assert.is(at('https://gateway.test/v1/messages').api, 'messages');
  assert.equal(at('https://api.anthropic.com/v1').headers, { 'x-api-key': KEY });
  assert.is(at('https://mine.openai.azure.com/openai/v1').headers['api-key'], KEY);
});

test('Responses stores nothing, and gets its items back in their order', () => {
  const output = [REASONING, said('Looking.', { phase: 'commentary' }), CALL_ITEM];
  return on('responses', [response(output)], async ({ ask, requests }) => {
    const reply = await ask({ messages: [SYSTEM, QUESTION] });
    await ask({ messages: answered([SYSTEM, QUESTION], reply.message) });

    const { url, body } = requests[1];
    assert.equal(
      [reply.message.text, callsOf(reply)],
      ['Looking.', [['read_file', { path: 'a' }]]],
    );
    assert.equal(
      [url, body.store, body.include],
      ['/v1/responses', false, ['reasoning.encrypted_content']],
    );
    assert.equal([body.instructions, body.tools[0].strict], [SYSTEM.text, false]);
    assert.equal(body.input, [
      { role: 'user', content: QUESTION.text },
      ...output,
      { type: 'function_call_output', call_id: 'call_1', output: 'Done.' },
    ]);
  });
});

test('Messages gets its blocks back as they were signed, and marks where requests end', () => {
  const content = [THINKING, { type: 'text', text: 'Looking.' }, CALL_BLOCK];
  return on('messages', [message(content, 'tool_use')], async ({ ask, requests }) => {
    const reply = await ask({ messages: [SYSTEM, QUESTION] });
    await ask({ messages: answered([SYSTEM, QUESTION], reply.message) });
    await ask({ tier: 'cheap' });

    const [first, second, helper] = requests.map(({ body }) => body);
    assert.equal([requests[0].url, requests[0].headers['x-api-key']], ['/v1/messages', KEY]);
    assert.ok(requests[0].headers['anthropic-version']);
    assert.equal(second.messages.slice(0, 2), [first.messages[0], { role: 'assistant', content }]);
    assert.equal([second.system, ...second.messages, helper].map(marksIn), [1, 1, 0, 1, 0]);
  });
});

test('Claude through OpenRouter gets cache marks, and no other model on chat does', async () => {
  const marksFor = (model) =>
    on(
      'chat',
      [ANSWER],
      async ({ ask, requests }) => {
        await ask({ messages: [SYSTEM, QUESTION] });
        return requests[0].body.messages.map(marksIn);
      },
      { model },
    );
  assert.equal(await marksFor('anthropic/claude-sonnet-4.6'), [1, 1]);
  assert.equal(await marksFor('openai/gpt-5'), [0, 0]);
});

test('options that were written for chat keep their meaning', async () => {
  const options = { reasoning_effort: 'high', max_completion_tokens: 900, tool_choice: 'required' };
  const sent = (api) =>
    on(api, [PLAIN[api]], ({ ask, requests }) => ask().then(() => requests[0].body), { options });
  const [toOpenAi, toAnthropic] = [await sent('responses'), await sent('messages')];

  assert.equal([toOpenAi.reasoning, toOpenAi.max_output_tokens], [{ effort: 'high' }, 900]);
  assert.equal([toAnthropic.output_config, toAnthropic.max_tokens], [{ effort: 'high' }, 900]);
  assert.equal(toAnthropic.tool_choice, { type: 'any' });
  assert.not.match(JSON.stringify([toOpenAi, toAnthropic]), /reasoning_effort|max_completion/);
});

test("a reply from another API keeps its text and calls, and loses its provider's fields", async () => {
  const call = {
    id: 'functions.read_file:0',
    type: 'function',
    function: { name: 'read_file', arguments: '{}' },
  };
  const foreign = repair(
    completion({ content: 'Looking.', reasoning: 'secret', tool_calls: [call] }),
  ).message;
  const options = { thinking: { type: 'enabled', budget_tokens: 1024 } };

  await on(
    'messages',
    [PLAIN.messages],
    async ({ ask, requests }) => {
      await ask({ messages: answered([QUESTION], foreign) });
      const { messages, thinking } = requests[0].body;
      const [text, { id }] = messages[1].content;
      assert.equal([text, thinking], [{ type: 'text', text: 'Looking.' }, undefined]);
      assert.match(id, /^[\w-]+$/);
      assert.is(messages[2].content[0].tool_use_id, id);
    },
    { options },
  );

  const signed = await on('messages', [message([THINKING, CALL_BLOCK], 'tool_use')], ({ ask }) =>
    ask(),
  );
  for (const api of ['chat', 'responses']) {
    await on(api, [PLAIN[api]], async ({ ask, requests }) => {
      await ask({ messages: answered([QUESTION], signed.message) });
      assert.not.match(JSON.stringify(requests[0].body), /Hmm|signed/);
      assert.match(JSON.stringify(requests[0].body), 'toolu_1');
    });
  }
});

test('a reply that ended in mid-thought is a flaw, and goes back without its reasoning', async () => {
  const cut = {
    responses: response([REASONING], {
      status: 'incomplete',
      incomplete_details: { reason: 'max_output_tokens' },
    }),
    messages: message([THINKING], 'max_tokens'),
  };
  for (const [api, reply] of Object.entries(cut)) {
    await on(api, [reply], async ({ ask, requests }) => {
      const { message, flaw } = await ask();
      await ask({ messages: [QUESTION, message, QUESTION] });
      assert.is(flaw, 'empty');
      assert.not.match(JSON.stringify(requests[1].body), /sealed|signed|""/);
    });
  }
});

test('a call that was cut off does not run, and commentary is no answer', async () => {
  const cut = await on('messages', [message([CALL_BLOCK], 'max_tokens')], ({ ask }) => ask());
  assert.match(cut.message.calls[0].problem, 'cut off by the output limit');
  const preamble = response([said('I will look.', { phase: 'commentary' })]);
  assert.is((await on('responses', [preamble], ({ ask }) => ask())).flaw, 'unreadable-call');
});

test('an error in a stream is that error, and a stream that stops early is tried again', async () => {
  const failed = {
    status: 'failed',
    error: { code: 'context_length_exceeded', message: 'Too long.' },
  };
  const overflow = events({ type: 'response.failed', response: failed });
  assert.is(
    (await errorOf(on('responses', [overflow], ({ ask }) => ask()))).name,
    'ContextOverflowError',
  );

  const start = {
    type: 'content_block_start',
    index: 0,
    content_block: { type: 'text', text: '4' },
  };
  const overloaded = { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } };
  for (const [api, broken] of [
    ['messages', events(start)],
    ['messages', events(start, overloaded)],
    ['responses', events({ type: 'response.output_text.delta', delta: '4' })],
  ]) {
    assert.is((await on(api, [broken, PLAIN[api]], ({ ask }) => ask())).message.text, '42');
  }
});

test("what Lilith adds of its own accord goes when a server refuses it, and the user's limit stays", async () => {
  const tooHigh = refusal('max_tokens: 32000 > 8192, which is the maximum allowed');
  await on('messages', [tooHigh, PLAIN.messages], async ({ ask, requests }) => {
    await ask();
    assert.equal(
      requests.map(({ body }) => body.max_tokens),
      [32_000, 8192],
    );
  });
  const own = await errorOf(
    on('messages', [tooHigh], ({ ask }) => ask(), { maxOutputTokens: 32_000 }),
  );
  assert.match(own.message, '32000 > 8192');

  const noReasoning = {
    status: 400,
    body: { error: { message: 'Encrypted content is not supported.', param: 'include' } },
  };
  await on('responses', [noReasoning, PLAIN.responses], async ({ ask, requests }) => {
    await ask();
    assert.equal([requests[1].body.include, requests[1].body.store], [undefined, false]);
  });
});

test("one prompt's overflow lowers no limit", () => {
  const overflow = refusal(
    'input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000',
  );
  return on('messages', [PLAIN.messages, overflow], async ({ ask, requests }) => {
    await ask();
    assert.is((await errorOf(ask())).name, 'ContextOverflowError');
    assert.is(requests.length, 2);
  });
});

test('a response that has as many tokens as its limit was cut off, whatever its status', async () => {
  const flawAt = async (maxOutputTokens) =>
    (await on('responses', [PLAIN.responses], ({ ask }) => ask(), { maxOutputTokens })).flaw;
  assert.equal([await flawAt(2), await flawAt(3)], ['cut-off', undefined]);
});

test('a response whose text came only in pieces keeps it', async () => {
  const pieces = events(
    { type: 'response.output_text.delta', delta: '42' },
    { type: 'response.completed', response: {} },
  );
  assert.is((await on('responses', [pieces], ({ ask }) => ask())).message.text, '42');
});

test('a schema keeps its meaning in keywords that every provider takes', () => {
  const schema = {
    $schema: 'http://json-schema.org/draft-07/schema#',
    $defs: { node: { type: 'object', properties: { next: { $ref: '#/$defs/node' } } } },
    type: 'object',
    additionalProperties: false,
    properties: {
      limit: { type: 'integer', exclusiveMinimum: 0 },
      scale: { type: 'number', exclusiveMinimum: 0, description: 'How large' },
      const: { const: 'a' },
      note: { type: ['string', 'null'] },
      tree: { $ref: '#/$defs/node', description: 'A tree' },
    },
    oneOf: [{ properties: { all: { type: 'array' } }, required: ['all'] }],
    required: ['limit'],
  };
  assert.equal(portableSchema(schema), {
    type: 'object',
    properties: {
      all: { type: 'array', items: {} },
      limit: { type: 'integer', minimum: 1 },
      scale: { type: 'number', description: 'How large {"exclusiveMinimum":0}' },
      const: { enum: ['a'] },
      note: { anyOf: [{ type: 'string' }, { type: 'null' }] },
      tree: { type: 'object', description: 'A tree', properties: { next: {} } },
    },
    required: ['limit'],
  });
});

test('any schema at all comes out as an object with no rare keyword', () => {
  const keyword = fc.constantFrom(
    '$ref',
    'allOf',
    'oneOf',
    'anyOf',
    'items',
    'prefixItems',
    'type',
    'const',
    'not',
    '$defs',
    'exclusiveMinimum',
  );
  const leaf = fc.constantFrom('#', '#/$defs', '#/allOf/0', 'array', 'integer', 1, null, true);
  const { schema } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      leaf,
      tie('schema'),
      fc.array(tie('schema'), { maxLength: 2 }),
    ),
    schema: fc.dictionary(keyword, tie('value'), { maxKeys: 4 }),
  }));
  const check = (node) => {
    for (const name of Object.keys(node)) {
      assert.match(name, /^(type|description|enum|anyOf|items|properties|minimum)$/);
    }
    [node.anyOf || [], node.items || [], Object.values(node.properties ?? {})]
      .flat()
      .forEach(check);
  };
  const holds = (given) => {
    const portable = portableSchema({ ...given, properties: { inner: given } });
    assert.is(portable.type, 'object');
    check(portable);
  };
  fc.assert(fc.property(schema, holds), { seed: 1, numRuns: 200 });
});

test.run();
