// A conversation keeps what it recalled in its history, so that each prompt extends the last.
import type { Address } from '../../../protocol/address.js';
import { QUERIES, type MemoryItem } from '../../../protocol/memory/messages.js';
import type { ActorContext } from '../../../runtime/actor.js';

/** Those of `items` that are not among `others`. Another excerpt of a long record is another item. */
export function besides(items: readonly MemoryItem[], others: readonly MemoryItem[]): MemoryItem[] {
  const keyOf = ({ record_id, text }: MemoryItem): string => record_id + text;
  const keys = new Set(others.map(keyOf));
  return items.filter((item) => !keys.has(keyOf(item)));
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
  return step('outdated-memories', 'read', () => query(memory, QUERIES.inactive, idsOf(items)));
}
