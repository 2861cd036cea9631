import { knobsWith, type Knobs, type MemoryStats } from '../../../protocol/memory/index.js';
import type { ReadonlyKeyspace } from '../../../runtime/actor.js';
import { pageOf, recordsAt, type Head, type StoredRecord } from '../layout.js';
import { countTokens } from '../tokens.js';

/** The active records of hot pages that were read lately, within the `gpu_cache_*` knobs. */
export class RecordCache {
  /** Least recently used first. */
  private readonly records = new Map<number, StoredRecord>();
  private tokens = 0;
  private hits = 0;
  private misses = 0;

  /** A request's own knobs decide what it adds. Only the user's decide what stays. */
  async read(
    keyspace: ReadonlyKeyspace,
    head: Head,
    knobs: Knobs,
    slots: number[],
  ): Promise<StoredRecord[]> {
    const found = new Map(slots.map((slot) => [slot, this.records.get(slot)]));
    const missing = slots.filter((slot) => !found.get(slot));
    this.hits += slots.length - missing.length;
    this.misses += missing.length;
    for (const record of await recordsAt(keyspace, missing)) found.set(record.slot_index, record);

    const records = [...found.values()].filter((record) => record !== undefined);
    this.admit(records, head, knobs);
    this.fit(head);
    return records;
  }

  delete(slot: number): void {
    this.tokens -= countTokens(this.records.get(slot)?.text ?? '');
    this.records.delete(slot);
  }

  stats(head: Head): MemoryStats['cache'] {
    this.fit(head);
    return {
      records: this.records.size,
      tokens: this.tokens,
      hits: this.hits,
      misses: this.misses,
    };
  }

  private admit(records: StoredRecord[], { recentPages }: Head, knobs: Knobs): void {
    const hotPages = recentPages.slice(0, knobs.hot_pages);
    let room = knobs.gpu_cache_tokens;
    for (const record of records.slice(0, knobs.gpu_cache_records)) {
      const tokens = countTokens(record.text);
      const isHot = record.status === 'active' && hotPages.includes(pageOf(record.slot_index));
      if (!isHot || tokens > room) continue;
      room -= tokens;
      this.delete(record.slot_index);
      this.records.set(record.slot_index, record);
      this.tokens += tokens;
    }
  }

  private fit(head: Head): void {
    const { gpu_cache_records, gpu_cache_tokens } = knobsWith(head.knobs);
    for (const slot of this.records.keys()) {
      if (this.records.size <= gpu_cache_records && this.tokens <= gpu_cache_tokens) return;
      this.delete(slot);
    }
  }
}
