import type { Query } from '../../../protocol/contract.js';
import type { QueryContext, QueryHandler } from '../../../runtime/actor.js';
import { recordsWithIds } from '../layout.js';
import { QUERIES } from '../../../protocol/memory/messages.js';
import { viewsOf } from '../view.js';
import { findIssues } from './audit.js';
import {
  exportRecords,
  listRecords,
  listSessions,
  nextUnembedded,
  readStats,
  readTrace,
} from './inspect.js';
import { probe, search } from './recall.js';
import { headOf, type Residents } from './residents.js';

const MAX_LISTED_ISSUES = 100;

function answering<Input, Output>(
  query: Query<Input, Output>,
  answer: (body: Input, context: QueryContext) => Promise<Output>,
): QueryHandler<Input, Output> {
  return { ...query, answer };
}

export function memoryQueries(residents: Residents, capacity: number): QueryHandler[] {
  return [
    answering(QUERIES.probe, (request, context) => probe(residents, request, context)),
    answering(QUERIES.search, (request, context) => search(residents, request, context)),
    answering(QUERIES.records, listRecords),
    answering(QUERIES.export, exportRecords),
    answering(QUERIES.byId, async (ids, context) => {
      const records = await recordsWithIds(context.keyspace, ids);
      return viewsOf(context.keyspace, await headOf(context), records);
    }),
    answering(QUERIES.knobs, async (_, context) => (await headOf(context)).knobs),
    answering(QUERIES.sessions, (_, context) => listSessions(context)),
    answering(QUERIES.trace, ({ limit }, context) => readTrace(limit, context)),
    answering(QUERIES.stats, (_, context) => readStats(residents, capacity, context)),
    answering(QUERIES.audit, async (_, context) => {
      const issues = await findIssues(residents, context);
      return {
        healthy: issues.length === 0,
        issues: issues.slice(0, MAX_LISTED_ISSUES),
        issue_count: issues.length,
        stats: await readStats(residents, capacity, context),
      };
    }),
    answering(QUERIES.refresh, (_, context) => residents.refresh(context).then(() => null)),
    answering(QUERIES.unembedded, ({ model }, context) => nextUnembedded(model, context)),
  ];
}
