import { once } from 'node:events';
import { OpenAI } from 'openai';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { createModel } from '../../../dist/agent/model/client.js';
import { askCheapUrgently } from '../../../dist/agent/model/helper.js';
import { byTier } from '../../../dist/app/settings/models.js';
import { temporaryMemories } from '../../actors/memory/conversation/support.js';
import { assertAcceptable, errorOf, wireCall } from '../../agent/model/provider.js';
import { sendJson } from '../../support/server.js';
import { serveInProcess } from './in-process.js';
import { call, chunk, KEY, Provider, sendCompletion, startStream, TOKEN } from './support.js';

const warnings = [];
let store, provider, tiers, server, client;
let users = 0;
let user;

test.before(async () => {
  store = await temporaryMemories();
  provider = await new Provider().start();
  const endpoint = { baseUrl: `${provider.url}?version=2024`, apiKey: KEY, retries: 0 };
  tiers = byTier((tier) => ({ ...endpoint, model: `${tier}-model` }));
  server = await serveInProcess({ ...store, tiers, warn: (line) => warnings.push(line) });
  client = new OpenAI({ baseURL: `${server.url}/v1`, apiKey: TOKEN, maxRetries: 0 });
});
test.before.each(() => {
  provider.reset();
  user = `user-${users++}`;
});
test.after(async () => {
  await server.close();
  provider.close();
  await store.close();
});

const said = (content) => ({ role: 'user', content });
const request = (content, fields) => ({
  model: 'mine',
  user,
  messages: [said(content)],
  ...fields,
});
const send = (content, fields, options) =>
  client.chat.completions.create(request(content, fields), options);
const streamed = (content) =>
  client.chat.completions.stream(request(content)).finalChatCompletion();

async function heldValues(status = 'all') {
  const { records } = await store.memories.memoryOf(user).records({ status });
  return records.map(({ value }) => value);
}

test("the request goes on as it came, without Lilith's fields or its token", async () => {
  const tools = [{ type: 'function', function: { name: 'f', parameters: {} } }];
  const own = { tools, temperature: 0, vendor: { deep: [null] }, stream: false };
  const reply = await send('Hi', { ...own, memory_mode: 'on', nm2: { max_hops: 1 } });

  const [{ body, headers, url }] = provider.chats;
  assert.equal(body, request('Hi', own));
  assert.equal(
    [url, headers.authorization],
    ['/v1/chat/completions?version=2024', `Bearer ${KEY}`],
  );
  assert.not.match(JSON.stringify([provider.chats, provider.lessons]), TOKEN);
  assert.equal([reply.choices[0].message.content, reply.nm2.learn.outcome], ['Hello.', 'read']);
});

test('the model `lilith`, or none, is the configured one', async () => {
  for (const model of ['lilith', undefined]) await send('Hi', { model });
  const models = provider.chats.map(({ body }) => body.model);
  assert.equal(models, ['agent-model', 'agent-model']);
  const listed = (await client.models.list()).data.map(({ id }) => id);
  assert.equal(listed, ['agent-model', 'lilith']);
});

test("the cheap tier sees the user's latest words alone, and no tools", async () => {
  const messages = [
    { role: 'system', content: 'My rule is SYSTEM.' },
    said('My past is OLDER.'),
    { role: 'assistant', content: 'My view is ASSISTANT.', tool_calls: [wireCall('{}')] },
    { role: 'tool', tool_call_id: 'call_1', content: 'My result is TOOL.' },
    said('My badge is 4471.'),
  ];
  await send('', { messages, tools: [{ type: 'function', function: { name: 'f' } }] });

  const [{ body }] = provider.lessons;
  assert.equal([body.model, body.tools], ['cheap-model', undefined]);
  assert.not.match(JSON.stringify(body), /SYSTEM|OLDER|ASSISTANT|TOOL/);
  assert.equal(await heldValues(), ['4471']);
});

test("a tool round only reads, and memory joins the user's own message", async () => {
  await send('My badge is 4471.');
  const image = { type: 'image_url', image_url: { url: 'data:image/png;base64,AAAA' } };
  const messages = [
    { role: 'system', content: 'Be brief.' },
    said([{ type: 'text', text: 'What is my badge?' }, image]),
    { role: 'assistant', content: null, tool_calls: [wireCall('{}')] },
    { role: 'tool', tool_call_id: 'call_1', content: 'My badge is 9999.' },
  ];
  const { nm2 } = await send('', { messages });

  const { body } = provider.chats.at(-1);
  assertAcceptable(body);
  const [memory, ...parts] = body.messages[1].content;
  assert.match(memory.text, '4471');
  assert.equal(body.messages.with(1, said(parts)), messages);
  assert.equal([provider.lessons.length, nm2.learn], [1, null]);
});

test('a retry that overtakes its first attempt is learned once', async () => {
  await Promise.all([send('My badge is 4471.'), send('My badge is 4471.')]);
  assert.equal([provider.lessons.length, await heldValues()], [1, ['4471']]);
});

test('a retry after an error undoes nothing that was changed meanwhile', async () => {
  const { answer } = provider;
  async function sendTwice(content, meanwhile) {
    provider.answer = (response) => sendJson(response, 503, { error: 'Busy' });
    await errorOf(send(content));
    provider.answer = answer;
    await send(meanwhile);
    assert.is((await send(content)).nm2.learn.outcome, 'repeat');
    return heldValues('active');
  }
  assert.equal(await sendTwice('My badge is 4471.', 'Forget my badge.'), []);
  assert.equal(await sendTwice('Forget my badge.', 'My badge is 9000.'), ['9000']);
});

test('a retry is read if the cheap tier failed its first attempt', async () => {
  provider.teach = provider.answer = (response) => sendJson(response, 503, { error: 'Busy' });
  await errorOf(send('My badge is 4471.'));
  provider.reset();
  await send('My badge is 4471.');
  assert.equal(await heldValues(), ['4471']);
});

test('a user who says the same again is heard, after an update or after forgetting', async () => {
  const [oslo, bergen, forget] = ['My city is Oslo.', 'My city is Bergen.', 'Forget my city.'];
  const held = [];
  for (const words of [oslo, bergen, oslo, forget, oslo, oslo, forget]) {
    await send(words);
    held.push(String(await heldValues('active')));
  }
  assert.equal(held, ['Oslo', 'Bergen', 'Oslo', '', 'Oslo', 'Oslo', '']);
});

test('memory_mode, nm2 and user each hold for their own request alone', async () => {
  await send('My badge is 4471.');
  const variants = [
    {},
    { memory_mode: 'read_only' },
    { memory_mode: 'off' },
    { nm2: { min_read_margin: 9 } },
    { user: 'someone else' },
  ];
  const replies = await Promise.all(variants.map((fields) => send('What is my badge?', fields)));
  const recalled = replies.map(({ nm2 }) => nm2.recall?.record_ids.length);
  assert.equal(recalled, [1, 1, undefined, 0, 0]);
});

test('users who are named by safety_identifier do not share a memory', async () => {
  const as = (name) => ({ user: undefined, safety_identifier: name });
  await send('My badge is 4471.', as(user));
  await send('What is my badge?', as('someone else'));
  assert.not.match(provider.prompt, '4471');
  assert.equal(await heldValues(), ['4471']);
});

const NOBODY = { user: undefined };
const fromOpenWebUi = (id) => ({ headers: { 'X-OpenWebUI-User-Id': id } });

test("users who are named by Open WebUI's header do not share a memory", async () => {
  user = 'José';
  const header = Buffer.from(user).toString('latin1');
  await send('My badge is 4471.', NOBODY, fromOpenWebUi(header));
  await send('What is my badge?', NOBODY, fromOpenWebUi('someone else'));
  assert.not.match(provider.prompt, '4471');
  await send('What is my badge?', {}, fromOpenWebUi('someone else'));
  assert.match(provider.prompt, '4471');
  const { body } = await call(server.url, 'GET /v1/memory', '', { 'x-openwebui-user-id': header });
  assert.is(body.records.length, 1);
});

test("a client's own requests teach nothing, and a user's like ones do", async () => {
  const told = 'My badge is 4471.';
  const system = (content) => ({ role: 'system', content });
  for (const messages of [
    [said(`### Task:\nWrite a title.\n<chat_history>\n${told}\n</chat_history>`)],
    [said(`What might be asked next?\n\nUser: ${told}\nAI: Noted.`)],
    [said(JSON.stringify([said(told), { role: 'assistant', content: 'Noted.' }]))],
    [said(`Reply with a title of three words for this chat. ${told}`)],
    [said(`Based on the history, give this conversation a name.\n${told}`)],
    [said(`${told}\n请为以上对话起一个标题`)],
    [system('You label chats. Generate three tags for the message.'), said(told)],
    [said(told), { role: 'assistant', content: 'Noted.' }],
  ]) {
    await send('', { messages });
    assert.equal(provider.lessons, [], JSON.stringify(messages));
  }
  for (const messages of [
    [said('Write down my job title for this chat: it is editor.')],
    [said('Suggest a title for my novel. I am a vet.')],
    [said('Suggest a title for my talk on conversational AI. I am a vet.')],
    [said('I am a vet. Improve this message and give it a title.')],
    [said('### Task: plan my week. I am a vet.')],
    [said('I am a vet. Your last bot said:\nUser: Hi\nAI: Hello, doctor')],
    [system('Be kind. Suggest follow-up questions after each message.'), said(told)],
    [said(told), { role: 'assistant', content: 'Sure,' }],
  ]) {
    const { nm2 } = await send('', { messages });
    assert.is(nm2.learn?.outcome, 'read', JSON.stringify(messages));
  }
});

test('a conversation that is sent again brings nothing forgotten back', async () => {
  const asked = { role: 'assistant', content: 'What is your badge?' };
  const messages = [said('Hello.'), asked, said('My badge is 4471.')];
  await send('', { messages });
  await send('Forget my badge.');
  await send('', { messages });

  assert.match(JSON.stringify(provider.lessons[0].body), asked.content);
  assert.equal(await heldValues('active'), []);
});

test("a request that may be a client's own teaches what is new, and brings nothing back", async () => {
  const told = said('My badge is 4471.');
  const system = { role: 'system', content: "Summarize the user's request in four words." };
  await send('', { messages: [system, told] });
  assert.equal(await heldValues('active'), ['4471']);

  await send('Forget my badge.');
  for (const messages of [
    [system, told],
    [system, said('Who are you?'), { role: 'assistant', content: 'Identity' }, told],
    [said(`Extract three keywords.\n\n${told.content}`)],
    [told, { role: 'assistant', content: 'Noted 👍' }],
  ]) {
    await send('', { messages });
    assert.equal(await heldValues('active'), [], JSON.stringify(messages));
  }
  await send(told.content);
  assert.equal(await heldValues('active'), ['4471']);
});

test('the model is told what was forgotten, in a tool round too, and when nothing was', async () => {
  await send('My badge is 4471.');
  const messages = [
    said('Forget my badge.'),
    { role: 'assistant', content: null, tool_calls: [wireCall('{}')] },
    { role: 'tool', tool_call_id: 'call_1', content: 'Done.' },
  ];
  for (const sent of [messages.slice(0, 1), messages]) {
    await send('', { messages: sent });
    assert.match(provider.prompt, /just forgotten.*forgotten\W+badge/);
    assert.not.match(provider.prompt, '4471');
  }
  await send('Forget my badge.');
  assert.match(provider.prompt, 'Nothing was forgotten');
});

test('a request that names nobody is refused with the fix, unless its memory is off', async () => {
  for (const memory_mode of [undefined, 'read_only']) {
    const error = await errorOf(send('Hi', { ...NOBODY, memory_mode }, fromOpenWebUi('')));
    assert.is(error.status, 400);
    assert.match(error.message, /field user.*X-OpenWebUI-User-Id.*--user default/);
  }
  assert.equal([provider.chats, provider.lessons], [[], []]);
  const { nm2 } = await send('Hi', { ...NOBODY, memory_mode: 'off' });
  assert.equal(nm2, { memory_mode: 'off', learn: null, recall: null });
});

test("the operator's header counts first, and the server's own user last", async () => {
  const own = await serveInProcess({ ...store, tiers, users: { user, userHeader: 'X-Who' } });
  const post = (content, fields, headers) =>
    call(own.url, 'POST /v1/chat/completions', request(content, fields), headers);
  try {
    await post('My badge is 4471.', NOBODY);
    await post('My badge is 1111.', {}, { 'x-who': 'signed in' });
    await post('My badge is 2222.', NOBODY, fromOpenWebUi('a guest').headers);
    assert.equal(await heldValues(), ['4471']);
    assert.is((await call(own.url, 'GET /v1/diagnostics')).body.user, user);
    assert.match((await post('Hi', {}, { 'x-who': 'x'.repeat(257) })).body.message, 'X-Who');
  } finally {
    await own.close();
  }
});

test("the operator's header decides on every route that names a user", async () => {
  const own = await serveInProcess({ ...store, tiers, users: { userHeader: 'X-Who' } });
  const as = (who, route, body) => call(own.url, route, body, { 'x-who': who });
  try {
    await as(user, 'POST /v1/nm2/write', { text: 'My badge is 4471.', force: true });
    const { paths } = (await call(own.url, 'GET /openapi.json')).body;
    const routes = Object.entries(paths)
      .filter(([path]) => !/chat|models/.test(path))
      .flatMap(([path, methods]) => Object.keys(methods).map((m) => `${m.toUpperCase()} ${path}`));
    assert.ok(routes.includes('DELETE /v1/nm2/user'));
    for (const route of routes) {
      const { status, body } = await as('bob', `${route.replace(/{.*}/, 'id')}?user=${user}`);
      assert.equal([route, status, body.error], [route, 403, 'forbidden_user']);
    }
    assert.is((await as('bob', 'POST /v1/memory/reset', { user })).status, 403);
    assert.is((await as(user, `GET /v1/memory?user=${user}`)).body.records.length, 1);
    assert.equal((await as('bob', 'GET /v1/nm2/records')).body.records, []);
  } finally {
    await own.close();
  }
});

test('a wrong knob or mode is explained to the client, and costs nothing', async () => {
  const cases = [
    [{ nm2: { top_k: 1 } }, 'Unknown field top_k'],
    [{ memory_mode: 'readonly' }, 'read_only'],
    [{ memoryMode: 'off' }, 'Unknown field memoryMode'],
    [{ messages: [] }, 'messages'],
    [{}, 'memory_mode: Belongs in the body', { query: { memory_mode: 'off' } }],
  ];
  for (const [fields, words, options] of cases) {
    const error = await errorOf(send('Hi', fields, options));
    assert.is(error.status, 400);
    assert.match(error.message, words);
  }
  assert.equal([provider.chats, provider.lessons], [[], []]);
});

test('a cheap tier that is down fails no request, and shows in the diagnostics', async () => {
  provider.teach = (response) => sendJson(response, 500, { error: { message: `Down, ${KEY}` } });
  const { nm2 } = await send('My badge is 4471.');
  const { body } = await call(server.url, `GET /v1/diagnostics?user=${user}`);

  assert.is(nm2.learn.outcome, 'failed');
  assert.equal(body.last_turn, nm2);
  assert.match(warnings.at(-1), 'Down');
  assert.not.match(JSON.stringify([body, warnings]), KEY);
});

test('a cheap tier that limits the rate is tried twice, and not waited for', async () => {
  provider.answer = (response) => sendJson(response, 429, {}, { 'retry-after': '3600' });
  const model = createModel(byTier(() => ({ model: 'cheap-model', baseUrl: provider.url })));
  const messages = [{ role: 'user', text: 'Hi' }];
  const { trouble } = await askCheapUrgently(model, messages, new AbortController().signal);

  assert.match(trouble, 'limiting the rate');
  assert.is(provider.chats.length, 2);
});

test('chunks arrive as they are made, tool calls and split characters included', async () => {
  const opening = { role: 'assistant', tool_calls: [{ index: 0, ...wireCall('{"city":') }] };
  const ending = { tool_calls: [{ index: 0, function: { arguments: '"杭州"}' } }] };
  const last = Buffer.from(chunk(ending, 'tool_calls').replaceAll('\n', '\r\n'));
  const cut = last.indexOf('杭') + 1;
  let upstream;
  provider.answer = (response) => {
    upstream = startStream(response);
    upstream.write(
      Buffer.concat([Buffer.from(`: busy\n\n${chunk(opening)}`), last.subarray(0, cut)]),
    );
  };
  const stream = client.chat.completions.stream(request('Hi'));
  const first = await stream.emitted('chunk');
  upstream.end(last.subarray(cut));

  const { choices } = await stream.finalChatCompletion();
  assert.is(first.nm2.memory_mode, 'on');
  assert.is(choices[0].message.tool_calls[0].function.arguments, '{"city":"杭州"}');
});

test("a stream ends at its last event, and keeps the model's connection", async () => {
  let upstream;
  provider.answer = (response) => {
    upstream = startStream(response);
    upstream.write(`${chunk({ role: 'assistant', content: 'Hi' }, 'stop')}data: [DONE]\n\n`);
  };
  await streamed('Hi');
  await client.models.list();
  assert.not(upstream.destroyed);
  upstream.end();
});

test('a model that cannot stream still gives a stream', async () => {
  provider.answer = (response) => sendCompletion(response, { tool_calls: [wireCall('{}')] });
  assert.is((await streamed('Hi')).choices[0].message.tool_calls[0].id, 'call_1');
});

test("the model's errors reach the client as OpenAI errors, without its key", async () => {
  const limited = {
    error: { message: `Slow down, ${KEY}`, code: 'rate_limit_exceeded', key: KEY },
  };
  const cases = [
    [429, 'Slow down', (to) => sendJson(to, 429, limited, { 'retry-after': '7' })],
    [502, "server's API key", (to) => sendJson(to, 401, { error: { message: `Bad ${KEY}` } })],
    [503, 'Gateway', (to) => to.writeHead(503).end('<h1>Gateway</h1>')],
    [502, 'Overloaded', (to) => sendJson(to, 200, { error: 'Overloaded' })],
    [502, 'not JSON', (to) => to.writeHead(200, { 'content-type': 'text/html' }).end('<p>Hi')],
    [502, 'did not answer', (to) => to.destroy()],
  ];
  for (const [status, words, answer] of cases) {
    provider.answer = answer;
    for (const stream of [false, true]) {
      const error = await errorOf(send('Hi', { stream }));
      assert.is(error.status, status, words);
      assert.match(error.message, words);
      assert.not.match(JSON.stringify(error.error), KEY);
      if (status !== 429) continue;
      assert.equal([error.code, error.headers.get('retry-after')], ['rate_limit_exceeded', '7']);
    }
  }
});

test('a stream that fails or breaks off is an error, not a short answer', async () => {
  const start = chunk({ role: 'assistant', content: 'Hel' });
  const cases = [
    ['Lost [hidden]', (to) => to.end(`${start}data: {"error":{"message":"Lost ${KEY}"}}\n\n`)],
    ['Busy', (to) => to.end(`${start}event: error\ndata: Busy\n\n`)],
    ['Full', (to) => to.end(`${start}error: {"message":"Full"}\n\ndata: [DONE]\n\n`)],
    ['Bad [hidden]', (to) => to.end(`data: {"object":"error","message":"Bad ${KEY}"}\n\n`)],
    ['not JSON', (to) => to.end(`${start}data: {"choi\n\ndata: [DONE]\n\n`)],
    ['middle of the reply', (to) => to.end(start)],
    ['did not answer', (to) => to.write(start, () => to.destroy())],
  ];
  for (const [words, answer] of cases) {
    provider.answer = (response) => answer(startStream(response));
    assert.match((await errorOf(streamed('Hi'))).message, words);
  }
});

test('a client that leaves ends the upstream call: learning, waiting or streaming', async () => {
  for (const stage of ['teach', 'answer', 'stream']) {
    provider.reset();
    const leaving = new AbortController();
    let closed;
    provider[stage === 'teach' ? 'teach' : 'answer'] = (response) => {
      closed = once(response, 'close');
      if (stage === 'stream') startStream(response).write(chunk({ content: 'Hel' }));
      else leaving.abort();
    };
    const sent = send(stage, { stream: true }, { signal: leaving.signal });
    if (stage === 'stream') (await sent).controller.abort();
    else await errorOf(sent);
    assert.ok(closed);
    await closed;
  }
});

test.run();
