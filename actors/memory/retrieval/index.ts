// Memory's ranker: an in-memory index of one user's records. `search` ranks them for a query, and
// `route` decides whether any of them answers it.
import { Catalog } from './catalog.js';
import { cleanQuery, readQuery } from './query.js';
import { rank, rankWithRelatedTerms } from './rank.js';
import { route } from './route.js';
import { readSnapshot, writeSnapshot } from './snapshot.js';
import type { Entry, Hit, QueryOptions, Routing, RoutingKnobs } from './types.js';
import type { Vectors } from './vectors.js';

export type { Entry, Hit, QueryOptions, Routing, RoutingKnobs, StopReason } from './types.js';

const MIN_SEARCH_DEPTH = 200;

/** One user's active records, searchable. Synchronous, with no I/O and no model. */
export class RetrievalIndex {
  private catalog = new Catalog();

  /** Undefined if the bytes are of another format. Whoever stores them must check for damage. */
  static load(bytes: Uint8Array): RetrievalIndex | undefined {
    const catalog = readSnapshot(bytes);
    if (!catalog) return undefined;
    const index = new RetrievalIndex();
    index.catalog = catalog;
    return index;
  }

  /** How many entries are held. */
  get size(): number {
    return this.catalog.size;
  }

  /** For an entry whose vector comes after it. */
  get vectors(): Pick<Vectors, 'add' | 'clear'> {
    return this.catalog.vectors;
  }

  has(slot: number): boolean {
    return this.catalog.records[slot] !== undefined;
  }

  /** Slots must rise: a record that is approved or corrected later takes a new one. */
  add(entry: Entry): void {
    this.catalog.add(entry);
  }

  /** Leaves no effect on any later result. Does nothing if the slot is not held. */
  remove(slot: number): void {
    this.catalog.remove(slot);
  }

  /** Best first. Never abstains: the newest entries fill any places left, with a score of 0. */
  search(query: string, topK: number, { vector }: QueryOptions = {}): Hit[] {
    const { catalog } = this;
    const depth = Math.max(MIN_SEARCH_DEPTH, topK);
    const similarity = catalog.vectors.compare(vector, depth);
    const sought = readQuery(catalog, cleanQuery(query));
    const ranked = rank(catalog, sought, { depth, similarity });
    const hits = rankWithRelatedTerms(catalog, sought, ranked, depth).slice(0, topK);

    const found = new Set(hits.map((hit) => hit.slot));
    for (const { slot } of catalog.newestFirst()) {
      if (hits.length >= topK) break;
      if (!found.has(slot)) hits.push({ slot, score: 0 });
    }
    return hits;
  }

  /** Decides which records answer the query, if any do. */
  route(query: string, knobs: RoutingKnobs, options: QueryOptions = {}): Routing {
    return route(this.catalog, query, knobs, options);
  }

  /** A snapshot for `load`. It holds the words of the entries, so erase it with them. */
  serialize(): Uint8Array {
    return writeSnapshot(this.catalog);
  }
}
