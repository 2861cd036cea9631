import { knobsWith, type Knobs, type MemoryStats } from '../../../protocol/memory/index.js';
import type { ReadonlyKeyspace } from '../../../runtime/actor.js';
import {
  hasEvidence,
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
/** A vector is read this many times as fast as a record is indexed. */
const VECTORS_PER_RECORD = 16;

/** The vectors of the first `count` slots have been read. */
type Embedded = Partial<NonNullable<Head['embedding']>> & { count: number };

export interface Snapshot {
  stamp: string;
  revision: number;
  slots: number[];
  embedded: Embedded;
  retrieval: Uint8Array;
}

/** Names what an index was built from. An index with another stamp must be rebuilt. */
export function stampOf({ epoch }: Head): string {
  return epoch;
}

/**
 * The retrieval index of one memory, and the revision that it has reached. The index needs rising
 * numbers, but a record can enter late, as on approval. So entries are numbered apart from slots.
 */
export class LiveIndex {
  readonly cache = new RecordCache();
  embedded: Embedded = { count: 0 };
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
    for await (const records of recordsFrom(keyspace, 0)) await index.take(keyspace, records);
    return index;
  }

  /** Undefined unless the snapshot is of this memory, now or earlier. */
  static restore(
    { stamp, revision, slots, embedded, retrieval }: Snapshot,
    head: Head,
  ): LiveIndex | undefined {
    const fits = stamp === stampOf(head) && revision <= head.revision;
    const loaded = fits ? RetrievalIndex.load(retrieval) : undefined;
    return loaded && Object.assign(new LiveIndex(stamp, revision, loaded, slots), { embedded });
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
    const { stamp, revision, slots, embedded } = this;
    return { stamp, revision, slots, embedded, retrieval: this.retrieval.serialize() };
  }

  has(slot: number): boolean {
    return this.retrieval.has(this.entries[slot] ?? NONE);
  }

  slotOf(entry: number): number {
    return this.slots[entry] ?? NONE;
  }

  hasReached(head: Head): boolean {
    const hasVectors = this.isOfModel(head) && this.embedded.count >= (head.embedding?.count ?? 0);
    return this.stamp === stampOf(head) && this.revision >= head.revision && hasVectors;
  }

  /** It may read what is newer than `head`. That does no harm: it is then read again. */
  async catchUp(keyspace: ReadonlyKeyspace, head: Head): Promise<void> {
    const { embedding = { count: 0 } } = head;
    if (!this.isOfModel(head) || this.embedded.count > embedding.count) {
      this.retrieval.clearVectors();
      this.embedded = { ...embedding, count: 0 };
    }
    await this.takeChanges(keyspace, head);
    while (this.embedded.count < embedding.count) {
      const start = this.embedded.count;
      const length = Math.min(RECORDS_PER_READ, embedding.count - start);
      await this.takeVectors(
        keyspace,
        Array.from({ length }, (_, index) => start + index),
      );
      this.embedded = { ...embedding, count: start + length };
    }
  }

  private isOfModel({ embedding }: Head): boolean {
    const { model, dimensions } = this.embedded;
    return model === embedding?.model && dimensions === embedding?.dimensions;
  }

  private async takeChanges(keyspace: ReadonlyKeyspace, head: Head): Promise<void> {
    if (this.revision >= head.revision) return;
    const range = { from: KEYS.log(this.revision + 1), limit: head.revision - this.revision };
    const log = await keyspace.list<number[]>(PREFIX.log, range);
    const changed = [...new Set(log.flatMap(([, slots]) => slots))].sort((a, b) => a - b);
    for (let start = 0; start < changed.length; start += RECORDS_PER_READ) {
      const slots = changed.slice(start, start + RECORDS_PER_READ);
      await this.take(keyspace, await recordsAt(keyspace, slots));
    }
    this.revision = head.revision;
  }

  private async take(keyspace: ReadonlyKeyspace, records: StoredRecord[]): Promise<void> {
    for (const record of records) {
      const slot = record.slot_index;
      this.remove(slot);
      if (record.status !== 'active') continue;
      const entry = this.slots.push(slot) - 1;
      this.entries[slot] = entry;
      this.retrieval.add({ ...entryOf(record), slot: entry });
    }
    this.unsaved += records.length;
    // A record that is approved enters after its vector was passed.
    const slots = records.map(({ slot_index }) => slot_index);
    await this.takeVectors(
      keyspace,
      slots.filter((slot) => slot < this.embedded.count),
    );
  }

  private async takeVectors(keyspace: ReadonlyKeyspace, slots: number[]): Promise<void> {
    const held = slots.filter((slot) => this.has(slot));
    if (held.length === 0) return;
    const stored = await keyspace.getMany<Uint8Array>(held.map(KEYS.vector));
    stored.forEach((bytes, index) => {
      const vector = bytes && vectorOf(bytes, this.embedded.dimensions);
      if (vector) {
        this.retrieval.addVector(this.entries[held[index]!]!, vector, this.embedded.model);
      }
    });
    this.unsaved += held.length / VECTORS_PER_RECORD;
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

/** A byte a dimension or, in an older store, a 32-bit float. */
function vectorOf(bytes: Uint8Array, dimensions = 0): ArrayLike<number> | undefined {
  if (bytes.length === dimensions) return new Int8Array(bytes.buffer, bytes.byteOffset, dimensions);
  if (bytes.length !== dimensions * Float32Array.BYTES_PER_ELEMENT) return undefined;
  // A copy, since a view of a message need not be aligned.
  return new Float32Array(Uint8Array.from(bytes).buffer);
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
    hasEvidence: hasEvidence(record),
    isStanding: record.memory_type === 'standing',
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
