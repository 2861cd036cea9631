import { MAX_TASK_CHARS } from '../../protocol/skills.js';
import { decide } from './decide.js';
import { quotaOf } from './decision/quota.js';
import type { Decision } from './decision/shape.js';
import { envelopeOf } from './envelope/envelope.js';
import { actionLabel } from '../../protocol/goal/history.js';
import type { BeginTurn } from '../../protocol/goal/messages.js';
import { refuse } from '../../protocol/goal/refusal.js';
import { PLAN, todoIn, turnIn, type Turn } from '../../protocol/goal/state.js';
import { log, type Draft } from './rules/draft.js';
import { isWarranted, leaseOf } from './rules/lapse.js';
import { conflictWith, grant } from './rules/leases.js';

/** A lost turn is kept so that its runner can tidy up after it, but that runner may be gone. */
const MAX_LOST_TURNS = 50;

/** Decides, leases and projects at one moment. Null if the decision is not to run. */
export function beginTurn(draft: Draft, input: BeginTurn): Turn | null {
  const { turn_id, agent_id, home, ttl_seconds } = input;
  const decision = decide(draft, input);
  const { duty, action, boundary } = decision;
  if (!duty) return null;

  const todo_id = action.selected_todo?.todo_id ?? PLAN;
  const { write_scope } = boundary;
  const terms = { todo_id, owner: agent_id, idempotency_key: turn_id, write_scope, ttl_seconds };
  const turn: Turn = {
    turn_id,
    agent_id,
    home,
    todo_id,
    epoch: grant(draft, terms).epoch,
    duty,
    action: actionLabel(decision.effective_action, action.primary_action),
    primary_action: action.primary_action,
    ...viewOf(decision, input.full_decision),
  };
  const forgotten = draft.turns.filter(({ is_lost }) => is_lost).slice(MAX_LOST_TURNS);
  draft.turns = [...draft.turns.filter((old) => !forgotten.includes(old)), turn];
  log(draft, { classification: 'quota_should_run', todo_id, agent_id });
  return turn;
}

function viewOf(decision: Decision, isFull: boolean): Pick<Turn, 'view' | 'task'> {
  if (!isFull) {
    const envelope = envelopeOf(decision);
    if (envelope.ok) return { view: 'turn_envelope', task: JSON.stringify(envelope) };
  }
  const task = JSON.stringify(isFull ? decision : { ...decision, diagnostics: undefined });
  if (task.length > MAX_TASK_CHARS) {
    refuse('decision_too_large', `The decision is over ${MAX_TASK_CHARS} characters long.`);
  }
  return { view: isFull ? 'full_decision' : 'full_summary', task };
}

/** A lease that only ran out, with nobody after it, is granted again. Otherwise the turn is lost. */
export function resumeTurn(draft: Draft, { turn_id }: { turn_id: string }): Turn | null {
  const turn = turnIn(draft, turn_id);
  // Its runner was alive after all, and has just finished.
  if (!turn) return null;
  const lease = leaseOf(draft, turn);
  if (lease?.status !== 'expired' || !isWarranted(draft, lease)) return turn;
  const { todo_id, owner, write_scope, ttl_seconds } = lease;
  if (conflictWith(draft, todo_id, write_scope) || quotaOf(draft).remaining === 0) return turn;

  const idempotency_key = `${turn_id}-${lease.epoch}`;
  turn.epoch = grant(draft, { todo_id, owner, idempotency_key, write_scope, ttl_seconds }).epoch;
  delete turn.is_lost;
  if (turn.duty !== 'repair_workspace') delete todoIn(draft, todo_id)?.is_stale;
  log(draft, { classification: 'state_refreshed', todo_id, agent_id: owner });
  return turn;
}
