import { indexedRecordOf, type IndexedRecord } from './indexed-record.js';
import { StandingFacts } from './standing.js';
import { dayIn, Terms } from './terms.js';
import type { Entry, Hit } from './types.js';
import { Vectors } from './vectors.js';

const MAX_RECORDS_SINCE_TURN = 64;

/** The indexed records: by slot, by term and by vector. */
export class Catalog {
  /** By slot. */
  readonly records: (IndexedRecord | undefined)[] = [];
  size = 0;
  /** Of all the records. */
  tokens = 0;

  constructor(
    readonly terms = new Terms(),
    readonly vectors = new Vectors(),
    readonly standing = new StandingFacts(),
  ) {}

  add(entry: Entry): void {
    const { slot, page, position = 0 } = entry;
    if (![slot, page, position].every((number) => number >= 0 && number === (number | 0))) {
      throw new RangeError("An entry's slot, page and position must be whole numbers from 0.");
    }
    if (slot < this.records.length) {
      throw new RangeError(`Slots must rise, but ${slot} came after ${this.records.length - 1}.`);
    }
    if (entry.vector) this.vectors.add(slot, entry.vector);
    const record = indexedRecordOf(entry, this.terms);
    for (const term of record.terms) this.terms.link(term, slot);
    this.standing.readWords(entry, record);
    this.insert(record);
  }

  /** Takes a record whose terms already list it. */
  insert(record: IndexedRecord): void {
    while (this.records.length < record.slot) this.records.push(undefined);
    this.records.push(record);
    this.size++;
    this.tokens += record.tokens;
  }

  remove(slot: number): void {
    const record = this.records[slot];
    if (!record) return;
    this.records[slot] = undefined;
    for (const term of record.terms) this.terms.unlink(term, (other) => !!this.records[other]);
    this.vectors.remove(slot);
    this.standing.bySlot.delete(slot);
    this.size--;
    this.tokens -= record.tokens;
  }

  /** The turn this many places later in the record's conversation, or earlier if negative. */
  neighbour(record: IndexedRecord, distance: number): IndexedRecord | undefined {
    if (!record.conversation) return undefined;
    // Slots may have closed up over a removed turn.
    for (let step = distance; step !== 0; step -= Math.sign(distance)) {
      const other = this.records[record.slot + step];
      if (other?.conversation !== record.conversation) continue;
      if (other.position === record.position + distance) return other;
    }
    return undefined;
  }

  recordsAt(hits: Hit[]): IndexedRecord[] {
    return hits.map(({ slot }) => this.records[slot]).filter((record) => record !== undefined);
  }

  /** The day of the newest turn, if it is among the newest records. */
  today(): number | undefined {
    let left = MAX_RECORDS_SINCE_TURN;
    for (const record of this.newestFirst()) {
      const day = record.terms.map(dayIn).find((one) => one !== undefined);
      if (day !== undefined || --left === 0) return day;
    }
    return undefined;
  }

  *newestFirst(): Generator<IndexedRecord> {
    for (let slot = this.records.length - 1; slot >= 0; slot--) {
      const record = this.records[slot];
      if (record) yield record;
    }
  }
}
