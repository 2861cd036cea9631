import { decide, RECENT_ROWS } from '../../../dist/actors/goal/decision/decide.js';
import { apply } from '../../../dist/actors/goal/apply.js';
import { draftAt } from '../../../dist/actors/goal/rules/draft.js';

/** A goal's real rules, under a clock that the test moves. */
export class TestGoal {
  rows = [];
  #time = Date.parse('2026-03-01T09:00:00Z');
  #turns = 0;

  constructor(fields = {}) {
    this.send('create', { goal_id: 'demo', objective: 'Ship it.', folder: '/project', ...fields });
  }

  send(type, input, by = 'user') {
    const { state, rows, result } = apply(this.state, { type, by, input }, this.#moment());
    this.state = state;
    this.rows.push(...rows);
    return result;
  }

  /** The code of the refusal, or 'accepted'. */
  refusal(type, input, by) {
    try {
      this.send(type, input, by);
      return 'accepted';
    } catch (error) {
      if (error.name !== 'GoalRefusal') throw error;
      return error.code;
    }
  }

  add(text, fields = {}) {
    return this.send('addTodo', { text, ...fields }).todo_id;
  }

  wait(seconds) {
    this.#time += seconds * 1000;
  }

  now() {
    return draftAt(this.state, this.#moment());
  }

  todo(id) {
    return this.now().todos.find(({ todo_id }) => todo_id === id);
  }

  decide(agent_id = 'ada', capabilities = []) {
    return decide(this.now(), { agent_id, capabilities });
  }

  begin(agent_id = 'ada') {
    const turn_id = `turn-${++this.#turns}`;
    const terms = { capabilities: [], home: 'here', ttl_seconds: 300, full_decision: false };
    return this.send('beginTurn', { turn_id, agent_id, ...terms });
  }

  settle({ turn_id }, outcome, { todos, summary = 'As asked.', ...findings } = {}) {
    const writeback = outcome && { outcome, summary, todos };
    return this.send('settleTurn', { turn_id, writeback, capabilities: [], ...findings });
  }

  turn(outcome, details) {
    return this.settle(this.begin(), outcome, details);
  }

  #moment() {
    return { clock: new Date(this.#time).toISOString(), recent: this.rows.slice(-RECENT_ROWS) };
  }
}

export function fenceOf({ todo_id, owner, idempotency_key, version }) {
  return { todo_id, agent_id: owner, idempotency_key, expected_version: version };
}
