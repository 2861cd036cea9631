import type { z } from 'zod';
import type { Knobs, ScoredRecord } from '../../../protocol/memory/index.js';
import type { QUERIES } from '../../../protocol/memory/messages.js';
import type { QueryContext } from '../../../runtime/actor.js';
import { usagesAt, viewOf, type Usage } from '../layout.js';
import type { Hit, QueryOptions, RetrievalIndex } from '../retrieval/index.js';
import { headOf } from './index-cache.js';
import { decisionOf, embedAll, epochOf, hitsOf, lookUp, vectorFor } from './read.js';
import type { Finders, Found } from './read.js';

type Probe = z.infer<typeof QUERIES.probe.accepts>;
type Probed = z.infer<typeof QUERIES.probe.replies>;
type Search = z.infer<typeof QUERIES.search.accepts>;
type Searched = z.infer<typeof QUERIES.search.replies>;

interface Scored<Finding> extends Found<Finding, Map<number, Usage | undefined>> {
  /** Best first. */
  views: ScoredRecord[];
  embedSeconds: number;
}

export async function search(
  finders: Finders,
  request: Search,
  context: QueryContext,
): Promise<Searched> {
  const { views, head } = await scored(finders, request, context, (retrieval, knobs, options) => ({
    hits: retrieval.search(request.query, request.top_k ?? knobs.top_k_records, options),
  }));
  return { records: views, epoch: epochOf(head), address: context.self };
}

export async function probe(
  finders: Finders,
  request: Probe,
  context: QueryContext,
): Promise<Probed> {
  const found = await scored(finders, request, context, (retrieval, knobs, options) => {
    const routing = retrieval.route(request.query, knobs, options);
    return { ...routing, hits: hitsOf(routing) };
  });
  const { finding: routing } = found;
  return {
    decision: decisionOf(routing, found.records),
    records: found.views,
    encode_seconds: routing.encode_seconds + found.embedSeconds,
    route_seconds: routing.route_seconds,
    epoch: epochOf(found.head),
    address: context.self,
  };
}

async function scored<Finding extends { hits: Hit[] }>(
  finders: Finders,
  { query, nm2 }: Probe,
  context: QueryContext,
  find: (retrieval: RetrievalIndex, knobs: Knobs, options: QueryOptions) => Finding,
): Promise<Scored<Finding>> {
  // After a restart, the index and the model load at the same time.
  const [{ embeddings, seconds }] = await Promise.all([
    embedAll(finders, [query], context),
    finders.vectors && headOf(context).then((head) => finders.indexes.indexOf(context, head)),
  ]);
  const found = await lookUp(finders.indexes, context, {
    nm2,
    find: (index, knobs) =>
      find(index.retrieval, knobs, { vector: vectorFor(index, embeddings[0]) }),
    alongside: (slots) => usagesAt(context.keyspace, slots),
  });
  const views = found.finding.hits.flatMap(({ slot, score }) => {
    const record = found.records.get(slot);
    if (!record) return [];
    return { ...viewOf(found.head, record, found.extra?.get(record.slot_index)), score };
  });
  return { ...found, views, embedSeconds: seconds };
}
