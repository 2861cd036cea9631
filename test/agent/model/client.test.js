import { getEventListeners } from 'node:events';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { RequestRefusedError } from '../../../dist/agent/model/errors.js';
import { sendJson, withServer } from '../../support/server.js';
import { withWebProxy } from '../../support/web-proxy.js';
import {
  ANSWER,
  answered,
  completion,
  errorOf,
  KEY,
  repair,
  QUESTION,
  TOOLS,
  wireCall,
  withProvider,
} from './provider.js';

const refusal = (message) => ({ status: 400, body: { error: { message } } });

test('a request carries the model, the key, the tools and the configured options', () =>
  withProvider(
    [ANSWER],
    async ({ ask, requests }) => {
      await ask({ messages: [{ role: 'system', text: 'Be brief.' }, QUESTION] });
      await ask({ tools: [] });

      const [{ url, headers, body }, toolless] = requests;
      assert.is(url, '/v1/chat/completions');
      assert.is(headers.authorization, `Bearer ${KEY}`);
      assert.is(headers['content-type'], 'application/json');
      assert.equal(body, {
        model: 'test-model',
        max_tokens: 99,
        temperature: 0,
        tool_choice: 'auto',
        tools: TOOLS.map((tool) => ({ type: 'function', function: tool })),
        messages: [
          { role: 'system', content: 'Be brief.' },
          { role: 'user', content: QUESTION.text },
        ],
      });
      assert.equal(Object.keys(toolless.body), ['model', 'max_tokens', 'temperature', 'messages']);
    },
    {
      endpoint: {
        maxOutputTokens: 99,
        options: { temperature: 0, tool_choice: 'auto', stream: true },
      },
    },
  ));

test('nothing from the environment reaches the server', async () => {
  const planted = {
    OPENAI_API_KEY: 'planted',
    OPENAI_ORG_ID: 'planted',
    OPENAI_CUSTOM_HEADERS: 'x-extra: planted',
  };
  const original = process.env;
  process.env = { ...original, ...planted };
  await withProvider(
    [ANSWER],
    async ({ ask, requests }) => {
      await ask();
      assert.is(requests[0].headers.authorization, undefined);
      assert.not.match(JSON.stringify(requests), 'planted');
    },
    { endpoint: { apiKey: undefined } },
  ).finally(() => (process.env = original));
});

for (const [typed, path] of [
  ['/v1/', '/v1/chat/completions'],
  ['/v1/chat/completions', '/v1/chat/completions'],
  ['/v1 ', '/v1/chat/completions'],
  ['', '/chat/completions'],
  ['/d?api-version=1', '/d/chat/completions?api-version=1'],
]) {
  test(`a base URL may end in "${typed}"`, () =>
    withProvider(
      [ANSWER],
      async ({ ask, requests }) => {
        await ask();
        assert.is(requests[0].url, path);
      },
      { endpoint: (url) => ({ baseUrl: url + typed }) },
    ));
}

test('the name of the output limit is learnt once, by calls in flight too', () => {
  const serve = (response, body) => {
    const { status = 200, body: reply } = body.max_tokens
      ? refusal("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
      : ANSWER;
    sendJson(response, status, reply);
  };
  return withProvider(
    [serve],
    async ({ ask, requests, waits }) => {
      await Promise.all([ask(), ask(), ask()]);
      const before = requests.length;
      await ask({ tier: 'cheap' });

      assert.is(requests.length, before + 1);
      assert.is(requests.at(-1).body.max_completion_tokens, 99);
      assert.equal(waits, []);
    },
    { endpoint: { maxOutputTokens: 99 } },
  );
});

test('a server that takes neither name for the limit is asked twice', () =>
  withProvider(
    [refusal('Unsupported: max_tokens, max_completion_tokens')],
    async ({ ask, requests }) => {
      assert.instance(await errorOf(ask()), RequestRefusedError);
      assert.is(requests.length, 2);
    },
    { endpoint: { maxOutputTokens: 99 } },
  ));

test('added fields go back untouched, but nulls and output-only fields do not', () => {
  const added = { reasoning_content: '', reasoning_details: [{ data: 'abc', id: null }] };
  const call = wireCall('{"path": "a", "limit": 12345678901234567890}', { signature: 'xyz' });
  const content = '<think>\nHmm.\n</think>\n\nReading.';
  const noise = { refusal: null, annotations: [{ url: 'x' }], reasoning: null, audio: { id: 'a' } };
  const body = completion({ content, ...added, ...noise, tool_calls: [{ ...call, index: 0 }] });
  return withProvider([{ body }], async ({ ask, requests }) => {
    const { message } = await ask();
    await ask({ messages: answered([QUESTION], message) });

    assert.is(message.text, 'Reading.');
    assert.equal(requests[1].body.messages[1], {
      role: 'assistant',
      content,
      ...added,
      tool_calls: [call],
    });
  });
});

const THINKER = { body: completion({ content: 'Hi', reasoning: 'Hmm.', signature: 'xyz' }) };

test('an added field that the server refuses is left out from then on', () =>
  withProvider(
    [THINKER, refusal("property 'reasoning' is unsupported"), ANSWER],
    async ({ ask, requests }) => {
      const messages = [QUESTION, (await ask()).message, QUESTION];
      await ask({ messages });
      await ask({ messages });

      assert.is(requests.length, 4);
      assert.equal(requests[3].body.messages[1], {
        role: 'assistant',
        content: 'Hi',
        signature: 'xyz',
      });
    },
  ));

test('reasoning that the server will not take back is left out, for that reply only', () =>
  withProvider(
    [THINKER, refusal('Corrupted thought signature.'), THINKER],
    async ({ ask, requests }) => {
      const messages = [QUESTION, (await ask()).message, QUESTION];
      const { message } = await ask({ messages });
      await ask({ messages: [...messages, message, QUESTION] });

      assert.equal(
        requests.map(({ body }) =>
          body.messages.flatMap(({ role, signature }) => (role === 'assistant' ? [signature] : [])),
        ),
        [[], ['xyz'], [undefined], [undefined, 'xyz']],
      );
    },
  ));

test('if leaving the reasoning out does not help, the first refusal is the cause', () =>
  withProvider([THINKER, refusal('Flagged.'), refusal('No reasoning.')], async ({ ask }) => {
    const error = await errorOf(ask({ messages: [QUESTION, (await ask()).message, QUESTION] }));
    assert.instance(error, RequestRefusedError);
    assert.match(error.message, 'Flagged.');
  }));

test("a server that demands reasoning with another model's calls gets a placeholder", async () => {
  const call = { id: 'call_1', name: 'read_file', arguments: '{}' };
  const messages = answered([QUESTION], { role: 'assistant', text: '', calls: [call] });
  const sentAfter = (complaint) =>
    withProvider([refusal(complaint), ANSWER], async ({ ask, requests }) => {
      await ask({ messages });
      return requests[1].body.messages[1];
    });

  const toGemini = await sentAfter('Function call is missing a thought_signature.');
  assert.is(
    toGemini.tool_calls[0].extra_content.google.thought_signature,
    'skip_thought_signature_validator',
  );
  assert.ok((await sentAfter('The `reasoning_content` must be passed back.')).reasoning_content);
});

test("a server that demands short ids gets them for another model's calls", () => {
  const complaint = 'Tool call id was call_1 but must be a-z, A-Z, 0-9, with a length of 9.';
  const { message } = repair(completion({ tool_calls: [wireCall('{}')] }));
  return withProvider([refusal(complaint), ANSWER], async ({ ask, requests }) => {
    await ask({ messages: answered([QUESTION], message) });
    const [, reply, result] = requests[1].body.messages;
    assert.match(reply.tool_calls[0].id, /^[a-z\d]{9}$/);
    assert.is(result.tool_call_id, reply.tool_calls[0].id);
  });
});

test('a call that llama.cpp left as text goes back as text too, without what was made up after it', async () => {
  const written = '<tool_call>\n{"name": "read_file", "arguments": {}}\n</tool_call>';
  const body = completion({ content: `${written}\n\nFINAL ANSWER: made up` });
  const sentBackTo = (server) =>
    withProvider([{ body, headers: { server } }], async ({ ask, requests }) => {
      const { message } = await ask();
      await ask({ messages: answered([QUESTION], message) });
      const { content, tool_calls: calls } = requests[1].body.messages[1];
      return [message.text, content, calls.length];
    });
  assert.equal(await sentBackTo('llama.cpp'), ['', written, 1]);
  assert.equal(await sentBackTo('uvicorn'), ['', null, 1]);
});

test('a server that cannot forbid tools gets the same request without that', () =>
  withProvider(
    [refusal('tool_choice=none is not supported'), ANSWER],
    async ({ ask, requests }) => {
      await ask({ toolChoice: 'none' });
      const [{ tool_choice: choice, ...rest }, second] = requests.map(({ body }) => body);
      assert.equal([choice, rest], ['none', second]);
    },
  ));

test("a tier's headers go with each request, Azure gets its own, and errors hide them", () =>
  withProvider(
    [refusal('No gateway-secret here.')],
    async ({ ask, requests }) => {
      assert.match((await errorOf(ask())).message, 'No [hidden] here.');
      const { url, headers } = requests[0];
      assert.is(url, '/openai/deployments/d/chat/completions?api-version=2024-10-21');
      assert.equal(
        [headers['api-key'], headers['x-auth'], headers['user-agent']],
        [KEY, 'Bearer gateway-secret', 'mine'],
      );
    },
    {
      endpoint: (url) => ({
        baseUrl: `${url}/openai/deployments/d?api-version=2024-10-21`,
        headers: { 'X-Auth': 'Bearer gateway-secret', 'User-Agent': 'mine' },
      }),
    },
  ));

test('a call that the server could not parse is recovered, or comes back as a flaw', () => {
  const failed = (text) => ({
    status: 400,
    body: { error: { code: 'tool_use_failed', failed_generation: text } },
  });
  const replies = [
    failed('<function=read_file{"path": "a"}</function>'),
    failed('<function=read_file{"pa'),
    { status: 500, body: { error: { message: "error parsing tool call: raw='{'" } } },
  ];
  return withProvider(replies, async ({ ask }) => {
    assert.is((await ask()).message.calls[0].arguments, '{"path":"a"}');
    assert.is((await ask()).flaw, 'unreadable-call');
    const { flaw, usage } = await ask();
    assert.equal([flaw, usage.unmeteredCalls], ['unreadable-call', 1]);
  });
});

test('a plain http endpoint is reached through HTTP_PROXY', () => {
  const serve = (request, response) => sendJson(response, 200, ANSWER.body);
  return withServer(serve, (site) =>
    withWebProxy({ site }, ({ heard }) =>
      withProvider(
        [],
        async ({ ask }) => {
          await ask();
          await ask();
          assert.equal(heard, Array(2).fill('POST http://model.test/v1/chat/completions'));
        },
        { endpoint: { baseUrl: 'http://model.test/v1' } },
      ),
    ),
  );
});

test('finished calls leave no listener on a signal that they share', () =>
  withProvider([ANSWER], async ({ ask }) => {
    const { signal } = new AbortController();
    await Promise.all(Array.from({ length: 30 }, () => ask({}, signal)));
    assert.equal(getEventListeners(signal, 'abort'), []);
  }));

test.run();
