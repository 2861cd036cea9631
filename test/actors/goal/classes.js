import { TestGoal } from './support.js';

const TODOS = [
  ['Move the CSV reader behind the new interface', 'src/csv'],
  ['Move the JSON reader behind the new interface', 'src/json'],
  ['Report bad rows with their line numbers', 'src/errors'],
  ['Describe the new interface in the manual', 'docs'],
];

/** A small goal that was planned, and has had a turn for each of its four todos. */
function underWay() {
  const objective = 'Give all file readers one streaming interface.';
  const goal = new TestGoal({ objective, guards: ['Keep the public API as it is.'] });
  goal.turn('planned', { todos: TODOS.map(([text, scope]) => ({ text, write_scope: [scope] })) });
  for (const [text] of TODOS) goal.turn('done', { summary: `Done: ${text.toLowerCase()}.` });
  return goal;
}

const NEXT = 'Remove the old readers';

/** What happens to a goal, for each class of decision to come of it. */
const EVENTS = {
  delivery: (goal) => goal.add(NEXT),
  monitor_quiet_skip(goal) {
    goal.add('Watch the nightly build', { every_seconds: 3600 });
    goal.turn('unchanged');
  },
  user_gate(goal) {
    goal.add(NEXT);
    goal.send('openGate', { question: 'May the old readers go?' });
  },
  capability_gate: (goal) => goal.add(NEXT, { required_capabilities: ['cargo'] }),
  workspace_guard(goal) {
    goal.add(NEXT);
    goal.begin('bob');
    goal.wait(300);
  },
  autonomous_replan(goal) {
    goal.add(NEXT);
    for (let count = 0; count < 3; count++) goal.turn(undefined, { problem: 'The check failed.' });
  },
  successor_replan: () => {},
  blocked(goal) {
    goal.add(NEXT);
    goal.turn('blocked', { summary: 'Two plugins still use them.' });
  },
  throttled(goal) {
    goal.add(NEXT);
    goal.send('update', { quota_turns: 1 });
  },
};

export const CLASS_NAMES = Object.keys(EVENTS);

export function decisionOfClass(name, goal = underWay()) {
  EVENTS[name](goal);
  return goal.decide();
}
