import type { MemoryRecord } from '../../protocol/memory/index.js';
import type { ReadonlyKeyspace } from '../../runtime/actor.js';
import { KEYS, pageIdOf, pageOf, type Head, type StoredRecord, type Usage } from './layout.js';
import { countTokens } from './tokens.js';

const UNUSED: Usage = { access_count: 0, last_access: null };

/** The records as users see them. The reply's schema drops what is only stored. */
export async function viewsOf(
  keyspace: ReadonlyKeyspace,
  head: Head,
  records: StoredRecord[],
): Promise<MemoryRecord[]> {
  const usages = await usagesAt(
    keyspace,
    records.map(({ slot_index }) => slot_index),
  );
  return records.map((record) => viewOf(head, record, usages.get(record.slot_index)));
}

export async function usagesAt(
  keyspace: ReadonlyKeyspace,
  slots: number[],
): Promise<Map<number, Usage | undefined>> {
  const usages = await keyspace.getMany<Usage>(slots.map(KEYS.usage));
  return new Map(slots.map((slot, index) => [slot, usages[index]]));
}

export function viewOf({ embedding }: Head, record: StoredRecord, usage = UNUSED): MemoryRecord {
  const isEmbedded = embedding !== undefined && record.slot_index < embedding.count;
  return {
    ...record,
    ...usage,
    page_id: pageIdOf(pageOf(record.slot_index)),
    token_count: countTokens(record.text),
    key_dim: isEmbedded ? embedding.dimensions : 0,
    related_ids: [],
  };
}
