import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { TestGoal } from './support.js';

const spent = (goal) => goal.decide().diagnostics.quota.spent;

test("quota is spent once, and only for a turn that passed the user's check", () => {
  const goal = new TestGoal();
  goal.add('Fix it', { check: 'make test' });

  assert.is(goal.turn(undefined).outcome, 'invalid');
  assert.is(goal.turn('done', { passed_check: 'true' }).outcome, 'invalid');
  assert.equal([goal.todo('t1').status, spent(goal)], ['open', 0]);
  const turn = goal.begin();
  goal.settle(turn, 'done', { passed_check: 'make test' });
  assert.throws(() => goal.settle(turn, 'done', { passed_check: 'make test' }), /has ended/);
  assert.equal([goal.todo('t1').status, spent(goal)], ['done', 1]);
});

test('turns under way count against the quota, which recovers with time', () => {
  const goal = new TestGoal({ quota_turns: 1, quota_window_seconds: 600 });
  for (const name of ['a', 'b']) goal.add(name, { write_scope: [name] });

  const turn = goal.begin('ada');
  assert.is(goal.begin('bob'), null);
  goal.settle(turn, 'done');
  assert.is(goal.decide().scheduler.not_before, '2026-03-01T09:10:00.000Z');
  goal.wait(600);
  assert.is(goal.decide().decision, 'delivery');
});

test("an agent cannot give a check, answer a gate, change the terms or close the user's check", () => {
  const goal = new TestGoal({ write_scope: ['src'] });
  const wide = [{ text: 'Widen', write_scope: ['{src,docs}'] }];

  assert.match(goal.turn('planned', { todos: wide }).summary, "outside the goal's scope");
  goal.turn('planned', { todos: [{ text: 'One', check: 'echo planned' }] });
  goal.send('addTodo', { text: 'Two', check: 'echo added' }, 'agent');
  assert.equal([goal.todo('t1').check, goal.todo('t2').check], [undefined, undefined]);
  assert.is(goal.decide().writeback.check, undefined);

  goal.send('updateTodo', { todo_id: 't1', check: 'make' });
  goal.send('updateTodo', { todo_id: 't1', check: 'true' }, 'agent');
  assert.is(goal.decide().writeback.check, 'make');
  for (const status of ['done', 'deferred']) {
    assert.is(goal.refusal('moveTodo', { todo_id: 't1', status }, 'agent'), 'check_required');
  }
  goal.send('openGate', { question: 'Go?' });
  const approval = { gate_id: 'g1', decision: 'approve' };
  assert.is(goal.refusal('answerGate', approval, 'agent'), 'user_required');
  assert.is(goal.refusal('moveTodo', { todo_id: 'g1', status: 'done' }, 'agent'), 'todo_not_work');
  assert.is(goal.refusal('update', { quota_turns: 999 }, 'agent'), 'user_required');
});

test("an agent's question holds its todo, and the answer binds the next turn", () => {
  const goal = new TestGoal();
  goal.add('Deploy');

  goal.turn('needs_user', { summary: 'Which port?' });
  assert.equal(goal.decide().user.actions, ['g1: Which port?']);
  assert.is(goal.refusal('moveTodo', { todo_id: 't1', status: 'done' }), 'todo_held');
  goal.send('answerGate', { gate_id: 'g1', decision: 'reject' });
  assert.is(goal.decide().decision, 'blocked');
  goal.send('answerGate', { gate_id: 'g1', decision: 'approve', note: 'Port 8080.' });
  assert.match(goal.begin().task, 'Port 8080.');
});

test('an approval binds with all the conditions of its question, however long', () => {
  const goal = new TestGoal();
  const question = `May I drop ${'one more table, '.repeat(50)}but only after a backup?`;
  goal.add('Migrate');
  goal.send('openGate', { question });

  goal.send('answerGate', { gate_id: 'g1', decision: 'approve' });
  assert.match(JSON.parse(goal.begin().task).boundary.guards[0], question);
});

test('the full decision says which programs were found, and which work nothing checks', () => {
  const goal = new TestGoal({ check: 'make' });
  goal.add('Build', { required_capabilities: ['cargo', 'git'], check: 'make' });
  assert.equal(goal.decide().diagnostics.warnings, []);
  goal.send('addTodo', { text: 'Tidy', check: 'true' }, 'agent');

  const { capabilities, warnings } = goal.decide('ada', ['git']).diagnostics;
  assert.equal(capabilities, { available: ['git'], missing: ['cargo'] });
  assert.equal(
    warnings.map(({ code, subjects }) => [code, subjects]),
    [
      ['no_check', ['t2']],
      ['check_only_proposed', ['t2']],
    ],
  );
});

test('a turn whose lease ran out resumes, unless another agent has had its todo', () => {
  const goal = new TestGoal();
  goal.add('Edit');
  const { turn_id } = goal.begin('ada');

  goal.wait(3600);
  assert.not.ok(goal.send('resumeTurn', { turn_id }).is_lost);
  goal.wait(3600);
  const repair = goal.begin('bob');
  assert.is(repair.duty, 'repair_workspace');
  assert.ok(goal.send('resumeTurn', { turn_id }).is_lost);
  assert.equal([goal.settle({ turn_id }, 'done').outcome, spent(goal)], ['lost', 0]);
  goal.settle(repair, 'done');
  assert.is(goal.begin('bob').duty, 'deliver');
});

test('however an agent behaves, a goal stops asking for turns long before its quota ends', () => {
  const plan = { todos: [{ text: 'More' }] };
  const agents = {
    babbles: () => [undefined],
    'plans, and then babbles': (isPlan) => (isPlan ? ['planned', plan] : [undefined]),
    'never finishes': (isPlan) => (isPlan ? ['planned', plan] : ['progress']),
    'always finds more': (isPlan) => (isPlan ? ['planned', plan] : ['done']),
  };
  for (const [name, reply] of Object.entries(agents)) {
    const goal = new TestGoal({ quota_turns: 10_000 });
    for (let turns = 0; goal.decide().should_run; turns++) {
      assert.ok(turns < 60, `an agent that ${name} goes on`);
      goal.turn(...reply(goal.decide().replan_action_packet));
    }
    assert.ok(['user_gate', 'blocked'].includes(goal.decide().decision), name);
  }
});

test('a monitor is due again after its interval', () => {
  const goal = new TestGoal();
  goal.add('Watch the build', { every_seconds: 600 });

  goal.turn('unchanged');
  assert.is(goal.begin(), null);
  goal.wait(600);
  assert.is(goal.begin().duty, 'monitor');
});

test.run();
