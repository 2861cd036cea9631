import { renderSummary } from './envelope/summary.js';
import type { Observer } from '../../protocol/goal/messages.js';
import type { Draft } from './rules/draft.js';
import type { Todo } from '../../protocol/goal/state.js';
import { classify } from './decision/classify.js';
import { diagnosticsOf } from './decision/diagnostics.js';
import type { Decision } from './decision/shape.js';
import { statusOf } from './decision/status.js';
import { termsOf } from './decision/terms.js';

export const RECENT_ROWS = 20;
const MAX_EVIDENCE = 12;

/** A pure function: whether this agent should run now, and on what terms. */
export function decide(draft: Draft, observer: Observer): Decision {
  const status = statusOf(draft, observer.agent_id);
  const frontier = [...status.gates, ...status.todos].map((todo) => ({
    todo,
    standing: todo.standing,
  }));
  const verdict = classify(draft, frontier, observer);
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

/** The last turn on the same work, and then the todos that were closed most lately. */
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
