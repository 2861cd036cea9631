// What the memory decided, in words for an operator.
import { isFromTool, MIN_CONFIDENCE } from '../../../../../actors/memory/commands/write.js';
import type {
  Knobs,
  MemoryRecord,
  StopReason,
  TraceEntry,
} from '../../../../../protocol/memory/index.js';

/** A record does not store its reason, so this reads it from what a write is judged by. */
export function whyQuarantined(record: MemoryRecord, { write_threshold }: Knobs): string {
  const { source, confidence, importance } = record;
  if (isFromTool(source)) {
    return 'It came from a tool, or an agent wrote it after reading a tool’s output. A page or a file could have planted it.';
  }
  if (source === 'agent') {
    return 'An agent wrote it, and the user’s own words did not bear it out, or its value had been retracted.';
  }
  if (confidence < MIN_CONFIDENCE) {
    return `Its confidence, ${confidence}, is below ${MIN_CONFIDENCE}.`;
  }
  if (importance < write_threshold) {
    return `Its importance, ${importance}, is below write_threshold, which is ${write_threshold}.`;
  }
  const ofThreshold = importance < 1 ? `, or write_threshold was above ${importance} then` : '';
  return `Its writer marked it as untrusted${ofThreshold}.`;
}

export const STOP_REASONS: Record<StopReason, string> = {
  evidence_found: 'Records answered the question.',
  token_evidence_override: 'Records named something that the question names.',
  no_relevant_evidence: 'No record had anything to do with the question.',
  below_read_threshold: 'The best record scored below read_threshold.',
  insufficient_evidence_margin:
    'The two best records scored too much alike: they were less than min_read_margin apart.',
  router_abstained: 'The message asked for nothing that memory could hold.',
  attribute_not_covered: 'Some records were near, but none held what was asked for.',
  no_attribute_recognised: 'It was a question, but not one for a fact that could be looked up.',
  explicit_unknown_request: 'The user said that they had never told this.',
};

/** Whether a trace recalled the record with this id, or any record, and why. */
export function fateOf(
  { decision }: TraceEntry,
  id: string | null,
): { isRecalled: boolean; why: string } {
  const isRecalled = id === null ? decision.need_memory : decision.record_ids.includes(id);
  const isPassedOver = decision.need_memory && !isRecalled;
  return {
    isRecalled,
    why: isPassedOver ? 'Other records answered the question.' : STOP_REASONS[decision.stop_reason],
  };
}
