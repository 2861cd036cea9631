import { TopHits } from './top-hits.js';
import type { IndexedRecord } from './indexed-record.js';
import type { Catalog } from './catalog.js';
import type { QueryTerm, Query } from './query.js';
import type { Term } from './terms.js';

/** Slots are taken in blocks of 32, one bit each. A shift counts modulo 32 by itself. */
const BLOCK_SHIFT = 5;

// Shared by all indexes of a thread, since a query runs to its end before another starts.
let scratch = new Int32Array(0);

function mark({ slots }: Term, row: Int32Array): void {
  // A block's bits are gathered first, since a common word has many in each.
  let block = 0;
  let bits = 0;
  for (let index = 0; index < slots.length; index++) {
    const slot = slots[index]!;
    if (slot >> BLOCK_SHIFT !== block) {
      row[block]! |= bits;
      block = slot >> BLOCK_SHIFT;
      bits = 0;
    }
    bits |= 1 << slot;
  }
  row[block]! |= bits;
}

function isMarked(row: Int32Array, slot: number): boolean {
  return (row[slot >> BLOCK_SHIFT]! & (1 << slot)) !== 0;
}

/** A query term with its records: those that have the word itself, and those that have it in any form. */
interface Column {
  exact: Int32Array;
  any: Int32Array;
  weight: number;
  looseWeight: number;
}

/** Which records have which query terms. Valid until the next one is made. */
export class Matches {
  readonly queryTerms: QueryTerm[];
  private readonly columns: Column[];
  /** The records whose subject or speaker the query names. */
  private readonly named: Int32Array;
  private readonly namedFactor: number;

  constructor(
    private readonly catalog: Catalog,
    { queryTerms, subjects, speakers, namedFactor }: Query,
  ) {
    const blocks = (catalog.records.length >> BLOCK_SHIFT) + 1;
    const size = blocks * (2 * queryTerms.length + 1);
    if (scratch.length < size) scratch = new Int32Array(2 * size);
    let used = 0;
    const rowOf = (terms: Term[], start?: Int32Array): Int32Array => {
      const row = scratch.subarray(used, (used += blocks)).fill(0);
      if (start) row.set(start);
      for (const term of terms) mark(term, row);
      return row;
    };

    this.queryTerms = queryTerms;
    this.named = rowOf([...subjects, ...speakers]);
    this.namedFactor = namedFactor;
    this.columns = queryTerms.map(({ exact: term, loose, weight, looseWeight }) => {
      const exact = rowOf(term ? [term] : []);
      const any = loose.length > 0 ? rowOf(loose, exact) : exact;
      return { exact, any, weight, looseWeight };
    });
  }

  /** What one query term, by its place in `queryTerms`, is worth in a record. */
  worth(slot: number, queryTerm: number): number {
    const column = this.columns[queryTerm]!;
    if (!isMarked(column.any, slot)) return 0;
    return isMarked(column.exact, slot) ? column.weight : column.looseWeight;
  }

  total(slot: number): number {
    let sum = 0;
    for (let queryTerm = 0; queryTerm < this.columns.length; queryTerm++) {
      sum += this.worth(slot, queryTerm);
    }
    return sum;
  }

  /** The records whose own words are worth most. Of two that tie, the newer wins. */
  best(limit: number, accepts: (record: IndexedRecord) => boolean): IndexedRecord[] {
    const best = new TopHits(limit);
    for (let block = this.named.length - 1; block >= 0; block--) {
      const floor = Math.max(0, best.floor);
      const named = this.named[block]!;
      const ofNamed = named && this.mayBeat(block, floor / this.namedFactor, named);
      for (let bits = ofNamed | this.mayBeat(block, floor, ~named); bits !== 0;) {
        const slot = (block << BLOCK_SHIFT) + 31 - Math.clz32(bits);
        bits ^= 1 << slot;
        const score = this.total(slot) * (named & (1 << slot) ? this.namedFactor : 1);
        const record = score > floor ? this.catalog.records[slot] : undefined;
        if (record && accepts(record)) best.offer(slot, score);
      }
    }
    return this.catalog.recordsAt(best.sorted());
  }

  /**
   * Of some records of a block, those that may be worth more than the floor. Query terms come strongest
   * first, so the last few cannot beat it even together, and a record needs one of the rest.
   */
  private mayBeat(block: number, floor: number, among: number): number {
    let bits = 0;
    let most = 0;
    for (let queryTerm = this.columns.length - 1; queryTerm >= 0; queryTerm--) {
      const { exact, any, weight, looseWeight } = this.columns[queryTerm]!;
      const holders = any[block]! & among;
      if (holders === 0) continue;
      most += exact[block]! & among ? Math.max(weight, looseWeight) : looseWeight;
      if (most > floor) bits |= holders;
    }
    return bits;
  }
}
