import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { OpenAI } from 'openai';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withFolder } from '../../support/folder.js';
import { testWithNats, withNats } from '../../support/nats.js';
import { Cluster } from '../support/cluster.js';
import { LILITH } from '../support/project.js';
import { call, KEY, Provider, TOKEN } from './support.js';

let provider;
test.before(async () => void (provider = await new Provider().start()));
test.after(() => provider.close());

async function firstLine(stream) {
  for await (const line of createInterface(stream)) return line;
}

/** Runs `use(child, url)` against a real `lilith serve`, and gives how it ended on `signal`. */
async function withServe({ folder, flags = [], env, signal }, use) {
  const model = { LILITH_MODEL: 'test-model', OPENAI_BASE_URL: provider.url, OPENAI_API_KEY: KEY };
  const child = spawn(process.execPath, [LILITH, 'serve', '--port', '0', ...flags], {
    cwd: folder,
    env: { LILITH_HOME: join(folder, 'home'), LILITH_EMBEDDING_MODEL: 'off', ...model, ...env },
  });
  const ended = once(child, 'exit');
  try {
    const url = await firstLine(child.stdout);
    assert.match(url, /^http:\/\/127\.0\.0\.1:\d+$/);
    await use(child, url);
  } finally {
    child.kill(signal);
    await ended;
  }
  return ended;
}

/** Tells a fact, and has it retracted: in words when streamed, and else unnamed and by the route. */
async function checkRecallAndRetraction(url, token, stream) {
  const client = new OpenAI({ baseURL: `${url}/v1`, apiKey: token });
  const user = stream ? 'ann' : undefined;
  async function converse(content) {
    const request = { model: 'test-model', user, messages: [{ role: 'user', content }] };
    const { completions } = client.chat;
    const reply = await (stream
      ? completions.stream(request).finalChatCompletion()
      : completions.create(request));
    assert.is(reply.choices[0].message.content, 'Hello.');
    return reply.nm2;
  }

  const { learn } = await converse('My home city is Tromso.');
  await converse('What is my home city?');
  assert.match(provider.prompt, 'Tromso');

  const retraction = { user: 'bo', record_id: learn.written[0].record_id };
  if (stream) await converse('Forget my home city.');
  else await call(url, 'POST /v1/nm2/retract', retraction, { authorization: `Bearer ${token}` });
  await converse('What is my home city?');
  assert.not.match(provider.prompt, 'Tromso');
}

test("the openai client has one conversation's fact in the next prompt, until it is retracted", () =>
  withFolder({}, async (folder) => {
    const ending = await withServe(
      { folder, flags: ['--user', 'bo'], signal: 'SIGINT' },
      async (child, url) => {
        const [token] = /\b[\da-f]{48}$/.exec(await firstLine(child.stderr));
        for (const stream of [false, true]) await checkRecallAndRetraction(url, token, stream);
      },
    );
    assert.equal(ending, [0, null]);
  }));

testWithNats(test)('it does so on a cluster too, beside a memory node', () =>
  withNats({}, (nats) =>
    withFolder({}, async (folder) => {
      const cluster = new Cluster(
        { folder, env: {}, path: (name) => join(folder, name) },
        nats.url,
      );
      const flags = ['--nats', nats.url];
      const options = { folder, flags, env: { LILITH_TOKEN: TOKEN }, signal: 'SIGTERM' };
      try {
        await cluster.node(['--role', 'memory']);
        const ending = await withServe(options, (_, url) =>
          checkRecallAndRetraction(url, TOKEN, true),
        );
        assert.equal(ending, [0, null]);
      } finally {
        await cluster.close();
      }
    }),
  ),
);

test('a server that would be its own model does not start', () =>
  withFolder({}, (cwd) => {
    const env = {
      LILITH_HOME: cwd,
      LILITH_EMBEDDING_MODEL: 'off',
      LILITH_MODEL: 'm',
      OPENAI_BASE_URL: provider.url,
    };
    const flags = ['serve', '--host', 'localhost', '--port', new URL(provider.url).port];
    const { status, stderr } = spawnSync(process.execPath, [LILITH, ...flags], { cwd, env });
    assert.is(status, 2);
    assert.match(String(stderr), "this server's own address");
  }));

test.run();
