import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { isInScope } from '../../../dist/agent/tools/permissions/write-scope.js';
import { fenceOf, TestGoal } from './support.js';

const ADA = { todo_id: 't1', agent_id: 'ada', idempotency_key: 'k1', write_scope: ['src/'] };
const BOB = { todo_id: 't2', agent_id: 'bob', idempotency_key: 'k2', write_scope: ['src/*.ts'] };

function leased(fields) {
  const goal = new TestGoal(fields);
  goal.add('One');
  goal.add('Two');
  const lease = goal.send('acquireLease', ADA);
  return { goal, lease, fence: fenceOf(lease) };
}

test('a key gives the same lease again, and never one on other terms', () => {
  const { goal, lease } = leased();

  assert.equal([lease.version, lease.epoch, lease.ttl_seconds], [1, 1, 2700]);
  const again = goal.send('acquireLease', { ...ADA, write_scope: ['./src/**'] });
  assert.equal(again, { ...lease, idempotent: true });
  for (const terms of [{ write_scope: ['lib'] }, { ttl_seconds: 60 }]) {
    assert.is(goal.refusal('acquireLease', { ...ADA, ...terms }), 'idempotency_key_reuse');
  }
  for (const rival of [{ agent_id: 'bob' }, { idempotency_key: 'k2' }]) {
    assert.is(goal.refusal('acquireLease', { ...ADA, ...rival }), 'todo_lease_conflict');
  }
  assert.is(goal.refusal('acquireLease', BOB), 'write_scope_conflict');
  assert.is(goal.refusal('acquireLease', { ...BOB, ttl_seconds: 86_401 }), 'invalid_input');
});

test('a key is spent once its lease has ended, and epochs never repeat', () => {
  const { goal, fence } = leased();

  goal.wait(2700);
  assert.is(goal.refusal('renewLease', fence), 'lease_not_active');
  assert.is(goal.refusal('moveTodo', { ...fence, status: 'done' }), 'lease_not_active');
  assert.is(goal.refusal('acquireLease', ADA), 'idempotency_key_reuse');
  const second = goal.send('acquireLease', { ...ADA, idempotency_key: 'k2' });
  assert.is(goal.send('releaseLease', fenceOf(second)).idempotent, false);
  assert.is(goal.send('releaseLease', fenceOf(second)).idempotent, true);
  assert.is(goal.refusal('acquireLease', ADA), 'idempotency_key_reuse');
  assert.is(goal.send('acquireLease', { ...ADA, idempotency_key: 'k3' }).epoch, 3);
});

test('renewing, transferring, releasing and completing need the owner, key and version', () => {
  const { goal, fence } = leased();
  const heir = { to_agent_id: 'bob', new_idempotency_key: 'k2' };
  const uses = {
    renewLease: {},
    releaseLease: {},
    transferLease: heir,
    moveTodo: { status: 'done' },
  };

  for (const [type, input] of Object.entries(uses)) {
    const refusal = (wrong) => goal.refusal(type, { ...fence, ...input, ...wrong });
    assert.is(refusal({ agent_id: 'bob' }), 'lease_cas_mismatch');
    assert.is(refusal({ idempotency_key: 'k9' }), 'lease_cas_mismatch');
    assert.is(refusal({ expected_version: undefined }), 'version_required');
    assert.is(refusal({ expected_version: 2 }), 'version_mismatch');
  }
  assert.is(goal.refusal('moveTodo', { todo_id: 't1', status: 'done' }), 'lease_fence_required');
  const sameKey = { ...fence, ...heir, new_idempotency_key: 'k1' };
  assert.is(goal.refusal('transferLease', sameKey), 'idempotency_key_reuse');

  const renewed = goal.send('renewLease', fence);
  assert.equal([renewed.version, renewed.epoch], [2, 1]);
  const moved = goal.send('transferLease', { ...fenceOf(renewed), ...heir });
  assert.equal([moved.owner, moved.version, moved.epoch], ['bob', 3, 2]);
  assert.is(goal.send('moveTodo', { ...fenceOf(moved), status: 'done' }).status, 'done');
});

test('a lease that has lost its warrant is void, and stays so when the warrant returns', () => {
  const ways = [
    [
      'moveTodo',
      { todo_id: 't1', status: 'blocked' },
      'moveTodo',
      { todo_id: 't1', status: 'open' },
    ],
    ['claimTodo', { todo_id: 't1', agent_id: 'bob' }, 'unclaimTodo', { todo_id: 't1' }],
    ['update', { agents: ['bob'] }, 'update', { agents: [] }],
    [
      'openGate',
      { question: '?', blocks: ['t1'] },
      'answerGate',
      { gate_id: 'g1', decision: 'approve' },
    ],
  ];
  for (const [take, taking, restore, restoring] of ways) {
    const { goal, fence } = leased();
    goal.send(take, taking);
    goal.send('acquireLease', BOB);
    goal.send(restore, restoring);
    assert.is(goal.refusal('renewLease', fence), 'lease_not_active', take);
  }
});

test('a node whose clock is behind cannot bring a lease back', () => {
  const { goal, fence } = leased();
  goal.wait(2700);
  goal.send('acquireLease', BOB);
  goal.wait(-2000);

  assert.is(goal.refusal('renewLease', fence), 'lease_not_active');
});

test('only an open todo can be claimed, by one agent, for good', () => {
  const goal = new TestGoal({ agents: ['ada', 'bob', 'eve'] });
  goal.add('One', { excluded_agents: ['eve'] });
  const claim = (agent_id) => goal.refusal('claimTodo', { todo_id: 't1', agent_id }, 'agent');

  assert.equal([claim('zed'), claim('eve')], ['agent_not_registered', 'agent_excluded']);
  assert.equal([claim('ada'), claim('ada')], ['accepted', 'accepted']);
  goal.wait(1e7);
  assert.is(claim('bob'), 'todo_claimed');
  assert.is(goal.refusal('unclaimTodo', { todo_id: 't1', agent_id: 'bob' }), 'todo_claimed');
  goal.send('unclaimTodo', { todo_id: 't1', agent_id: 'ada', to_agent_id: 'bob' }, 'agent');
  assert.is(claim('bob'), 'accepted');
  for (const status of ['blocked', 'deferred']) {
    goal.send('moveTodo', { todo_id: 't1', status });
    assert.is(claim('bob'), 'todo_not_open');
  }
  assert.is(goal.refusal('moveTodo', { todo_id: 't1', status: 'open' }), 'todo_closed');
});

test('soft_claim allows no lease, and hard_lease no handoff or completion without one', () => {
  assert.throws(() => leased({ handoff_mode: 'soft_claim' }), /allows no lease/);
  const { goal, fence } = leased({ handoff_mode: 'hard_lease' });

  assert.is(goal.refusal('claimTodo', { todo_id: 't1', agent_id: 'bob' }), 'lease_fence_required');
  assert.is(goal.refusal('moveTodo', { todo_id: 't2', status: 'done' }), 'lease_fence_required');
  assert.is(goal.send('claimTodo', fence).claimed_by, 'ada');
});

test('no order of commands and clocks gives one path to two leases', () => {
  const SCOPES = ['.', 'src', 'src/a', 'src/*', 'lib/', './lib/b', '{src,lib}/b', 'docs'];
  const PATHS = ['src/a', 'src/b', 'lib/b', 'docs/c'];
  const step = fc.record({
    kind: fc.constantFrom('acquire', 'acquire', 'renew', 'transfer', 'move', 'claim', 'wait'),
    todo_id: fc.constantFrom('t1', 't2', 't3'),
    agent_id: fc.constantFrom('ada', 'bob'),
    scope: fc.constantFrom(...SCOPES),
    flip: fc.boolean(),
  });
  const property = fc.property(fc.array(step, { minLength: 25, maxLength: 25 }), (steps) => {
    const goal = new TestGoal();
    for (const text of ['One', 'Two', 'Three']) goal.add(text);
    for (const [index, { kind, todo_id, agent_id, scope, flip }] of steps.entries()) {
      const held = goal.state.leases.find((lease) => lease.todo_id === todo_id);
      const [key, who] = [`k${index}`, { todo_id, agent_id }];
      const commands = {
        acquire: ['acquireLease', { ...who, idempotency_key: key, write_scope: [scope] }],
        renew: held && ['renewLease', fenceOf(held)],
        transfer: held && [
          'transferLease',
          { ...fenceOf(held), to_agent_id: agent_id, new_idempotency_key: key },
        ],
        move: ['moveTodo', { todo_id, status: flip ? 'open' : 'blocked' }],
        claim: flip ? ['claimTodo', who] : ['unclaimTodo', { todo_id }],
      };
      if (commands[kind]) goal.refusal(...commands[kind]);
      else goal.wait(flip ? 2000 : -1500);

      const active = goal.state.leases.filter(({ status }) => status === 'active');
      for (const path of PATHS) {
        assert.ok(active.filter(({ write_scope }) => isInScope(path, write_scope)).length <= 1);
      }
    }
  });
  fc.assert(property, { seed: 6, numRuns: 40 });
});

test.run();
