// The read-only side of a user's memory: search, listings and statistics. Only queries use the index.
import type { z } from 'zod';
import type { Query } from '../../../protocol/contract.js';
import * as wire from '../../../protocol/memory/index.js';
import { QUERIES } from '../../../protocol/memory/messages.js';
import type { QueryContext, QueryHandler } from '../../../runtime/actor.js';
import {
  KEYS,
  normalised,
  pageOf,
  PREFIX,
  recordsFrom,
  recordsPointedTo,
  recordsWithIds,
  viewsOf,
  type StoredRecord,
} from '../layout.js';
import { findIssues } from './audit.js';
import { headOf, type IndexCache } from './index-cache.js';
import { countPending, nextUnembedded } from './meaning.js';
import { outline } from './outline.js';
import type { Finders } from './read.js';
import { recall } from './recall.js';
import { probe, search } from './search.js';

const NO_CACHE = { records: 0, tokens: 0, hits: 0, misses: 0 };
const MAX_LISTED_ISSUES = 100;

function answering<Input, Output>(
  query: Query<Input, Output>,
  answer: (body: Input, context: QueryContext) => Promise<Output>,
): QueryHandler<Input, Output> {
  return { ...query, answer };
}

export function memoryQueries(finders: Finders, capacity: number): QueryHandler[] {
  const { indexes, vectors } = finders;
  return [
    answering(QUERIES.recall, (request, context) => recall(finders, request, context)),
    answering(QUERIES.probe, (request, context) => probe(finders, request, context)),
    answering(QUERIES.search, (request, context) => search(finders, request, context)),
    answering(QUERIES.records, listRecords),
    answering(QUERIES.outline, outline),
    answering(QUERIES.export, exportRecords),
    answering(QUERIES.byId, async (ids, context) => {
      const records = await recordsWithIds(context.keyspace, ids);
      return viewsOf(context.keyspace, await headOf(context), records);
    }),
    answering(QUERIES.inactive, async (ids, { keyspace }) => {
      const active = (await recordsWithIds(keyspace, ids)).filter((one) => one.status === 'active');
      const held = new Set(active.map(({ record_id }) => record_id));
      return ids.filter((id) => !held.has(id));
    }),
    answering(QUERIES.knobs, async (_, context) => (await headOf(context)).knobs),
    answering(QUERIES.sessions, (_, context) => listSessions(context)),
    answering(QUERIES.trace, ({ limit }, context) => readTrace(limit, context)),
    answering(QUERIES.stats, (_, context) => readStats(indexes, capacity, context)),
    answering(QUERIES.audit, async (_, context) => {
      const issues = await findIssues(indexes, context);
      return {
        healthy: issues.length === 0,
        issues: issues.slice(0, MAX_LISTED_ISSUES),
        issue_count: issues.length,
        stats: await readStats(indexes, capacity, context),
      };
    }),
    answering(QUERIES.refresh, async (_, context) => {
      await Promise.all([countPending(vectors, 0, context), indexes.refresh(context)]);
      return null;
    }),
    answering(QUERIES.unembedded, async ({ model }, context) => {
      const next = await nextUnembedded(model, context);
      // The index and its snapshot keep up with the vectors, so that no read has many to take in.
      if (next.texts.length > 0 || indexes.peek(context.self)) await indexes.refresh(context);
      return next;
    }),
    answering(QUERIES.pending, (patienceMs, context) => countPending(vectors, patienceMs, context)),
  ];
}

async function listRecords(
  { status, query = '', origin, limit, offset }: z.infer<typeof wire.RecordsRequest>,
  context: QueryContext,
): Promise<wire.RecordsReply> {
  const { keyspace } = context;
  const wanted = normalised(query);
  const matches = (record: StoredRecord): boolean =>
    (status === 'all' || record.status === status) && (wanted === '' || mentions(record, wanted));
  const pointers = pointersFor(status, origin);
  // With no filter, the offset is a slot.
  const first = status === 'all' && wanted === '' && !pointers ? offset : 0;
  let toSkip = offset - first;
  const found: StoredRecord[] = [];
  const parts = pointers ? recordsPointedTo(keyspace, pointers) : recordsFrom(keyspace, first);
  for await (const part of parts) {
    const matching = part.filter(matches);
    found.push(...matching.slice(toSkip, toSkip + limit - found.length));
    toSkip = Math.max(0, toSkip - matching.length);
    if (found.length === limit) break;
  }
  const records = await viewsOf(keyspace, await headOf(context), found);
  return { records, returned: records.length, offset, limit };
}

/** The prefix of the keys that point to all such records, where there are any such keys. */
function pointersFor(status: wire.Status | 'all', origin: string | undefined): string | undefined {
  if (origin !== undefined) return KEYS.origin(origin);
  return status === 'all' || status === 'active' ? undefined : KEYS.status(status);
}

function mentions({ text, entity, attribute, value }: StoredRecord, wanted: string): boolean {
  return [text, entity, attribute, value].some((field) => normalised(field).includes(wanted));
}

async function exportRecords(
  range: z.infer<typeof wire.ExportRequest>,
  context: QueryContext,
): Promise<wire.ExportReply> {
  const listed = await listRecords({ ...range, status: 'all' }, context);
  const head = await headOf(context);
  return { ...listed, total: head.size, config: wire.knobsWith(head.knobs) };
}

async function readTrace(limit: number, context: QueryContext): Promise<wire.TraceReply> {
  const { decisions } = await headOf(context);
  const from = KEYS.trace(Math.max(1, decisions - limit + 1));
  const entries = await context.keyspace.list<wire.TraceEntry>(PREFIX.trace, { from, limit });
  return { trace: entries.map(([, entry]) => entry) };
}

async function listSessions({ keyspace }: QueryContext): Promise<wire.SavedSession[]> {
  return (await keyspace.get<wire.SavedSession[]>(KEYS.sessions)) ?? [];
}

async function readStats(
  indexes: IndexCache,
  capacity: number,
  context: QueryContext,
): Promise<wire.MemoryStats> {
  const [head, sessions] = await Promise.all([headOf(context), listSessions(context)]);
  const total = pageOf(head.size - 1) + 1;
  const resident = head.recentPages.length;
  const hot = Math.min(resident, wire.knobsWith(head.knobs).hot_pages);
  const { embedding } = head;
  return {
    records: head.size,
    ...head.counts,
    capacity,
    pages: { total, hot, warm: resident - hot, cold: total - resident },
    cache: indexes.peek(context.self)?.cache.stats(head) ?? NO_CACHE,
    embeddings: embedding ? { model: embedding.model, records: embedding.count } : null,
    decisions: head.decisions,
    sessions: sessions.length,
  };
}
