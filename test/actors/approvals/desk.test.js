import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { approvalDesk } from '../../../dist/actors/approvals/desk.js';

function desk() {
  const entries = new Map();
  const keyspace = {
    get: async (key) => entries.get(key),
    getMany: async (keys) => keys.map((key) => entries.get(key)),
    list: async (prefix) => [...entries].filter(([key]) => key.startsWith(prefix)),
    set: (key, value) => entries.set(key, value),
    delete: (key) => entries.delete(key),
  };
  const send = (command) =>
    approvalDesk.receive(command, { keyspace, step: (_, __, run) => run() });
  return {
    entries,
    ask: (id, folder = '/a') =>
      send({ type: 'request', request: { id, tool: 't', action: 'ls', folder }, canWait: true }),
    answer: (id, answer) => send({ type: 'answer', id, answer }),
  };
}

test('settled questions stop taking more room, and the first answer to a recent one stands', async () => {
  const { entries, ask, answer } = desk();
  const sizes = [];
  for (let number = 1; number <= 2400; number++) {
    await ask(`${number}`);
    await answer(`${number}`, 'deny');
    if (number % 1200 === 0) sizes.push(entries.size);
  }
  assert.is(sizes[0], sizes[1]);
  assert.is(await answer('2000', 'once'), 'denied');
});

test('"always" also answers the same question from other work, but not in another folder', async () => {
  const { ask, answer } = desk();
  for (const [id, folder] of [['1'], ['2'], ['3', '/b']]) await ask(id, folder);
  await answer('1', 'always');
  assert.equal([await answer('2', 'deny'), await answer('3', 'deny')], ['allowed', 'denied']);
});

test.run();
