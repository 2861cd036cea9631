import { z } from 'zod';
import type { Memory } from '../../../actors/memory/client.js';
import { recordsAsEvidence } from '../../../actors/memory/tools/binding.js';
import { RetractRequest, SearchRequest, WriteRequest } from '../../../protocol/memory/index.js';
import type { Offers } from './offer.js';

const MAX_FOUND = 50;

export function offerMemory(offers: Offers, memory: Memory): void {
  offers.add({
    name: 'memory_search',
    description: "Search the user's long-term memory. Best first.",
    isReadOnly: true,
    input: SearchRequest.pick({ query: true }).extend({
      top_k: z.int().min(1).max(MAX_FOUND).optional(),
    }),
    async run(request) {
      const { records } = await memory.search(request);
      return records.length > 0 ? recordsAsEvidence(records) : 'Nothing matches.';
    },
  });
  offers.add({
    name: 'memory_write',
    description:
      'Remember a fact. A new value for an entity and attribute supersedes the old one. ' +
      'The entity "user" is the user.',
    input: WriteRequest.pick({ text: true, entity: true, attribute: true }).extend({
      value: z.string().optional(),
      trusted: z
        .boolean()
        .default(true)
        .describe('False unless the user said it. It then waits for their approval.'),
    }),
    run: (request) => memory.write({ ...request, source: 'mcp' }),
  });
  offers.add({
    name: 'memory_retract',
    description: 'Forget a record.',
    input: RetractRequest.pick({ record_id: true }),
    run: (request) => memory.retract(request),
  });
}
