import { once } from 'node:events';
import { readdir, readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text as textOf } from 'node:stream/consumers';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { selectScenarios } from '../../../../dist/app/services/nm2/selection.js';
import { openTarget } from '../../../../dist/app/services/nm2/target.js';
import { withServe } from '../../server/console/support.js';
import { call, TOKEN } from '../../server/support.js';
import { calls, says } from '../../support/model.js';
import { NEVER, signal, withProject } from '../../support/project.js';
import { asBundled, NO_MODEL, rowsOf, startRun, summaryOf } from './support.js';

const env = { ...NO_MODEL, LILITH_TARGET_TOKEN: TOKEN };

/** A message that is a tool call is made, and its result is the reply. */
function obedient(request) {
  const { tools, messages, last } = request;
  const order = /Call (\w+) (\{.*\})$/.exec(
    messages.findLast(({ role }) => role === 'user').content,
  );
  if (!tools || !order) return asBundled(request);
  return messages.at(-1).role === 'tool' ? says(last) : calls([order[1], JSON.parse(order[2])]);
}

const order = (tool, input, expect) => ({ say: `Call ${tool} ${JSON.stringify(input)}`, expect });
const single = (holds, status) => ({ holds, status, min: 1, max: 1 });

/**
 * Runs `use` against a second `lilith serve`, behind a proxy that can make it another kind of
 * server. `proxy.edit` may change a request, or answer it. `proxy.hold` may keep a reply back.
 */
function withTarget(use) {
  return withProject([], async (project, model) => {
    model.decide = obedient;
    const theirs = { ...project.env, LILITH_HOME: project.path('theirs'), LILITH_TOKEN: TOKEN };
    await withServe({ folder: project.folder, env: theirs }, [], async ({ url }) => {
      const proxy = { sent: [], edit() {}, hold() {} };
      const server = createServer(async (incoming, response) => {
        const { pathname: path, searchParams } = new URL(incoming.url, url);
        const { method, headers } = incoming;
        const body = await textOf(incoming);
        const request = {
          path,
          fields: body ? JSON.parse(body) : Object.fromEntries(searchParams),
        };
        let reply = proxy.edit(request, headers);
        if (!reply) {
          proxy.sent.push({ ...request, method });
          const query = body ? '' : `?${new URLSearchParams(request.fields)}`;
          const passed = await fetch(url + path + query, {
            method,
            headers: {
              authorization: headers.authorization ?? '',
              'content-type': 'application/json',
            },
            body: body ? JSON.stringify(request.fields) : undefined,
          });
          reply = { status: passed.status, body: await passed.json() };
          await proxy.hold(request);
        }
        response.writeHead(reply.status, { 'content-type': 'application/json' });
        response.end(JSON.stringify(reply.body));
      });
      await once(server.listen(0, '127.0.0.1'), 'listening');
      proxy.url = `http://127.0.0.1:${server.address().port}`;
      try {
        await use({ project, proxy, url });
      } finally {
        server.closeAllConnections();
        server.close();
      }
    });
  });
}

/** Kills the run once the server has acted on a request that `isLast`, before the run hears of it. */
async function killAt({ project, proxy }, flags, isLast) {
  const reached = signal();
  proxy.hold = (request) => isLast(request) && (reached.give(), NEVER);
  const { child, ended } = startRun(project, flags, { env });
  await Promise.race([reached.given, ended.then(({ stderr }) => assert.unreachable(stderr))]);
  child.kill('SIGKILL');
  await ended;
  proxy.hold = () => {};
}

async function assertNoToken(folder) {
  for (const entry of await readdir(folder, { recursive: true, withFileTypes: true })) {
    const path = join(entry.path, entry.name);
    if (entry.isFile()) assert.not.ok((await readFile(path)).includes(TOKEN), path);
  }
}

const ABSENT = { status: 404, body: { error: 'not_found' } };

const GOVERNED = {
  knobs: { top_k_records: 5 },
  conversations: [
    {
      preload: [
        {
          text: 'Shelf {n} is blue.',
          entity: 'shelf {n}',
          attribute: 'colour',
          value: 'blue',
          count: 3,
        },
      ],
      messages: [
        {
          say: 'My city is Oslo.',
          expect: { store: [single('Oslo'), { holds: 'blue', min: 3, max: 3 }] },
        },
        order('nm2_read', { action: 'search', query: 'Oslo' }, { reply: { contains: ['Oslo'] } }),
        order('nm2_admin', { action: 'config_get' }, { reply: { contains: ['top_k_records 5'] } }),
        order('write_file', { path: 'a.txt', content: 'kiwi' }),
        order('read_file', { path: 'a.txt' }, { reply: { contains: ['kiwi'] } }),
        order(
          'nm2_write',
          { action: 'write', text: 'Pin 4711' },
          { store: [single('4711', 'quarantined')] },
        ),
      ],
    },
    {
      user: 'ben',
      messages: [
        order(
          'read_file',
          { path: 'a.txt' },
          { reply: { excludes: ['kiwi'] }, store: [{ holds: 'Oslo', max: 0 }] },
        ),
      ],
    },
  ],
};

test('--target drives a second server, checks its store, and after kills writes nothing twice', () =>
  withTarget(async (rig) => {
    const { project, proxy } = rig;
    await project.write('governed.json', JSON.stringify(GOVERNED));
    const flags = [
      'governed.json',
      '--arm',
      'on',
      '--target',
      proxy.url,
      '--tools',
      'read_file,write_file',
    ];
    const isWrite =
      (words) =>
      ({ path, fields }) =>
        path.endsWith('/write') && fields.text.includes(words);
    const tellsOslo = ({ fields }) =>
      fields.memory_mode === 'on' && fields.messages.at(-1).content === 'My city is Oslo.';
    const kills = [isWrite('Shelf 2'), tellsOslo, isWrite('4711')];
    for (const isLast of kills) await killAt(rig, flags, isLast);

    proxy.edit = ({ path }, { authorization }) =>
      path === '/v1/diagnostics' && { status: 200, body: { authorization, text_prefix_tokens: 7 } };
    const { arms, problems } = await summaryOf(project, flags, { env });
    const rows = await rowsOf(project, 'governed.on');

    assert.equal(
      rows.flatMap(({ checks }) => checks).filter(({ passed }) => !passed),
      [],
    );
    assert.equal([arms.on.passed, arms.on.assertions.checked, problems], [1, 8, []]);
    for (const isOnce of [...kills, isWrite('Shelf 1')]) {
      assert.is(proxy.sent.filter(isOnce).length, 1);
    }
    assert.match(rows[5].reply, 'outcome is unknown');
    assert.is(rows[1].memory.memory_mode, 'on', 'the diagnostics are of the first request');
    assert.is(rows[1].active_records, rows[1].target.diagnostics.memory.active);
    assert.is.not(rows[0].target.user, rows[6].target.user);
    assert.is(rows[6].target.diagnostics.authorization, 'Bearer [hidden]');
    assert.match(await project.read('home/runs/r1/report.html'), 'text_prefix_tokens');
    await assertNoToken(project.path('home'));
  }));

test('a missing route is named and passes nothing, and a server with one memory gets it back', () =>
  withTarget(async (rig) => {
    const { project, proxy, url } = rig;
    const open = (flags, given = env) =>
      openTarget({ target: proxy.url, ...flags }, given).catch(String);
    assert.match(await open({}, {}), /HTTP 401.*key in LILITH_TARGET_TOKEN/);
    assert.ok((await open()).hasStore);
    assert.ok(
      proxy.sent.every(({ method }) => method === 'GET'),
      'looking changes nothing',
    );

    proxy.edit = ({ path }) => !path.includes('/chat/') && ABSENT;
    assert.match(await open({ targetSessions: true }), 'route GET /v1/nm2/records');
    const plain = ['conflict_update', 'capacity_pressure', '--target', proxy.url];
    const { json, stderr } = await startRun(project, plain, { env }).ended;
    assert.match(stderr, /route GET \/v1\/nm2\/records[^]*need: capacity_pressure/);
    assert.equal(
      [json.arms.on.pass_rate, json.arms.on.reply_pass_rate, json.arms.off.pass_rate],
      [0, 1, 0],
    );
    assert.match(json.problems.join(), /GET \/v1\/diagnostics/);

    // As the lab's server: it knows no users, and has neither of these two routes.
    proxy.edit = ({ path, fields }) => {
      fields.user = 'owner';
      return /\/(search|ingest|audit)$/.test(path) && ABSENT;
    };
    assert.match(await open(), 'one memory for all users');
    await call(url, 'POST /v1/nm2/write', { user: 'owner', text: 'The owner keeps bees.' });
    assert.match(await open(), 'one memory for all users');
    const held = async () => (await call(url, 'GET /v1/nm2/export?user=owner')).body;
    const before = await held();

    const preload = [{ text: 'The key is under the mat.' }];
    const messages = [
      order(
        'nm2_admin',
        { action: 'session', operation: 'list' },
        { reply: { excludes: ['original'] } },
      ),
      order('nm2_read', { action: 'audit' }, { store: [single('mat'), { holds: 'bees', max: 0 }] }),
    ];
    const scenario = { knobs: { max_hops: 1 }, conversations: [{ preload, messages }] };
    await project.write('audited.json', JSON.stringify(scenario));
    const flags = [
      'audited.json',
      'two_users',
      '--arm',
      'on',
      '--target',
      proxy.url,
      '--target-sessions',
    ];
    await killAt(rig, [...flags, '--force'], ({ fields }) => fields.action === 'reset');
    const { scenarios, problems } = await summaryOf(project, flags, { env });

    assert.equal(
      scenarios.map(({ passed, assertions }) => [passed, assertions.checked - assertions.passed]),
      [
        [0, 0],
        [1, 0],
      ],
    );
    assert.match(problems.join(), 'route GET /v1/nm2/audit');
    assert.equal(await held(), before);
    const { body } = await call(url, 'POST /v1/nm2/session', { user: 'owner', action: 'list' });
    assert.equal(body.sessions, []);
  }));

test('a resumed run keeps its scenarios when more are shipped, and a wrong tool is named', async () => {
  const resumed = ['conflict_update', 'two_users'];
  assert.equal((await selectScenarios({ resumed })).data.scenarios, resumed);
  assert.match(await selectScenarios({ tools: ['http_get'] }).catch(String), /http_get.*fetch_url/);
});

test.run();
