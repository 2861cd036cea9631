// Decides from a goal's state whether an agent should run now, on which todo and within what limits.
// Everything in this folder is a pure function.
import type { Observer } from '../../../protocol/goal/messages.js';
import { isClosed, isWork, type Checked, type Todo } from '../../../protocol/goal/state.js';
import { classify } from './classify.js';
import type { Decision, Diagnostics, GoalStatus } from './types.js';
import { missingCapabilities, statusOf } from './status.js';
import { termsOf } from './terms.js';
import { renderSummary } from './envelope.js';
import type { Draft } from '../rules/draft.js';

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
export const RECENT_ROWS = 20;
const MAX_EVIDENCE = 12;

/** A pure function: whether this agent should run now, and on what terms. */
export function decide(draft: Draft, observer: Observer): Decision {
  const status = statusOf(draft, observer.agent_id);
  const verdict = classify(draft, [...status.gates, ...status.todos], observer);
  const { duty, todo, reason } = verdict;
  const terms = termsOf(draft, verdict, observer);
  const failures = duty ? (todo ?? draft.goal).failures : 0;
  const fields = {
    actor: duty ? 'agent' : verdict.decision === 'user_gate' ? 'user' : 'nobody',
    action: terms.effective_action,
    todo: todo?.todo_id ?? 'none',
    scheduler: terms.scheduler.action,
    ...(failures > 0 && { failed_turns: String(failures) }),
  };
  return {
    schema_version: 'lilith_decision_v0',
    goal_id: draft.goal.goal_id,
    decided_at: draft.now,
    reason,
    duty,
    ...terms,
    action_packet: { summary: renderSummary(fields), fields },
    evidence: duty ? evidenceFor(draft, todo) : [],
    diagnostics: diagnosticsOf(draft, status, observer),
  };
}

/** The last turn on the same work, and then the todos that were closed most recently. */
function evidenceFor({ goal, todos }: Draft, todo?: Todo): Decision['evidence'] {
  const { last_result, failures } = todo ?? goal;
  const source = failures > 0 ? 'why the last turn failed' : 'the last turn';
  const closed = todos
    .filter(({ closed_at, task_class }) => closed_at && task_class !== 'user_gate')
    .sort((left, right) => (right.closed_at ?? '').localeCompare(left.closed_at ?? ''))
    .map(({ todo_id, status, text, note, last_result: result }) => ({
      source: `${todo_id}, ${status}`,
      text: [text, note ?? result].filter(Boolean).join(' => '),
    }));
  return [...(last_result ? [{ source, text: last_result }] : []), ...closed].slice(
    0,
    MAX_EVIDENCE,
  );
}

/** All that a decision was made from, and what a person should know about it. */
function diagnosticsOf(draft: Draft, status: GoalStatus, observer: Observer): Diagnostics {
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
