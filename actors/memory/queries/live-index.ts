import { knobsWith, type Knobs, type MemoryStats } from '../../../protocol/memory/index.js';
import type { ReadonlyKeyspace } from '../../../runtime/actor.js';
import {
  KEYS,
  pageOf,
  PREFIX,
  recordsAt,
  recordsFrom,
  type Head,
  type StoredRecord,
} from '../layout.js';
import { RetrievalIndex, type Entry } from '../retrieval/index.js';
import { countTokens } from '../tokens.js';

const RECORDS_PER_READ = 2048;
const NONE = -1;
/** A restart has to index at most this many records, or this share of them if that is more. */
const MIN_UNSAVED = 500;
const MAX_UNSAVED_SHARE = 0.0045;
const WORTH_SAVING = 256;

export interface Snapshot {
  stamp: string;
  revision: number;
  slots: number[];
  retrieval: Uint8Array;
}

/** Names what an index was built from. An index with another stamp must be rebuilt. */
export function stampOf({ epoch, embedding }: Head): string {
  return JSON.stringify([epoch, embedding?.model, embedding?.dimensions]);
}

/**
 * The retrieval index of one memory, and the revision that it has reached. The index needs rising
 * numbers, but a record can enter late, as on approval. So entries are numbered apart from slots.
 */
export class LiveIndex {
  readonly cache = new RecordCache();
  /** How many records were read into it since it was last saved or loaded. */
  private unsaved = 0;
  /** By slot. */
  private readonly entries: (number | undefined)[] = [];

  private constructor(
    readonly stamp: string,
    public revision: number,
    readonly retrieval: RetrievalIndex,
    /** The slot of each entry, or `NONE` once it is removed. */
    private readonly slots: number[],
  ) {
    slots.forEach((slot, entry) => {
      if (slot !== NONE) this.entries[slot] = entry;
    });
  }

  static empty(head: Head): LiveIndex {
    return new LiveIndex(stampOf(head), head.revision, new RetrievalIndex(), []);
  }

  static async build(keyspace: ReadonlyKeyspace, head: Head): Promise<LiveIndex> {
    const index = LiveIndex.empty(head);
    for await (const records of recordsFrom(keyspace, 0)) await index.take(keyspace, head, records);
    return index;
  }

  /** Undefined unless the snapshot is of this memory, now or earlier. */
  static restore(
    { stamp, revision, slots, retrieval }: Snapshot,
    head: Head,
  ): LiveIndex | undefined {
    const fits = stamp === stampOf(head) && revision <= head.revision;
    const loaded = fits ? RetrievalIndex.load(retrieval) : undefined;
    return loaded && new LiveIndex(stamp, revision, loaded, slots);
  }

  /** A snapshot costs as much as the index is large, so a larger one is saved less often. */
  get isSnapshotDue(): boolean {
    return this.unsaved >= Math.max(MIN_UNSAVED, this.retrieval.size * MAX_UNSAVED_SHARE);
  }

  /** Whether a snapshot would shorten a restart enough to be made in a quiet moment. */
  get isWorthSaving(): boolean {
    return this.retrieval.size >= MIN_UNSAVED && this.unsaved >= WORTH_SAVING;
  }

  takeSnapshot(): Snapshot {
    this.unsaved = 0;
    const { stamp, revision, slots } = this;
    return { stamp, revision, slots, retrieval: this.retrieval.serialize() };
  }

  has(slot: number): boolean {
    return this.retrieval.has(this.entries[slot] ?? NONE);
  }

  slotOf(entry: number): number {
    return this.slots[entry] ?? NONE;
  }

  /** It may read a record that is newer than `head`. That does no harm: it is then read again. */
  async catchUp(keyspace: ReadonlyKeyspace, head: Head): Promise<void> {
    if (this.revision >= head.revision) return;
    const range = { from: KEYS.log(this.revision + 1), limit: head.revision - this.revision };
    const log = await keyspace.list<number[]>(PREFIX.log, range);
    const changed = [...new Set(log.flatMap(([, slots]) => slots))].sort((a, b) => a - b);
    for (let start = 0; start < changed.length; start += RECORDS_PER_READ) {
      const slots = changed.slice(start, start + RECORDS_PER_READ);
      await this.take(keyspace, head, await recordsAt(keyspace, slots));
    }
    this.revision = head.revision;
  }

  private async take(
    keyspace: ReadonlyKeyspace,
    head: Head,
    records: StoredRecord[],
  ): Promise<void> {
    const vectors = await vectorsOf(keyspace, head, records);
    for (const record of records) {
      const slot = record.slot_index;
      this.remove(slot);
      if (record.status !== 'active') continue;
      const entry = this.slots.push(slot) - 1;
      this.entries[slot] = entry;
      this.retrieval.add({ ...entryOf(record), slot: entry, vector: vectors.get(slot) });
    }
    this.unsaved += records.length;
  }

  private remove(slot: number): void {
    const entry = this.entries[slot];
    if (entry === undefined) return;
    this.retrieval.remove(entry);
    this.entries[slot] = undefined;
    this.slots[entry] = NONE;
    this.cache.delete(slot);
  }
}

export function floatsOf(bytes: Uint8Array): Float32Array {
  // A copy, since a view of a message need not be aligned.
  return new Float32Array(Uint8Array.from(bytes).buffer);
}

async function vectorsOf(
  keyspace: ReadonlyKeyspace,
  { embedding }: Head,
  records: StoredRecord[],
): Promise<Map<number, Float32Array>> {
  const slots = records
    .map(({ slot_index }) => slot_index)
    .filter((slot) => slot < (embedding?.count ?? 0));
  const stored = await keyspace.getMany<Uint8Array>(slots.map(KEYS.vector));
  const vectors = new Map<number, Float32Array>();
  slots.forEach((slot, index) => {
    const bytes = stored[index];
    if (bytes?.length) vectors.set(slot, floatsOf(bytes));
  });
  return vectors;
}

function entryOf(record: StoredRecord): Omit<Entry, 'slot'> {
  const { text, entity, attribute, value, speaker, importance, confidence } = record;
  return {
    text,
    entity,
    attribute,
    value,
    speaker,
    importance,
    confidence,
    ...record.place,
    page: pageOf(record.slot_index),
    time: record.timestamp,
    hasEvidence: record.evidence.length > 0 || record.origin !== '',
  };
}

/** The active records of hot pages that were read lately, within the `gpu_cache_*` knobs. */
class RecordCache {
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
