import { z } from 'zod';
import { KnobChanges } from './knobs.js';
import { Status } from './record.js';

/** Lengths are in characters. */
export const MEMORY_LIMITS = {
  user: 256,
  text: 100_000,
  value: 10_000,
  /** An entity, attribute, source, origin, speaker or id. */
  label: 1000,
  evidenceItems: 32,
  query: 100_000,
  turns: 20_000,
  /** All the text of one `ingest` or `compact`. */
  conversation: 8_000_000,
  topK: 1000,
  listed: 10_000,
  sessionName: 100,
  sessions: 100,
  sessionRecords: 250_000,
  /** How many of a user's latest decisions are kept. */
  trace: 1000,
} as const;

const LIMITS = MEMORY_LIMITS;
const label = z.string().max(LIMITS.label);
const share = z.number().min(0).max(1);
const filled = (maxChars: number): z.ZodString =>
  z.string().max(maxChars).regex(/\S/, 'Must not be empty');

/** Any text. Two names are the same user only if they are equal, letter case included. */
export const UserName = filled(LIMITS.user);

const recordId = filled(LIMITS.label);
/** Knobs for this request alone. */
const nm2 = KnobChanges.optional();

const content = {
  text: filled(LIMITS.text),
  entity: label.optional(),
  attribute: label.optional(),
  value: z.union([z.string().max(LIMITS.value), z.number().transform(String)]).optional(),
  importance: share.optional(),
  confidence: share.optional(),
  evidence: z.array(label).max(LIMITS.evidenceItems).optional(),
};

export const WriteRequest = z.object({
  ...content,
  importance: share.default(0.9),
  confidence: share.default(0.99),
  memory_type: label.default('fact'),
  /** `tool`, `tool_output`, `tool:NAME` and the like always wait in quarantine. */
  source: label.default('user'),
  origin: label.optional(),
  trusted: z.boolean().default(true),
  /** Passes the thresholds of importance and confidence. It makes nothing trusted. */
  force: z.boolean().default(false),
  /** A further value of its attribute, which replaces none. */
  adds: z.boolean().optional(),
  /** The one record that it replaces. The attribute's other values stay. */
  replaces: recordId.optional(),
  nm2,
});
export type WriteRequest = z.input<typeof WriteRequest>;

/** It must give at least one field besides the id. */
export const CorrectRequest = z.object(content).partial().extend({ record_id: recordId });
export type CorrectRequest = z.input<typeof CorrectRequest>;

/** For `approve`, and to read one record. */
export const RecordRequest = z.object({ record_id: recordId });
export type RecordRequest = z.input<typeof RecordRequest>;

export const RetractRequest = RecordRequest.extend({
  scope: z.enum(['record', 'origin']).default('record'),
});
export type RetractRequest = z.input<typeof RetractRequest>;

const Turn = z.object({
  id: z.union([label, z.int()]),
  speaker: label,
  text: z.string().max(LIMITS.text),
});

/** A space may stand for the T, and the seconds and the offset's colon may be left out. */
const TIME_OF_DAY = /^([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?$/;
const Day = z.iso.date();

function isTime(text: string): boolean {
  const [day, rest] = [text.slice(0, 10), text.slice(10)];
  return Day.safeParse(day).success && TIME_OF_DAY.test(rest) && !Number.isNaN(Date.parse(text));
}

export const IngestRequest = z.object({
  /** A time with no offset is read as UTC. Default: now. */
  time: z.string().refine(isTime, 'Must be an ISO time, such as 2024-05-08T13:56:00Z').optional(),
  turns: z.array(Turn).max(LIMITS.turns),
});
export type IngestRequest = z.input<typeof IngestRequest>;

export const ProbeRequest = z.object({ query: filled(LIMITS.query), nm2 });
export type ProbeRequest = z.input<typeof ProbeRequest>;

export const SearchRequest = ProbeRequest.extend({
  /** Default: the knob `top_k_records`. */
  top_k: z.int().min(1).max(LIMITS.topK).optional(),
});
export type SearchRequest = z.input<typeof SearchRequest>;

const offset = z.int().min(0).default(0);
const limit = z.int().min(1).max(LIMITS.listed);

export const RecordsRequest = z.object({
  status: z.enum([...Status.options, 'all']).default('active'),
  /** Keeps the records whose text, entity, attribute or value holds this, in any letter case. */
  query: z.string().max(LIMITS.query).optional(),
  /** Keeps the records with exactly this origin, and reads no others. */
  origin: filled(LIMITS.label).optional(),
  limit: limit.default(100),
  offset,
});
export type RecordsRequest = z.input<typeof RecordsRequest>;

export const ExportRequest = z.object({ limit: limit.default(LIMITS.listed), offset });
export type ExportRequest = z.input<typeof ExportRequest>;

export const TraceRequest = z.object({ limit: z.int().min(1).max(LIMITS.trace).default(50) });
export type TraceRequest = z.input<typeof TraceRequest>;

export const SessionRequest = z.object({
  action: z.enum(['save', 'load', 'list', 'delete', 'reset']),
  /** Needed to save, load or delete. */
  name: filled(LIMITS.sessionName).optional(),
});
export type SessionRequest = z.input<typeof SessionRequest>;

export const ContextMessage = z.object({
  role: filled(LIMITS.label),
  content: z.string().max(LIMITS.conversation),
});
export type ContextMessage = z.infer<typeof ContextMessage>;

/** It must give `messages` or `text`, which stands for one user message. */
export const CompactRequest = z.object({
  messages: z.array(ContextMessage).max(LIMITS.turns).optional(),
  text: filled(LIMITS.conversation).optional(),
  /** Compacts even a context that is under 90% of `kv_budget_tokens`. */
  force: z.boolean().default(false),
  nm2,
});
export type CompactRequest = z.input<typeof CompactRequest>;
