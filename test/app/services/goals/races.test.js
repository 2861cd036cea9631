import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { audit } from '../../../../dist/app/services/goals/audit.js';
import { Goals, openGoalHost } from '../../../../dist/app/services/goals/goals.js';
import { fenceOf } from '../../../actors/goal/support.js';
import { withFolder } from '../../../support/folder.js';
import { testWithNats, withNats } from '../../../support/nats.js';

const ROUNDS = 3;
/** Each scope, and which of three files it admits. */
const SCOPES = [
  ['src', 'ab'],
  ['./src/a.ts', 'a'],
  ['src/*.ts', 'ab'],
  ['src/b.ts', 'b'],
  ['{docs,src/b.ts}', 'bc'],
  ['docs/**', 'c'],
];

/** Twelve agents on two runtimes ask at once, two for each todo. The winners then let go. */
async function race(folder, homes, nats) {
  const open = (home) => openGoalHost({ LILITH_HOME: join(folder, home) }, { nats });
  const hosts = [await open(homes[0]), await open(homes[1])];
  try {
    const clients = hosts.map((host) => new Goals(host));
    const { goal_id } = await clients[0].create({ objective: 'Race.', folder });
    await Promise.all(SCOPES.map(([text]) => clients[1].send(goal_id, 'addTodo', { text })));

    for (let round = 0; round < ROUNDS; round++) {
      const asks = Array.from({ length: 2 * SCOPES.length }, async (_, agent) => {
        const place = (Math.floor(agent / 2) + round) % SCOPES.length;
        const [scope, files] = SCOPES[place];
        const who = { agent_id: `a${agent}`, idempotency_key: `k${round}-${agent}` };
        const request = { ...who, todo_id: `t${place + 1}`, write_scope: [scope] };
        return { files, lease: await clients[agent % 2].send(goal_id, 'acquireLease', request) };
      });
      const answers = await Promise.allSettled(asks);
      const winners = answers.flatMap(({ value }) => value ?? []);
      for (const { code } of answers.flatMap(({ reason }) => reason ?? [])) {
        assert.match(code, /^(todo_lease|write_scope)_conflict$/);
      }

      const held = winners.flatMap(({ files }) => [...files]).sort();
      assert.equal(held, ['a', 'b', 'c'], 'each file has exactly one holder');
      const { leases } = await clients[round % 2].status(goal_id);
      assert.is(leases.filter(({ status }) => status === 'active').length, winners.length);
      await Promise.all(
        winners.map(({ lease }) =>
          clients[round % 2].send(goal_id, 'releaseLease', fenceOf(lease)),
        ),
      );
    }
  } finally {
    await Promise.all(hosts.map((host) => host.close()));
  }
}

test('racing agents on one home never hold overlapping leases', () =>
  withFolder({}, (folder) => race(folder, ['home', 'home'])));

testWithNats(test)('racing agents in a cluster never hold overlapping leases', () =>
  withNats({}, ({ url }) => withFolder({}, (folder) => race(folder, ['one', 'two'], url))),
);

testWithNats(test)('commands that end while others wait are all answered, and act once', () =>
  withNats({}, ({ url }) =>
    withFolder({}, async (folder) => {
      const open = (home) => openGoalHost({ LILITH_HOME: join(folder, home) }, { nats: url });
      const rowsOfGoal = async () =>
        (await audit({ LILITH_HOME: folder }, { goal_id: 'g' }, { limit: 100, nats: url })).rows;
      await rowsOfGoal().then(assert.unreachable, (error) =>
        assert.match(error.message, 'none of'),
      );

      const first = await open('first');
      await new Goals(first).create({ goal_id: 'g', objective: 'Race.', folder });
      await first.close();
      const hosts = await Promise.all(['a', 'b', 'c'].map(open));
      const addAndEnd = async (host, place) => {
        const add = () => new Goals(host).send('g', 'addTodo', { text: 'Work.' });
        await Promise.all(Array.from({ length: 1 + 4 * place }, add)).finally(() => host.close());
      };
      await Promise.all(hosts.map(addAndEnd));

      assert.is(await rowsOfGoal(), 1 + 1 + 5 + 9);
    }),
  ),
);

test.run();
