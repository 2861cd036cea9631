import { z } from 'zod';

export const Status = z.enum(['active', 'superseded', 'retracted', 'quarantined']);
export type Status = z.infer<typeof Status>;

/** Times are seconds since 1970. A text field that was not given is empty. */
export const MemoryRecord = z.object({
  record_id: z.string(),
  text: z.string(),
  /** `fact` unless a write says otherwise, `turn` from `ingest` and `context` from `compact`. */
  memory_type: z.string(),
  entity: z.string(),
  attribute: z.string(),
  value: z.string(),
  /** Who said it, for a turn or a piece of context. */
  speaker: z.string(),
  timestamp: z.number(),
  importance: z.number(),
  confidence: z.number(),
  source: z.string(),
  status: Status,
  version: z.int(),
  page_id: z.string(),
  supersedes: z.string().nullable(),
  related_ids: z.array(z.string()),
  evidence: z.array(z.string()),
  origin: z.string(),
  /** Its place among all of the user's records, from 0. */
  slot_index: z.int(),
  token_count: z.int(),
  /** The length of its embedding, or 0. */
  key_dim: z.int(),
  access_count: z.int(),
  last_access: z.number().nullable(),
});
export type MemoryRecord = z.infer<typeof MemoryRecord>;

export const ScoredRecord = MemoryRecord.extend({ score: z.number() });
export type ScoredRecord = z.infer<typeof ScoredRecord>;

export const StopReason = z.enum([
  'evidence_found',
  'token_evidence_override',
  'no_relevant_evidence',
  'below_read_threshold',
  'insufficient_evidence_margin',
  'router_abstained',
  'attribute_not_covered',
  'no_attribute_recognised',
  'explicit_unknown_request',
]);
export type StopReason = z.infer<typeof StopReason>;

export const Decision = z.object({
  need_memory: z.boolean(),
  page_ids: z.array(z.string()),
  record_ids: z.array(z.string()),
  page_scores: z.array(z.number()),
  record_scores: z.array(z.number()),
  hop_count: z.int(),
  /** The ids of the records that each hop found. */
  hop_trace: z.array(z.array(z.string())),
  confidence: z.number(),
  stop_reason: StopReason,
  top_score: z.number(),
  /** The first score minus the second. */
  score_margin: z.number(),
  evidence_score: z.number(),
});
export type Decision = z.infer<typeof Decision>;

export const LeftOutReason = z.enum([
  'this_turn',
  'require_evidence',
  'top_k_pages',
  'top_k_records',
  'no_room',
  'ranked_lower',
  'small_talk',
  'refused_by_probe',
]);
export type LeftOutReason = z.infer<typeof LeftOutReason>;

/** How the records of a chat turn's prompt were chosen. */
export const PromptReport = z.object({
  selection: z.enum(['whole', 'search', 'follow_up', 'small_talk', 'probe']),
  /** What a probe makes of the same message, by its words. */
  probe: StopReason,
  /** The records that entered as standing facts. */
  standing: z.array(z.string()),
  /** The other active records. `record_ids` has the first few of those that were candidates. */
  left_out: z.array(
    z.object({ reason: LeftOutReason, count: z.int(), record_ids: z.array(z.string()) }),
  ),
});
export type PromptReport = z.infer<typeof PromptReport>;

export const TraceEntry = z.object({
  /** Counts the user's decisions, from 1. */
  sequence: z.int(),
  timestamp: z.number(),
  /** Its start, if it is long. */
  query: z.string(),
  decision: Decision,
  /** For a chat turn, whose decision lists the records that entered its prompt. */
  prompt: PromptReport.optional(),
  encode_seconds: z.number(),
  route_seconds: z.number(),
});
export type TraceEntry = z.infer<typeof TraceEntry>;
