import type { IngestRequest, MemoryRecord, WriteRequest } from '../../../protocol/memory/index.js';
import type { Preload } from './schema.js';

type Item = Omit<Preload, 'count'>;

interface Writable {
  write(request: WriteRequest): Promise<unknown>;
  ingest(request: IngestRequest): Promise<unknown>;
}

/**
 * A fact is written. Plain texts are stored as the turns of an earlier conversation. Each record in
 * `stored` stands for one item that an earlier attempt has dealt with.
 */
export async function preload(
  memory: Writable,
  items: readonly Preload[],
  stored: readonly MemoryRecord[] = [],
): Promise<void> {
  const keyOf = ({ text, value = '' }: Item): string => JSON.stringify([text.trim(), value.trim()]);
  const done = new Map<string, number>();
  for (const key of stored.map(keyOf)) done.set(key, (done.get(key) ?? 0) + 1);
  const records = items.flatMap(numbered).filter((item) => {
    const copies = done.get(keyOf(item)) ?? 0;
    done.set(keyOf(item), copies - 1);
    return copies <= 0;
  });

  const turns = records
    .filter(({ entity }) => entity === undefined)
    .map(({ text }, id) => ({ id, speaker: 'user', text }));
  if (turns.length > 0) await memory.ingest({ turns });
  for (const fact of records.filter(({ entity }) => entity !== undefined)) {
    await memory.write({ ...fact, source: 'preload', force: true });
  }
}

function numbered({ count, ...record }: Preload): Item[] {
  return Array.from({ length: count }, (_, index) => {
    const fill = (template: string): string => template.replaceAll('{n}', String(index + 1));
    const { text, entity, attribute, value } = record;
    return {
      text: fill(text),
      entity: entity && fill(entity),
      attribute: attribute && fill(attribute),
      value: value && fill(value),
    };
  });
}
