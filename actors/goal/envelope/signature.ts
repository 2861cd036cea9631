// Neither side passes through the projection, so whatever that loses shows as a mismatch.
import type { Decision } from '../decision/shape.js';
import { SAME_AS_ACTION, type Body } from './project.js';
import { rebuildSummary, sha256 } from './summary.js';

export const COVERAGE = 'turn_envelope_action_dimensions_v1';

/** All else in a decision is signed, so a field that is added later cannot be left out unseen. */
const NOT_TERMS = [
  ...['schema_version', 'goal_id', 'decided_at', 'reason', 'duty'],
  ...['action_packet', 'evidence', 'diagnostics'],
];

export function signDecision(decision: Decision): string {
  const terms = Object.entries(decision).filter(([name]) => !NOT_TERMS.includes(name));
  return sign({ ...Object.fromEntries(terms), summary: decision.action_packet.summary });
}

/** It reads the JSON text, as the agent will. */
export function signEnvelope(json: string): string {
  const body = JSON.parse(json) as Body;
  const summary = rebuildSummary(body);
  const todo = body.action.selected_todo;
  if (todo?.text_ref === SAME_AS_ACTION) {
    todo.text = body.action.primary_action;
    delete todo.text_ref;
  }
  return sign({ ...body, contract_capsule: undefined, summary });
}

function sign(dimensions: object): string {
  return hashOf({ ...dimensions, coverage: COVERAGE });
}

/** Of UTF-8 JSON with sorted keys and no spaces. */
export function hashOf(value: object): string {
  return sha256(JSON.stringify(value, withSortedKeys));
}

function withSortedKeys(_: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
