import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { hygieneOf } from '../../../dist/actors/goal/hygiene.js';
import { TestGoal } from './support.js';

const CONTROLLER = [{ classification: 'quota_spend' }, { classification: 'state_refreshed' }];
const ROWS = [
  ...CONTROLLER,
  { classification: 'quota_raised', operator_gate: { decision: 'approve' } },
  { classification: 'a', recommended_action: 'fix  it', delivery_outcome: 'outcome_gap' },
  { classification: 'a', recommended_action: ' fix it', delivery_outcome: 'surface_only' },
  { classification: 'a', recommended_action: 'test it', material_change: true },
  { classification: 'a', delivery_outcome: 'primary_goal_outcome' },
];

test('the seven ratios count each row in the first channel that fits it', () => {
  const chars = (rows) => rows.map((row) => JSON.stringify(row)).join('').length;
  const { metrics, channels, delta } = hygieneOf(ROWS, 100);

  assert.equal(channels, { human_decision: 1, controller: 2, outcome: 2, task_event: 2 });
  assert.equal(metrics, {
    controller_event_ratio: 0.2857,
    compact_controller_char_ratio: Number((chars(CONTROLLER) / chars(ROWS)).toFixed(4)),
    non_material_event_ratio: 0.4286,
    learning_action_coverage: 0.6,
    learning_outcome_coverage: 0.6,
    decision_anchor_coverage: 0.4,
    duplicate_learning_action_ratio: 0.3333,
  });
  assert.is(delta, null);
  assert.equal(Object.values(hygieneOf([], 5).metrics), Array(7).fill(0));
});

test('the change is from as many rows just before the window', () => {
  const { previous, delta } = hygieneOf(ROWS, 3);

  assert.is(previous.metrics.controller_event_ratio, 0.3333);
  assert.is(delta.controller_event_ratio, -0.3333);
  assert.is(delta.learning_action_coverage, 0.1667);
});

test("a goal's history holds none of the words of its users, agents or checks", () => {
  const planted = 'PLANTED sk-secret /home/ada/private';
  const goal = new TestGoal({ objective: planted, folder: planted, guards: [planted] });
  goal.add(planted, { check: planted, write_scope: ['PLANTED'] });
  goal.turn(undefined, { problem: planted });
  goal.turn('needs_user', { summary: planted });
  goal.send('answerGate', { gate_id: 'g1', decision: 'approve', note: planted });
  goal.send('acquireLease', { todo_id: 't1', agent_id: 'ada', idempotency_key: planted });
  goal.send('moveTodo', { todo_id: 't1', status: 'deferred', note: planted });
  goal.turn('planned', { summary: planted, todos: [{ text: planted }] });

  assert.not.match(JSON.stringify(goal.rows), /PLANTED|sk-|\//);
  assert.is(hygieneOf(goal.rows, 100).metrics.duplicate_learning_action_ratio, 0.3333);
});

test.run();
