import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { McpServers } from '../../../../dist/agent/tools/mcp/servers.js';
import { withServer } from '../../../support/server.js';
import { until } from '../../../support/until.js';
import { withWebProxy } from '../../../support/web-proxy.js';
import { agent, sharedAssistant } from '../../services/assistant/support.js';
import { calls, says, turns } from '../../support/model.js';
import { createNewPeer } from './new-peer.js';
import { createPeer } from './peer.js';

const PEER = fileURLToPath(new URL('peer.js', import.meta.url));
const SERVERS = {
  peer: { command: process.execPath, args: [PEER, 'stdio'] },
  broken: {
    command: process.execPath,
    args: ['-e', 'console.error("no token like", process.env.MAIL_TOKEN)'],
    env: { MAIL_TOKEN: 'mail-0123456789abcdef' },
  },
};

const rig = sharedAssistant(test, {}, { mcpServers: SERVERS });

async function resultsOf(skills, ...replies) {
  rig().model.decide = turns(...replies, says('Done.'));
  await (await rig().job(skills, { unapproved: 'deny' })).run();
  return rig().model.results;
}

const USER = agent('user', { tools: ['write_file'], mcpTools: [{ server: 'peer' }] });

test("a server's tools are offered with their schemas, and only read-only ones run unasked", async () => {
  const replies = [calls(['add', { a: 2, b: 3 }], ['add', { a: 'x' }], ['mail_send', {}])];
  const [sum, wrong, mail] = await resultsOf([USER], ...replies);

  assert.is(sum, '5');
  assert.match(wrong, /^Error: .*Invalid arguments/);
  assert.match(mail, /^Refused: "call mail.send on the MCP server peer" needs approval/);
  const offered = rig()
    .model.requests.at(-1)
    .tools.map((tool) => tool.function);
  assert.equal(offered.find(({ name }) => name === 'add').parameters.required, ['a', 'b']);
  assert.ok(offered.some(({ name }) => name === 'peer_write_file'));
});

test('"always" for a call covers its arguments, and only the wider choice covers others', async () => {
  const { approvals } = rig().assistant;
  const { folder } = await rig().job([]);
  async function send(args, unapproved = 'deny') {
    rig().model.decide = turns(calls(['mail_send', args]), says('Done.'));
    await (await rig().job([USER], { folder, unapproved })).run();
    return rig().model.results[0];
  }
  async function allow(args, answer) {
    const sent = send(args, 'wait');
    const question = await rig().nextApproval();
    await approvals.answer(question.id, answer);
    assert.is(await sent, 'sent');
    return question;
  }

  await allow({ order: 'A1', sum: 5 }, 'always');
  assert.is(await send({ sum: 5, order: 'A1' }), 'sent');
  assert.match(await send({ order: 'Z999', sum: 5 }), 'needs approval');

  const { id, wider } = await allow({ order: 'B2' }, 'wider');
  assert.is(wider, 'every call of mail.send on the MCP server peer, with any arguments');
  assert.is(await send({ order: 'Z999' }), 'sent');
  await approvals.revoke(id);
  assert.match(await send({ order: 'Z999' }), 'needs approval');
});

test('a structured result is shown, unless the text repeats it', async () => {
  const results = await resultsOf([USER], calls(['stock', {}], ['count', {}]));
  assert.equal(results, ['1 part.\n{"latch":73}', '73']);
});

test('a server that dies fails one call, and is started again for the next', async () => {
  const [died, sum] = await resultsOf([USER], calls(['die', {}]), calls(['add', { a: 1, b: 1 }]));

  assert.match(died, /^Error: .*closed/);
  assert.is(sum, '2');
});

test('a server that cannot start is a warning with its last words, less its keys', async () => {
  await resultsOf([agent('user', { mcpTools: [{ server: 'broken' }] })]);

  assert.match(rig().warnings.at(-1), /broken cannot be used.*no token like \[key\]/);
});

test("ToolSearch finds a server's tool for a Chinese query, and runs the skill that holds it", async () => {
  const skills = [
    agent('boss', { tools: ['ToolSearch'] }),
    { ...USER, tags: ['mcp'] },
    agent('sub', { mcpTools: [{ server: 'broken' }] }),
    agent('mail/step-1', { isPart: true, description: '给老板发一封邮件' }),
  ];
  const warned = rig().warnings.length;
  rig().model.decide = ({ messages, turn }) => {
    if (messages[0].content.startsWith('user')) return says('Mailed.');
    const script = [{ query: '给老板发一封邮件' }, { skill: 'user', task: 'Mail.' }];
    return turn < script.length ? calls(['ToolSearch', script[turn]]) : says('Done.');
  };
  await (await rig().job(skills)).run();

  const [found, ran] = rig().model.results;
  assert.match(found, /^mail_send \(tool; use ToolSearch with skill "user"/);
  assert.not.match(found, 'step-1');
  assert.is(rig().warnings.length, warned, "a sub-agent's server was started");
  assert.is(ran, 'Mailed.');
});

test('a server over HTTP gets its headers, and a program ends with Lilith', async () => {
  const [pid] = await resultsOf([USER], calls(['whoami', {}]));
  await rig().assistant.close();
  await until(() => hasEnded(pid));

  const keys = new Set();
  async function serve(request, response, body) {
    keys.add(request.headers.authorization);
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await createPeer().connect(transport);
    await transport.handleRequest(request, response, body.length ? JSON.parse(body) : undefined);
  }
  await withServer(serve, async (url) => {
    const peer = { url, headers: { authorization: 'Bearer k' }, autoApprove: ['mail.send'] };
    await rig().open({}, { mcpServers: { peer } });
    assert.equal(await resultsOf([USER], calls(['mail_send', {}])), ['sent']);
  });
  assert.equal([...keys], ['Bearer k']);
});

/** Its parent thread has gone, so it may stay a zombie until this process ends. */
function hasEnded(pid) {
  return !/^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', pid], { encoding: 'utf8' }).stdout);
}

test('a server over HTTP that has restarted gets a new session, and the call once', async () => {
  const sessions = new Map();
  async function serve(request, response, body) {
    const id = request.headers['mcp-session-id'];
    if (id && !sessions.has(id)) return response.writeHead(404).end();
    let transport = sessions.get(id);
    if (!transport) {
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: () => crypto.randomUUID(),
        onsessioninitialized: (made) => sessions.set(made, transport),
      });
      await createPeer().connect(transport);
    }
    await transport.handleRequest(request, response, body.length ? JSON.parse(body) : undefined);
  }
  await withServer(serve, async (url) => {
    await rig().assistant.close();
    await rig().open({}, { mcpServers: { peer: { url } } });
    for (const a of [1, 2]) {
      assert.equal(await resultsOf([USER], calls(['add', { a, b: 0 }])), [`${a}`]);
      sessions.clear();
    }
  });
});

test('a server over SSE gets its headers with every request', async () => {
  const keys = new Set();
  let transport;
  async function serve(request, response, body) {
    keys.add(request.headers.authorization);
    if (request.method === 'POST') {
      return transport.handlePostMessage(request, response, JSON.parse(body));
    }
    transport = new SSEServerTransport('/messages', response);
    await createPeer().connect(transport);
  }
  await withServer(serve, async (url) => {
    const peer = { url, sse: true, headers: { authorization: 'Bearer k' } };
    await rig().assistant.close();
    await rig().open({}, { mcpServers: { peer } });
    assert.equal(await resultsOf([USER], calls(['add', { a: 2, b: 3 }])), ['5']);
    await transport.close();
  });
  assert.equal([...keys], ['Bearer k']);
});

test('servers that speak only the 2026-07-28 revision work, as a program and through a proxy', async () => {
  const handler = createMcpHandler(createNewPeer, { legacy: 'reject' });
  async function serve({ method, headers }, response, body) {
    const reply = await handler.fetch(new Request('http://mcp.test', { method, headers, body }));
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
  }
  const args = [fileURLToPath(new URL('new-peer.js', import.meta.url)), 'stdio'];
  const programs = [];
  const servers = new McpServers(
    { program: { command: process.execPath, args }, web: { url: 'http://mcp.test' } },
    {
      version: '1',
      warn: assert.unreachable,
      onProgram: (pid, runs) => runs && programs.push(pid),
    },
  );
  async function greetings() {
    const tools = await servers.toolsFor([{ server: 'program' }, { server: 'web' }], []);
    return Promise.all(tools.map((tool) => tool.run({}, new AbortController())));
  }
  try {
    const said = await withServer(serve, (site) => withWebProxy({ site }, greetings));
    assert.equal(said, ['Hello.', 'Hello.']);
  } finally {
    for (const pid of programs) process.kill(pid);
  }
});

test.run();
