import { z } from 'zod';
import { wrapEvidence } from '../../../agent/text/evidence.js';
import { needed, recordsAsEvidence, type Call, type ToolMemory } from './binding.js';

const DEFAULT_LIMIT = 8;
const MAX_LIMIT = 20;

const Input = z.strictObject({
  action: z.enum(['probe', 'search', 'trace', 'audit', 'stats']),
  query: z.string().optional().describe('For probe and search.'),
  limit: z.int().min(1).max(MAX_LIMIT).optional(),
});
type Input = z.infer<typeof Input>;

export const READ = {
  name: 'nm2_read',
  description:
    "Read the user's long-term memory. probe: the records that answer a question, or none. " +
    'search: the nearest records, even if none fits. trace: the latest routing decisions. ' +
    'audit: check the store. stats: count the records.',
  input: Input,
};

export async function read({ memory }: Call, input: Input): Promise<string> {
  const { limit = DEFAULT_LIMIT } = input;
  switch (input.action) {
    case 'probe': {
      const { decision, records } = await memory.probe({ query: needed(input.query, 'query') });
      if (records.length === 0) return `Memory holds no answer (${decision.stop_reason}).`;
      return recordsAsEvidence(records.slice(0, limit));
    }
    case 'search': {
      const query = needed(input.query, 'query');
      const { records } = await memory.search({ query, top_k: limit });
      return records.length === 0 ? 'No record matches.' : recordsAsEvidence(records);
    }
    case 'trace':
      return trace(memory, limit);
    case 'audit': {
      const { healthy, issues } = await memory.audit();
      const items = issues.slice(0, limit).map((issue) => ({ issue }));
      return healthy ? 'The store is healthy.' : wrapEvidence('memory_audit', items);
    }
    case 'stats': {
      const { active, superseded, retracted, quarantined, capacity } = await memory.stats();
      return JSON.stringify({ active, superseded, retracted, quarantined, capacity });
    }
  }
}

/** Without the queries, which would carry forgotten facts and tool output into later conversations. */
async function trace(memory: ToolMemory, limit: number): Promise<string> {
  const items = (await memory.trace({ limit })).trace.map((entry) => ({
    sequence: entry.sequence,
    stop_reason: entry.decision.stop_reason,
    record_ids: entry.decision.record_ids.join(' '),
    hop_count: entry.decision.hop_count,
    top_score: entry.decision.top_score,
    score_margin: entry.decision.score_margin,
    route_seconds: entry.route_seconds,
  }));
  return wrapEvidence('memory_trace', items);
}
