// What the memory decided, in words for an operator.
import { isFromTool, MIN_CONFIDENCE } from '../../../../../actors/memory/commands/write.js';
import type {
  Knobs,
  LeftOutReason,
  MemoryRecord,
  PromptReport,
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

const SELECTIONS: Record<PromptReport['selection'], string> = {
  whole: 'The whole memory fitted in the prompt.',
  search: 'Standing facts and the best of a search were chosen.',
  follow_up: 'Standing facts and the best of a search were chosen, with the earlier turns in mind.',
  small_talk: 'It was small talk, which gets only standing facts.',
  probe: 'read_threshold or min_read_margin is set, so only the probe chose records.',
};

/** Each follows "left out because". */
export const LEFT_OUT: Record<LeftOutReason, string> = {
  this_turn: 'this very turn taught it',
  require_evidence: 'require_evidence is set, and it has no evidence',
  top_k_pages: 'better records filled the pages that top_k_pages allows',
  top_k_records: 'better records filled the places that top_k_records allows',
  no_room: 'the prompt had no more room for memories',
  ranked_lower: 'other records matched the message better',
  small_talk: 'the message was small talk, and it is no standing fact',
  refused_by_probe: 'the probe did not choose it, and read_threshold or min_read_margin is set',
};

interface Fate {
  isRecalled: boolean;
  why: string;
}

/** Whether a trace recalled any record, and how it chose. A probe's has no `prompt`, nor has an old one. */
export function fateOfAll({ decision, prompt }: TraceEntry): Fate {
  if (prompt?.selection === 'whole' && !decision.need_memory) {
    return { isRecalled: false, why: 'The memory held no earlier record that could be shown.' };
  }
  const why = prompt ? SELECTIONS[prompt.selection] : STOP_REASONS[decision.stop_reason];
  return { isRecalled: decision.need_memory, why };
}

export function fateOf({ record_id, status }: MemoryRecord, entry: TraceEntry): Fate {
  const { decision, prompt } = entry;
  const all = fateOfAll(entry);
  if (prompt?.standing.includes(record_id)) return { ...all, why: 'It is a standing fact.' };
  if (decision.record_ids.includes(record_id)) return all;
  const leftOut = (causes: string[]): Fate => ({
    isRecalled: false,
    why: `Left out because ${causes.join(', or ')}.`,
  });
  const inactive = 'it was not active then';
  const perhapsInactive = status === 'active' ? [] : [inactive];
  if (!prompt) {
    return all.isRecalled ? leftOut([LEFT_OUT.ranked_lower, ...perhapsInactive]) : all;
  }

  const named = prompt.left_out.find(({ record_ids }) => record_ids.includes(record_id));
  if (named) return leftOut([LEFT_OUT[named.reason]]);
  // A trace names only the first few records for each reason.
  const possible = prompt.left_out
    .filter(({ count, record_ids }) => count > record_ids.length)
    .map(({ reason }) => LEFT_OUT[reason]);
  return leftOut(possible.length === 0 ? [inactive] : [...possible, ...perhapsInactive]);
}
