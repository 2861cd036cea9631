// What search, probe and recall share: the query's vector, and records that agree with the index.
import { knobsWith, type KnobChanges, type Knobs } from '../../../protocol/memory/index.js';
import type { Decision } from '../../../protocol/memory/index.js';
import type { QueryContext } from '../../../runtime/actor.js';
import { pageIdOf, type Head, type StoredRecord } from '../layout.js';
import type { Hit, Routing } from '../retrieval/index.js';
import { headOf, isKnown, type IndexCache } from './index-cache.js';
import { stampOf, type LiveIndex } from './live-index.js';
import { embedQuery, type QueryVector, type VectorSource } from './meaning.js';

const MAX_ATTEMPTS = 5;

export interface Finders {
  indexes: IndexCache;
  vectors: VectorSource | undefined;
}

interface Lookup<Finding, Extra> {
  nm2: KnobChanges | undefined;
  find(index: LiveIndex, knobs: Knobs, head: Head): Finding | Promise<Finding>;
  /** Whatever else is to be read of the slots that were found. */
  alongside?(slots: number[]): Promise<Extra>;
}

export interface Found<Finding, Extra = undefined> {
  head: Head;
  finding: Finding;
  /** By entry. */
  records: Map<number, StoredRecord>;
  extra: Extra | undefined;
}

/** Begins to embed the texts. The caller loads the index and searches by words meanwhile. */
export function embedAll(
  { vectors }: Finders,
  texts: string[],
  context: QueryContext,
): Promise<{ embeddings: (QueryVector | undefined)[]; seconds: number }> {
  const started = performance.now();
  const embedding = Promise.all(texts.map((text) => embedQuery(vectors, text, context))).then(
    (embeddings) => ({ embeddings, seconds: (performance.now() - started) / 1000 }),
  );
  // The caller may fail before it awaits this.
  embedding.catch(() => {});
  return embedding;
}

/** Undefined unless the index's own vectors are from the same model. */
export function vectorFor(
  index: LiveIndex,
  embedding: QueryVector | undefined,
): Float32Array | undefined {
  return embedding?.model === index.embedded.model ? embedding?.vector : undefined;
}

/** Finds entries and reads their records. It starts again if a change came between the two. */
export async function lookUp<Finding extends { hits: Hit[] }, Extra = undefined>(
  indexes: IndexCache,
  context: QueryContext,
  lookup: Lookup<Finding, Extra>,
): Promise<Found<Finding, Extra>> {
  for (let attempt = 1; ; attempt++) {
    const head = await headOf(context);
    const index = await indexes.indexOf(context, head);
    const knobs = knobsWith(head.knobs, lookup.nm2);
    const finding = await lookup.find(index, knobs, head);

    const entryAt = new Map(finding.hits.map(({ slot }) => [index.slotOf(slot), slot]));
    const slots = [...entryAt.keys()];
    // Asked together, they cost one trip to the main thread.
    const [stored, extra, latest] = await Promise.all([
      index.cache.read(context.keyspace, head, knobs, slots),
      lookup.alongside?.(slots),
      headOf(context),
    ]);
    const records = new Map<number, StoredRecord>();
    for (const record of stored) {
      if (record.status === 'active') records.set(entryAt.get(record.slot_index)!, record);
    }
    const isSameIndex = [head, latest].every((seen) => stampOf(seen) === index.stamp);
    const isWhole = records.size === entryAt.size || attempt >= MAX_ATTEMPTS;
    if (isSameIndex && isWhole) return { head, finding, records, extra };
  }
}

export function hitsOf({ slots, record_scores }: Routing): Hit[] {
  return slots.map((slot, rank) => ({ slot, score: record_scores[rank] ?? 0 }));
}

/** With ids in the place of entries. It names only those that are among `records`. */
export function decisionOf(routing: Routing, records: Map<number, StoredRecord>): Decision {
  const idsOf = (entries: number[]): string[] =>
    entries.flatMap((entry) => records.get(entry)?.record_id ?? []);
  const hits = hitsOf(routing).filter(({ slot }) => records.has(slot));
  const hops = routing.hop_trace.map(idsOf).filter((ids) => ids.length > 0);
  return {
    need_memory: routing.need_memory,
    page_ids: routing.pages.map(pageIdOf),
    page_scores: routing.page_scores,
    record_ids: idsOf(routing.slots),
    record_scores: hits.map(({ score }) => score),
    hop_count: hops.length,
    hop_trace: hops,
    confidence: routing.confidence,
    stop_reason: routing.stop_reason,
    top_score: routing.top_score,
    score_margin: routing.score_margin,
    evidence_score: routing.evidence_score,
  };
}

export function epochOf(head: Head): string | undefined {
  return isKnown(head) ? head.epoch : undefined;
}
