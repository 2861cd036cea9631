import { wrapEvidence } from '../../../agent/text/evidence.js';
import { oneLine } from '../../../agent/text/one-line.js';
import type { Decision } from '../decision/shape.js';
import { ratio } from '../hygiene.js';
import { project, type Body } from './project.js';
import { COVERAGE, hashOf, signDecision, signEnvelope } from './signature.js';

const BUDGET_BYTES = 8192;
const MAX_REASON_CHARS = 360;
/** The first piece of evidence is the last turn's, which may hold a failed check's output. */
const MAX_FIRST_EVIDENCE_CHARS = 1500;
const MAX_EVIDENCE_CHARS = 160;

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

  // Only what binds nobody gives way: the evidence, oldest first, and then the reason.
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

/** The sizes are part of what they measure. The ratio is fixed first, so that the count settles. */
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
