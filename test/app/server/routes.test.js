import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withinSeconds } from '../../../dist/app/server/errors.js';
import { listen } from '../../../dist/app/server/listen.js';
import { temporaryMemories } from '../../actors/memory/conversation/support.js';
import { errorOf } from '../../agent/model/provider.js';
import { serveInProcess } from './in-process.js';
import { call, TOKEN } from './support.js';

let store;
let server;
test.before(async () => {
  store = await temporaryMemories();
  server = await serveInProcess(store);
});
test.after(async () => {
  await server.close();
  await store.close();
});

async function ok(route, body, status = 200) {
  const reply = await call(server.url, route, body);
  assert.is(reply.status, status, `${route}: ${reply.body.message}`);
  return reply.body;
}

async function refused([status, error, words], ...request) {
  const reply = await call(server.url, ...request);
  assert.equal([reply.status, reply.body.error], [status, error], reply.body.message);
  assert.match(reply.body.message, words);
  return reply;
}

const valuesOf = ({ records }) => records.map(({ value }) => value);
const CITY = { text: 'My city is Oslo', entity: 'user', attribute: 'city', value: 'Oslo' };

test('a record is written, found, corrected and retracted, with no model', async () => {
  const user = 'ann';
  const { action, record } = await ok('POST /v1/nm2/write', { user, ...CITY, origin: null });
  assert.is(action, 'inserted');
  const badge = await ok('POST /v1/nm2/write', { user: 'bo', text: 'Badge 7', value: 7 });
  assert.is(badge.record.value, '7');
  const correction = { user, record_id: record.record_id, value: 'Bergen' };
  const { record_id } = (await ok('POST /v1/nm2/correct', correction)).record;

  const question = { user, query: 'What is my city?' };
  assert.equal(valuesOf(await ok('POST /v1/nm2/probe', question)), ['Bergen']);
  assert.equal(valuesOf(await ok('POST /v1/nm2/search', { ...question, top_k: 5 })), ['Bergen']);
  assert.is((await ok('GET /v1/nm2/trace?user=ann')).trace.length, 1);
  assert.is((await ok('GET /v1/diagnostics?user=ann')).last_decision.query, question.query);

  assert.equal(valuesOf(await ok('POST /v1/nm2/retract', { user, record_id })), ['Bergen']);
  assert.equal(valuesOf(await ok('GET /v1/nm2/records?user=ann')), []);
  const page = await ok('GET /v1/nm2/records?user=ann&status=all&limit=1&offset=1');
  assert.equal(valuesOf(page), ['Bergen']);
  assert.is((await ok('GET /v1/nm2/export?user=ann')).total, 2);
  assert.ok((await ok('GET /v1/nm2/audit?user=ann')).healthy);
  await refused([400, 'not_active', 'superseded'], 'POST /v1/nm2/correct', correction);
});

test('quarantine, ingest, compact, sessions and erasure work over HTTP', async () => {
  const user = '007';
  const count = async () => (await ok(`GET /v1/nm2/records?user=${user}`)).records.length;
  const { record } = await ok('POST /v1/nm2/write', { user, ...CITY, trusted: false });
  assert.is(await count(), 0);
  await ok('POST /v1/nm2/approve', { user, record_id: record.record_id });
  await ok('POST /v1/nm2/session', { user, action: 'save', name: 'one' });

  const turns = [{ id: 'D1:1', speaker: 'Ann', text: 'I paint.' }];
  await ok('POST /v1/nm2/ingest', { user, time: '2024-05-08T13:56:00Z', turns });
  assert.is(await count(), 2);
  const context = { user, text: 'Long talk. '.repeat(99), nm2: { kv_budget_tokens: 100 } };
  assert.ok((await ok('POST /v1/nm2/compact', context)).compacted);
  await ok('POST /v1/nm2/session', { user, action: 'load', name: 'one' });
  assert.is(await count(), 1);

  assert.equal(await ok(`DELETE /v1/nm2/user?user=${user}`), { deleted: true });
  assert.is(await count(), 0);
});

test('knobs are kept for one user, and what is read can be sent back', async () => {
  await ok('POST /v1/nm2/config', { user: 'cy', max_hops: 1 });
  const { config } = await ok('GET /v1/nm2/config?user=cy');
  assert.is(config.max_hops, 1);
  assert.is((await ok('GET /v1/nm2/config?user=di')).config.max_hops, 3);
  assert.equal(await ok('POST /v1/nm2/config', { user: 'di', config }), { config });
});

test("NM2's own routes serve the default user, or the one that is named anywhere", async () => {
  const { record } = await ok('POST /v1/memory', CITY, 201);
  await ok('POST /v1/memory?user=%E6%9D%8E', { ...CITY, value: 'Xian' }, 201);
  const path = `/v1/memory/${record.record_id}`;
  assert.is((await ok(`GET ${path}`)).value, 'Oslo');
  await refused([404, 'not_found', record.record_id], `GET ${path}?user=nobody`);

  const newer = (await ok(`POST ${path}`, { value: 'Bergen' })).record;
  assert.equal(valuesOf(await ok('GET /v1/memory?query=bergen')), ['Bergen']);
  await ok(`DELETE /v1/memory/${newer.record_id}`);
  assert.is((await ok('GET /v1/memory/audit')).stats.retracted, 1);
  assert.is((await ok('POST /v1/memory/reset')).memory.records, 0);
  assert.equal(valuesOf(await ok('GET /v1/memory/export?user=%E6%9D%8E')), ['Xian']);
});

test('a wrong request is told what is wrong, and changes nothing', async () => {
  const user = 'ed';
  const write = 'POST /v1/nm2/write';
  const nested = `{"a":${'['.repeat(9000)}${']'.repeat(9000)}}`;
  const cases = [
    ['invalid', /Unknown field trustd .*trusted/, write, { user, ...CITY, trustd: false }],
    ['invalid', 'user: Required', write, CITY],
    ['invalid', 'user: Given twice', `${write}?user=flo`, { user, ...CITY }],
    [
      'invalid',
      'nm2: Unknown field top_k',
      'POST /v1/nm2/probe',
      { user, query: 'a', nm2: { top_k: 1 } },
    ],
    ['invalid', 'read_threshold: Too big', 'POST /v1/nm2/config', { user, read_threshold: 2 }],
    ['invalid', 'Unknown field __proto__', write, '{"user":"ed","text":"a","__proto__":{}}'],
    ['invalid', 'limit', 'GET /v1/nm2/records?user=ed&limit=ten'],
    ['invalid_json', 'JSON', write, '{"user":'],
    ['invalid_json', 'another kind', write, '[]'],
    ['invalid_json', 'nested too deeply', write, nested],
    ['invalid_json', 'UTF-8', write, Buffer.from('{"user":"ed","text":"é"}', 'latin1')],
  ];
  for (const [error, words, ...request] of cases) await refused([400, error, words], ...request);
  await refused([404, 'not_found', '/openapi.json'], 'GET /v1/nm2/nothing');
  const { headers } = await refused([405, 'method_not_allowed', 'POST'], 'GET /v1/nm2/write');

  assert.is(headers.allow, 'POST');
  assert.is((await ok('GET /v1/nm2/export?user=ed')).total, 0);
});

test('a body saved with a byte-order mark and CRLF is read', async () => {
  const body = '\uFEFF{\r\n"user": "flo",\r\n"text": "Tea"\r\n}\r\n';
  assert.is((await ok('POST /v1/nm2/write', body)).record.text, 'Tea');
});

test('a body over the limit is refused, whether or not it states its length', async () => {
  const tooLarge = [413, 'body_too_large', '1 MiB'];
  const piece = 'x'.repeat(600_000);
  for (const body of [piece.repeat(4), Array(4).fill(piece)]) {
    await refused(tooLarge, 'POST /v1/nm2/write', body);
    await ok('POST /v1/nm2/write', ['{"user":"gus",', '"text":"Tea"}']);
  }
});

test('every route needs the token, and the description lists them all', async () => {
  const { paths, openapi } = await ok('GET /openapi.json');
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
  );
  assert.equal([openapi, routes.length], ['3.1.0', 27]);
  const write = paths['/v1/nm2/write'].post.requestBody.content['application/json'].schema;
  assert.equal(write.required.sort(), ['text', 'user']);
  assert.is(paths['/v1/memory/reset'].post.requestBody.required, false);
  assert.match(JSON.stringify(paths['/v1/chat/completions'].post.responses['5XX']), '"param"');

  for (const route of [...routes, 'GET /openapi.json', 'GET /nothing']) {
    const { status } = await call(server.url, route, undefined, { authorization: undefined });
    assert.is(status, 401, route);
  }
  for (const authorization of [`Bearer ${TOKEN}x`, `Bearer ${TOKEN.slice(0, -1)}`, TOKEN]) {
    await refused([401, 'unauthorized', 'LILITH_TOKEN'], 'GET /v1/memory', '', { authorization });
  }
});

test('a foreign Host or Origin is refused, even with the token', async () => {
  const statusWith = async (headers, { url } = server) =>
    (await call(url, 'GET /v1/models', undefined, headers)).status;
  for (const host of ['shop.test', 'localhost.shop.test', '127.0.0.1.shop.test', '192.0.2.1']) {
    assert.is(await statusWith({ host }), 403, host);
  }
  for (const origin of ['http://shop.test', 'null', 'http://127.0.0.1:1']) {
    assert.is(await statusWith({ origin }), 403, origin);
  }
  assert.is(await statusWith({ host: 'not a host' }), 400);
  for (const host of ['LOCALHOST:9000', '[::1]:9000']) assert.is(await statusWith({ host }), 200);
  assert.is(await statusWith({ origin: server.url }), 200);

  const access = { host: '0.0.0.0', names: ['Memory.test'] };
  const exposed = await serveInProcess({ ...store, access });
  const hosts = ['memory.test', '192.0.2.1:8766', 'shop.test'];
  const statuses = await Promise.all(hosts.map((host) => statusWith({ host }, exposed)));
  await exposed.close();
  assert.equal(statuses, [200, 200, 403]);
});

test('a memory that never answers ends in a 503 that names a likely cause', async () => {
  const error = await errorOf(withinSeconds(0, new Promise(() => {})));
  assert.is(error.status, 503);
  assert.match(error.message, 'NATS');
});

test('with no model, chat says how to set one', async () => {
  const request = { messages: [{ role: 'user', content: 'Hi' }] };
  assert.match((await ok('POST /v1/chat/completions', request, 400)).error, 'LILITH_MODEL');
});

test('a port that is taken is named, with the way out', async () => {
  const port = Number(new URL(server.url).port);
  const error = await errorOf(listen({}, { host: '127.0.0.1', port }));
  assert.is(error.name, 'InputError');
  assert.match(error.message, `Port ${port} is in use. Choose another with --port`);
});

test.run();
