import {
  knobsWith,
  MEMORY_LIMITS,
  type ConfigReply,
  type KnobSettings,
} from '../../../protocol/memory/index.js';
import type { Reading, Vectors } from '../../../protocol/memory/messages.js';
import { isLive, KEYS, recordsAt, usagesAt, type Usage } from '../layout.js';
import type { Transaction } from './transaction.js';

export function configure({ head }: Transaction, changes: KnobSettings): ConfigReply {
  const knobs = Object.entries({ ...head.knobs, ...changes });
  head.knobs = Object.fromEntries(knobs.filter(([, value]) => value !== null));
  return { config: knobsWith(head.knobs) };
}

/** Counts the records that reads returned, and adds their decisions to the trace. */
export async function note(transaction: Transaction, readings: Reading[]): Promise<null> {
  const { keyspace, head, command } = transaction;
  // A reset may have come between a read and its note.
  const current = readings.filter(({ epoch }) => epoch === head.epoch);
  const counts = new Map<number, number>();
  for (const slot of current.flatMap(({ slots }) => slots.toReversed())) {
    counts.set(slot, (counts.get(slot) ?? 0) + 1);
    transaction.touch(slot);
  }
  const usages = await usagesAt(keyspace, [...counts.keys()]);
  for (const [slot, count] of counts) {
    const access_count = (usages.get(slot)?.access_count ?? 0) + count;
    keyspace.set(KEYS.usage(slot), { access_count, last_access: command.time } satisfies Usage);
  }

  for (const entry of current.flatMap(({ trace }) => trace ?? [])) {
    const sequence = ++head.decisions;
    keyspace.set(KEYS.trace(sequence), { ...entry, sequence });
    if (sequence > MEMORY_LIMITS.trace) keyspace.delete(KEYS.trace(sequence - MEMORY_LIMITS.trace));
  }
  return null;
}

/** Stores the vectors of the next records in order. A change of model starts again from slot 0. */
export async function embed(transaction: Transaction, batch: Vectors): Promise<null> {
  const { keyspace, head } = transaction;
  const { model, epoch, start, vectors } = batch;
  if (epoch !== head.epoch) return null;
  const bytes = vectors.find(({ length }) => length > 0)?.length ?? 0;
  const known = head.embedding?.model === model ? head.embedding : { dimensions: 0, count: 0 };
  const dimensions =
    (batch.dimensions ?? bytes / Float32Array.BYTES_PER_ELEMENT) || known.dimensions;
  // A local server may give one name to whichever model it has loaded.
  const isSameModel = known.dimensions === 0 || known.dimensions === dimensions;
  head.embedding = { model, dimensions, count: isSameModel ? known.count : 0 };

  const slots = vectors.map((_, index) => start + index);
  for (const record of await recordsAt(keyspace, slots)) {
    if (record.slot_index !== head.embedding.count) continue;
    const key = KEYS.vector(head.embedding.count++);
    // It may have been retracted while its vector was made.
    if (isLive(record)) keyspace.set(key, vectors[record.slot_index - start]);
    else keyspace.delete(key);
  }
  return null;
}
