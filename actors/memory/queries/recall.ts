import type { z } from 'zod';
import { knobsWith, type Knobs, type ScoredRecord } from '../../../protocol/memory/index.js';
import type { QUERIES } from '../../../protocol/memory/messages.js';
import type { QueryContext } from '../../../runtime/actor.js';
import { pageIdOf, usagesAt, viewOf, type Head } from '../layout.js';
import type { Hit, QueryOptions } from '../retrieval/index.js';
import { headOf, isKnown, type IndexCache } from './index-cache.js';
import { stampOf, type LiveIndex } from './live-index.js';
import { embedQuery, type VectorSource } from './meaning.js';

type Probe = z.infer<typeof QUERIES.probe.accepts>;
type Probed = z.infer<typeof QUERIES.probe.replies>;
type Search = z.infer<typeof QUERIES.search.accepts>;
type Searched = z.infer<typeof QUERIES.search.replies>;

const MAX_ATTEMPTS = 5;

export interface Finders {
  indexes: IndexCache;
  vectors: VectorSource | undefined;
}

interface Found {
  hits: Hit[];
}

interface Recalled<Finding> {
  head: Head;
  finding: Finding;
  embedSeconds: number;
  /** By entry, best first. */
  records: Map<number, ScoredRecord>;
}

export async function search(
  finders: Finders,
  request: Search,
  context: QueryContext,
): Promise<Searched> {
  const { records, head } = await recall(
    finders,
    request,
    context,
    ({ retrieval }, knobs, options) => ({
      hits: retrieval.search(request.query, request.top_k ?? knobs.top_k_records, options),
    }),
  );
  return { records: [...records.values()], epoch: epochOf(head), address: context.self };
}

export async function probe(
  finders: Finders,
  request: Probe,
  context: QueryContext,
): Promise<Probed> {
  const recalled = await recall(finders, request, context, ({ retrieval }, knobs, options) => {
    const routing = retrieval.route(request.query, knobs, options);
    const hits = routing.slots.map((slot, rank) => ({
      slot,
      score: routing.record_scores[rank] ?? 0,
    }));
    return { ...routing, hits };
  });
  const { finding: routing, head } = recalled;
  const records = [...recalled.records.values()];
  const idsOf = (entries: number[]): string[] =>
    entries.flatMap((entry) => recalled.records.get(entry)?.record_id ?? []);
  return {
    decision: {
      need_memory: routing.need_memory,
      page_ids: routing.pages.map(pageIdOf),
      page_scores: routing.page_scores,
      record_ids: records.map(({ record_id }) => record_id),
      record_scores: records.map(({ score }) => score),
      hop_count: routing.hop_count,
      hop_trace: routing.hop_trace.map(idsOf),
      confidence: routing.confidence,
      stop_reason: routing.stop_reason,
      top_score: routing.top_score,
      score_margin: routing.score_margin,
      evidence_score: routing.evidence_score,
    },
    records,
    encode_seconds: routing.encode_seconds + recalled.embedSeconds,
    route_seconds: routing.route_seconds,
    epoch: epochOf(head),
    address: context.self,
  };
}

function epochOf(head: Head): string | undefined {
  return isKnown(head) ? head.epoch : undefined;
}

/** Finds entries and reads their records. It starts again if a change came between the two. */
async function recall<Finding extends Found>(
  { indexes, vectors }: Finders,
  { query, nm2 }: Probe,
  context: QueryContext,
  find: (index: LiveIndex, knobs: Knobs, options: QueryOptions) => Finding,
): Promise<Recalled<Finding>> {
  const { keyspace } = context;
  const started = performance.now();
  const [[embedding, embedSeconds]] = await Promise.all([
    embedQuery(vectors, query, context).then(
      (found) => [found, (performance.now() - started) / 1000] as const,
    ),
    // After a restart, the index and the model load at the same time.
    vectors && headOf(context).then((head) => indexes.indexOf(context, head)),
  ]);
  for (let attempt = 1; ; attempt++) {
    const head = await headOf(context);
    const index = await indexes.indexOf(context, head);
    const knobs = knobsWith(head.knobs, nm2);
    const vector = embedding?.model === index.embedded.model ? embedding?.vector : undefined;
    const finding = find(index, knobs, { vector });

    const hitAt = new Map(finding.hits.map((hit) => [index.slotOf(hit.slot), hit]));
    const slots = [...hitAt.keys()];
    // Asked together, they cost one trip to the main thread.
    const [stored, usages, latest] = await Promise.all([
      index.cache.read(keyspace, head, knobs, slots),
      usagesAt(keyspace, slots),
      headOf(context),
    ]);
    const records = new Map<number, ScoredRecord>();
    for (const record of stored.filter(({ status }) => status === 'active')) {
      const hit = hitAt.get(record.slot_index);
      const view = viewOf(head, record, usages.get(record.slot_index));
      if (hit) records.set(hit.slot, { ...view, score: hit.score });
    }
    const isSameIndex = [head, latest].every((seen) => stampOf(seen) === index.stamp);
    const isWhole = records.size === hitAt.size || attempt >= MAX_ATTEMPTS;
    if (isSameIndex && isWhole) return { head, finding, records, embedSeconds };
  }
}
