import { z } from 'zod';
import { Address } from '../address.js';
import { query, type Contract } from '../contract.js';
import { Bytes } from '../journal.js';
import * as wire from './index.js';

/** A turn, or a chunk of a compacted context. */
const Passage = z.object({
  text: z.string(),
  speaker: z.string(),
  origin: z.string(),
  source: z.string(),
  /** Names it for good, so that it is stored once. Absent if its batch has such a name. */
  key: z.string().optional(),
});
export type Passage = z.infer<typeof Passage>;

/** As much of a conversation as fits in one message. */
const Batch = z.object({
  type: z.enum(['turn', 'context']),
  conversation: z.string(),
  time: z.number().optional(),
  /** The place of the first passage in its conversation. */
  start: z.int(),
  /** How many passages later batches will bring, which must fit too. */
  following: z.int(),
  passages: z.array(Passage),
});
export type Batch = z.infer<typeof Batch>;

/** What a read leaves behind. Queries change nothing, so it follows as a message. */
const Reading = z.object({
  epoch: z.string(),
  slots: z.array(z.int()),
  trace: wire.TraceEntry.omit({ sequence: true }).optional(),
});
export type Reading = z.infer<typeof Reading>;

export const MAX_VECTOR_DIMENSIONS = 8_192;

/** Vectors for the records from the slot `start` on. An empty one stands for none. */
const Vectors = z.object({
  model: z.string(),
  epoch: z.string(),
  start: z.int(),
  /** With it, a vector has a byte for each. Without, as in older stores, it has 32-bit floats. */
  dimensions: z.int().optional(),
  vectors: z.array(Bytes),
});
export type Vectors = z.infer<typeof Vectors>;

const Stored = z.object({ stored: z.int(), quarantined: z.int() });
export type Stored = z.infer<typeof Stored>;

const Retracted = z.object({ ids: z.array(z.string()), retracted: z.int() });
export type Retracted = z.infer<typeof Retracted>;

export const COMMANDS = {
  write: { accepts: wire.WriteRequest, replies: wire.WriteReply },
  correct: { accepts: wire.CorrectRequest, replies: wire.WriteReply },
  approve: { accepts: wire.RecordRequest, replies: wire.WriteReply },
  retract: { accepts: wire.RetractRequest, replies: Retracted },
  store: { accepts: Batch, replies: Stored },
  configure: { accepts: wire.KnobSettings, replies: wire.ConfigReply },
  session: { accepts: wire.SessionRequest, replies: wire.SessionReply },
  note: { accepts: z.array(Reading), replies: z.null() },
  embed: { accepts: Vectors, replies: z.null() },
};
export type CommandName = keyof typeof COMMANDS;
export type CommandInput<Name extends CommandName> = z.infer<(typeof COMMANDS)[Name]['accepts']>;
export type CommandOutput<Name extends CommandName> = z.infer<(typeof COMMANDS)[Name]['replies']>;

/** It brings its own time and randomness, so its handler needs no step. */
const Command = z.object({
  name: z.enum(Object.keys(COMMANDS) as CommandName[]),
  input: z.unknown(),
  time: z.number(),
  nonce: z.string(),
});
export type Command = z.infer<typeof Command>;

const Verdict = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('done'), output: z.unknown() }),
  z.object({ kind: z.literal('refused'), code: wire.RefusalCode, message: z.string() }),
]);
export type Verdict = z.infer<typeof Verdict>;

export const memoryContract: Contract<Command, Verdict> = {
  role: 'memory',
  accepts: Command,
  replies: Verdict,
};

/** The epoch is absent for a user who has stored nothing, and for whom a read stores nothing. */
const read = { epoch: z.string().optional(), address: Address.optional() };

const Unembedded = z.object({
  /** Whose vectors the memory has now. */
  model: z.string().optional(),
  epoch: z.string(),
  start: z.int(),
  /** Empty for a record that is no longer read. */
  texts: z.array(z.string()),
});
export type Unembedded = z.infer<typeof Unembedded>;

const EarlierTurn = z.object({ role: z.enum(['user', 'assistant']), text: z.string() });
export type EarlierTurn = z.infer<typeof EarlierTurn>;

const RecallRequest = wire.ProbeRequest.extend({
  /** Oldest first. */
  earlier: z.array(EarlierTurn),
  /** That of the records which this very turn wrote. */
  origin: z.string(),
  maxTokens: z.int(),
});
export type RecallRequest = z.infer<typeof RecallRequest>;

/** A record as a model is shown it. Conversations store these. */
const MemoryItem = z.object({
  record_id: z.string(),
  date: z.string(),
  source: z.string(),
  text: z.string(),
  speaker: z.string().optional(),
  entity: z.string().optional(),
  attribute: z.string().optional(),
  value: z.string().optional(),
  isStanding: z.boolean().optional(),
});
export type MemoryItem = z.infer<typeof MemoryItem>;

const RecallReply = wire.ProbeReply.omit({ records: true }).extend({
  items: z.array(MemoryItem),
  prompt: wire.PromptReport,
});
export type RecallReply = z.infer<typeof RecallReply>;

/** As much of a record as the learner needs, with a long text cut short. */
const OutlineRecord = wire.MemoryRecord.pick({
  record_id: true,
  slot_index: true,
  origin: true,
  speaker: true,
  entity: true,
  attribute: true,
  value: true,
  text: true,
});
export type OutlineRecord = z.infer<typeof OutlineRecord>;

const OutlineRequest = z.object({ maxChars: z.int(), withTurns: z.boolean() });
export type OutlineRequest = z.infer<typeof OutlineRequest>;

/** `active` counts the active records, listed or not. */
const Outline = z.object({ records: z.array(OutlineRecord), active: z.int() });
export type Outline = z.infer<typeof Outline>;

export const QUERIES = {
  recall: query('recall', RecallRequest, RecallReply.extend(read)),
  probe: query('probe', wire.ProbeRequest, wire.ProbeReply.extend(read)),
  search: query('search', wire.SearchRequest, wire.SearchReply.extend(read)),
  records: query('records', wire.RecordsRequest, wire.RecordsReply),
  /** Leaves out the ids that name no record. */
  byId: query('by-id', z.array(z.string()), z.array(wire.MemoryRecord)),
  /** Those of the ids that name no active record. */
  inactive: query('inactive', z.array(z.string()), z.array(z.string())),
  outline: query('outline', OutlineRequest, Outline),
  export: query('export', wire.ExportRequest, wire.ExportReply),
  /** Only the knobs that the user has set. */
  knobs: query('knobs', z.null(), wire.KnobChanges),
  sessions: query('sessions', z.null(), z.array(wire.SavedSession)),
  trace: query('trace', wire.TraceRequest, wire.TraceReply),
  stats: query('stats', z.null(), wire.MemoryStats),
  audit: query('audit', z.null(), wire.AuditReply),
  /** Brings this machine's index up to date, so that the next probe need not. */
  refresh: query('refresh', z.null(), z.null()),
  unembedded: query('unembedded', z.object({ model: z.string() }), Unembedded),
  /** How many records still wait for a vector, after at most this many milliseconds. */
  pending: query('pending', z.int(), z.int()),
};
