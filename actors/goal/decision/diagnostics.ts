import type { Observer } from '../../../protocol/goal/messages.js';
import type { Draft } from '../rules/draft.js';
import { isClosed, isWork, type Checked } from '../../../protocol/goal/state.js';
import { missingCapabilities } from './frontier.js';
import type { Diagnostics, GoalStatus } from './shape.js';

const WARNINGS = [
  {
    code: 'no_check',
    message: "With no check, the agent's word is taken that the work is done.",
    appliesTo: ({ check }: Checked) => check === undefined,
  },
  {
    code: 'check_only_proposed',
    message: "A model's check is not run until the user sets it.",
    appliesTo: ({ proposed_check }: Checked) => proposed_check !== undefined,
  },
];

/** All that a decision was made from, and what a person should know about it. */
export function diagnosticsOf(draft: Draft, status: GoalStatus, observer: Observer): Diagnostics {
  const { goal, todos, recent } = draft;
  const work = todos.filter((todo) => isWork(todo) && !isClosed(todo));
  const available = observer.capabilities;
  const missing = [...new Set(work.flatMap((todo) => missingCapabilities(todo, available)))];
  const unfinished = goal.completed_at ? [] : [{ ...goal, todo_id: 'goal' }, ...work];
  const warnings = WARNINGS.map(({ appliesTo, ...warning }) => ({
    ...warning,
    subjects: unfinished.filter(appliesTo).map(({ todo_id }) => todo_id),
  })).filter(({ subjects }) => subjects.length > 0);
  return { ...status, capabilities: { available, missing }, warnings, recent_history: recent };
}
