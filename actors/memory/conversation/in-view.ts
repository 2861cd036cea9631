// A conversation keeps what it recalled in its history, so that each prompt extends the last.
import type { Address } from '../../../protocol/address.js';
import type { ActorContext } from '../../../runtime/actor.js';
import { evidenceLine } from '../../../agent/text/evidence.js';
import { QUERIES } from '../../../protocol/memory/messages.js';
import { itemOf, type MemoryItem } from './recall.js';

/** Those of `items` that are not among `others`. */
export function besides(items: readonly MemoryItem[], others: readonly string[]): MemoryItem[] {
  const ids = new Set(others);
  return items.filter(({ record_id }) => !ids.has(record_id));
}

export function idsOf(items: readonly MemoryItem[]): string[] {
  return items.map(({ record_id }) => record_id);
}

/**
 * The ids of the items that were forgotten or replaced since they were recalled. It asks the store,
 * so it learns of a change by any route. One step, which journals none of the records.
 */
export async function outdatedAmong(
  items: readonly MemoryItem[],
  { step, query }: Pick<ActorContext, 'step' | 'query'>,
  memory: Address,
): Promise<string[]> {
  if (items.length === 0) return [];
  return step('outdated-memories', 'read', async () => {
    const records = await query(memory, QUERIES.byId, idsOf(items));
    const active = records.filter(({ status }) => status === 'active');
    const held = new Set(active.map((record) => claimOf(itemOf(record))));
    return idsOf(items.filter((item) => !held.has(claimOf(item))));
  });
}

/** A fact that is stated again may get a new date or source, and is still the same fact. */
function claimOf({ record_id, entity, attribute, value, text }: MemoryItem): string {
  return evidenceLine({ record_id, entity, attribute, value, text });
}
