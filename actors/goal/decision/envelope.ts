import { createHash } from 'node:crypto';
import { wrapEvidence } from '../../../agent/text/evidence.js';
import { oneLine } from '../../../agent/text/one-line.js';
import type { Decision, Terms } from './types.js';
import { ratio } from '../hygiene.js';

const SAME_AS_ACTION = 'action.primary_action';
const COVERAGE = 'turn_envelope_action_dimensions_v1';

/** All else in a decision is signed, so a field that is added later cannot be left out unseen. */
const NOT_TERMS = [
  ...['schema_version', 'goal_id', 'decided_at', 'reason', 'duty'],
  ...['action_packet', 'evidence', 'diagnostics'],
];
const BUDGET_BYTES = 8192;
const MAX_REASON_CHARS = 360;
/** The first piece of evidence is the last turn's, which may hold a failed check's output. */
const MAX_FIRST_EVIDENCE_CHARS = 1500;
const MAX_EVIDENCE_CHARS = 160;

type SelectedTodo = NonNullable<Terms['action']['selected_todo']>;

type Fields = Record<string, string>;

/** The signed part of an envelope. */
interface Body extends Omit<Terms, 'action'> {
  action: Omit<Terms['action'], 'selected_todo'> & {
    selected_todo?: Omit<SelectedTodo, 'text'> & { text?: string; text_ref?: string };
  };
  contract_capsule: Capsule;
}

/** What an envelope keeps of the decision's one-line summary. */
interface Capsule {
  derivation_status: 'verified' | 'verified_with_residue' | 'unverified_retain_summary';
  summary_hash: string;
  residue?: Fields;
  summary?: string;
}

type Source = Pick<Body, 'should_run' | 'effective_action' | 'action' | 'user' | 'scheduler'>;

interface Frame {
  schema_version: 'lilith_turn_envelope_v0';
  goal_id: string;
  reason?: string;
  /** A command that prints the full decision. */
  detail_ref: string;
  action_signature: {
    coverage: string;
    source_hash: string;
    envelope_hash: string;
    matches: boolean;
    source_decision_hash: string;
  };
  compaction: {
    source_json_bytes: number;
    envelope_json_bytes: number;
    byte_reduction_ratio: number;
    budget_bytes: number;
    within_budget: boolean;
    /** What the constraints alone would have taken, if that was too much. */
    required_bytes?: number;
  };
}

/** With `ok` false it holds no terms at all, so that nobody can act on a part of them. */
export type TurnEnvelope = Frame &
  (({ ok: true; evidence?: string } & Body) | { ok: false; fallback: 'full_summary' });

/** The agent's view of a decision. It is never over budget, and never lacks a constraint. */
export function envelopeOf(decision: Decision, body: Body = project(decision)): TurnEnvelope {
  const frame = frameOf(decision, body);
  if (!frame.action_signature.matches) {
    return fallback(frame, "The envelope's signature differs from the decision's.");
  }
  const head = { ok: true, schema_version: frame.schema_version, goal_id: frame.goal_id } as const;
  const withExtras = (extras: object): TurnEnvelope =>
    measured({ ...head, ...body, ...extras, ...frame });

  // To fit the budget, drop the evidence, oldest first, and then the reason. Never a constraint.
  const reason = oneLine(decision.reason, MAX_REASON_CHARS);
  for (let count = decision.evidence.length; count >= 0; count--) {
    const envelope = withExtras({ reason, evidence: evidenceIn(decision, count) });
    if (envelope.compaction.envelope_json_bytes <= BUDGET_BYTES) return envelope;
  }
  const bare = withExtras({});
  const required_bytes = bare.compaction.envelope_json_bytes;
  if (required_bytes <= BUDGET_BYTES) return bare;
  frame.compaction = { ...frame.compaction, within_budget: false, required_bytes };
  return fallback(frame, `The constraints alone take ${required_bytes} bytes.`);
}

/** The decision's terms in full, with the todo's text left out where it repeats the action. */
export function project(decision: Decision): Body {
  const { primary_action, selected_todo } = decision.action;
  const isRepeated = selected_todo?.text === primary_action;
  const body = {
    agent_id: decision.agent_id,
    decision: decision.decision,
    should_run: decision.should_run,
    effective_action: decision.effective_action,
    state: decision.state,
    objective: decision.objective,
    action: {
      ...decision.action,
      selected_todo: isRepeated
        ? { ...selected_todo, text: undefined, text_ref: SAME_AS_ACTION }
        : selected_todo,
    },
    user: decision.user,
    required_reads: decision.required_reads,
    replan_action_packet: decision.replan_action_packet,
    boundary: decision.boundary,
    execution_policy: decision.execution_policy,
    scheduler: decision.scheduler,
    response_plan: decision.response_plan,
    writeback: decision.writeback,
  };
  return { ...body, contract_capsule: capsuleOf(decision.action_packet, body) };
}

export function renderSummary(fields: Fields): string {
  return Object.entries(fields)
    .map(([name, value]) => `${name}=${value}`)
    .join(' ');
}

/** Keeps only what the envelope's own fields cannot give back. */
export function capsuleOf({ summary, fields }: Decision['action_packet'], body: Source): Capsule {
  const derived = deriveFields(body);
  const differing = Object.entries(fields).filter(([name, value]) => derived[name] !== value);
  const residue = differing.length > 0 ? Object.fromEntries(differing) : undefined;
  const summary_hash = sha256(summary);
  if (summary === '' || renderSummary({ ...derived, ...residue }) !== summary) {
    return { derivation_status: 'unverified_retain_summary', summary_hash, residue, summary };
  }
  const derivation_status = residue ? 'verified_with_residue' : 'verified';
  return { derivation_status, summary_hash, residue };
}

export function rebuildSummary(body: Body): string {
  const { summary, residue } = body.contract_capsule;
  return summary ?? renderSummary({ ...deriveFields(body), ...residue });
}

function deriveFields({ should_run, effective_action, action, user, scheduler }: Source): Fields {
  const idle = user.notify ? 'user' : 'nobody';
  return {
    actor: should_run ? 'agent' : idle,
    action: effective_action,
    todo: action.selected_todo?.todo_id ?? 'none',
    scheduler: scheduler.action,
  };
}

function frameOf(decision: Decision, body: Body): Frame {
  const { goal_id, agent_id } = decision;
  const source_hash = signDecision(decision);
  const envelope_hash = signEnvelope(JSON.stringify(body));
  return {
    schema_version: 'lilith_turn_envelope_v0',
    goal_id,
    detail_ref: `lilith goal should-run ${goal_id} --agent-id ${agent_id} --json`,
    action_signature: {
      coverage: COVERAGE,
      source_hash,
      envelope_hash,
      matches: source_hash === envelope_hash,
      source_decision_hash: hashOf(decision),
    },
    compaction: {
      source_json_bytes: bytesOf(decision),
      envelope_json_bytes: 0,
      byte_reduction_ratio: 0,
      budget_bytes: BUDGET_BYTES,
      within_budget: true,
    },
  };
}

function fallback(frame: Frame, reason: string): TurnEnvelope {
  const notice = { ok: false, fallback: 'full_summary', reason } as const;
  const action_signature = {
    ...frame.action_signature,
    envelope_hash: hashOf(notice),
    matches: false,
  };
  return measured({ ...notice, ...frame, action_signature });
}

function evidenceIn({ evidence }: Decision, count: number): string | undefined {
  const items = evidence.slice(0, count).map(({ source, text }, index) => ({
    source,
    text: oneLine(text, index === 0 ? MAX_FIRST_EVIDENCE_CHARS : MAX_EVIDENCE_CHARS),
  }));
  return count > 0 ? wrapEvidence('earlier_turns', items) : undefined;
}

/** The envelope states its own size, so measure until that stops changing. The ratio is fixed first. */
function measured(envelope: TurnEnvelope): TurnEnvelope {
  const compaction = { ...envelope.compaction };
  const result = { ...envelope, compaction };
  const source = compaction.source_json_bytes;
  for (let pass = 0; pass < 2; pass++) {
    compaction.envelope_json_bytes = bytesOf(result);
    compaction.byte_reduction_ratio = ratio(source - compaction.envelope_json_bytes, source);
  }
  while (compaction.envelope_json_bytes !== bytesOf(result)) {
    compaction.envelope_json_bytes = bytesOf(result);
  }
  return result;
}

function bytesOf(value: object): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/** It does not use `project`, so anything that `project` loses shows as a mismatch. */
function signDecision(decision: Decision): string {
  const terms = Object.entries(decision).filter(([name]) => !NOT_TERMS.includes(name));
  return sign({ ...Object.fromEntries(terms), summary: decision.action_packet.summary });
}

/** It reads the JSON text, as the agent will. */
function signEnvelope(json: string): string {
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
function hashOf(value: object): string {
  return sha256(JSON.stringify(value, withSortedKeys));
}

function withSortedKeys(_: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

function sha256(text: string): string {
  return `sha256:${createHash('sha256').update(text).digest('hex')}`;
}
