// Memory's ranker: an in-memory index of one user's records. `search` ranks them for a query,
// `route` decides whether any of them answers it, and `select` chooses those for a prompt.
import { Catalog } from './catalog.js';
import { fuse, searchByWords, type WordSearch } from './fusion.js';
import { has, type IndexedRecord } from './indexed-record.js';
import { route } from './route.js';
import { select, SELECTION_DEPTH, type Selected, type SelectionOptions } from './selection.js';
import { readSnapshot, writeSnapshot } from './snapshot.js';
import { TopHits } from './top-hits.js';
import type { Entry, Hit, QueryOptions, Routing, RoutingKnobs } from './types.js';

export type { Selected } from './selection.js';
export type { Entry, Hit, QueryOptions, Routing, RoutingKnobs, StopReason } from './types.js';

const MIN_SEARCH_DEPTH = 200;
const MAX_OVERESTIMATE = 1.5;

const isTurn = ({ conversation }: IndexedRecord): boolean => conversation !== undefined;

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

  has(slot: number): boolean {
    return this.catalog.records[slot] !== undefined;
  }

  /** Slots must rise: a record that is approved or corrected later takes a new one. */
  add(entry: Entry): void {
    this.catalog.add(entry);
  }

  /** For an entry whose vector comes after it. */
  addVector(slot: number, vector: ArrayLike<number>, model: string | undefined): void {
    const record = this.catalog.records[slot];
    if (!record) return;
    this.catalog.vectors.add(slot, vector);
    this.catalog.standing.readVector(record, vector, model);
  }

  clearVectors(): void {
    this.catalog.vectors.clear();
  }

  /** Leaves no effect on any later result. Does nothing if the slot is not held. */
  remove(slot: number): void {
    this.catalog.remove(slot);
  }

  /** Best first. Never abstains: the newest entries fill any places left, with a score of 0. */
  search(query: string, topK: number, { vector }: QueryOptions = {}): Hit[] {
    const { catalog } = this;
    const depth = Math.max(MIN_SEARCH_DEPTH, topK);
    const byWords = searchByWords(catalog, query, { depth, mayBeRelated: isTurn });
    const best = new TopHits(topK);
    fuse(catalog, byWords, vector).forEach((score, slot) => best.offer(slot, score));
    const hits = best.sorted();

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

  /** The part of `select` that needs no vector. */
  prepare(text: string): WordSearch {
    return searchByWords(this.catalog, text, { depth: SELECTION_DEPTH, mayBeRelated: () => true });
  }

  select(options: SelectionOptions): Selected[] {
    return select(this.catalog, options);
  }

  countWithoutEvidence(): number {
    return this.catalog.records.filter((record) => record && !has(record, 'hasEvidence')).length;
  }

  /** False if the entries surely do not. Their sizes here count names that a prompt leaves out. */
  mayFitIn(maxTokens: number): boolean {
    return this.catalog.tokens <= MAX_OVERESTIMATE * maxTokens;
  }

  /** These hits, and then all the other entries, newest first. */
  everything(first: Hit[]): Selected[] {
    const scores = new Map(first.map(({ slot, score }) => [slot, score]));
    for (const { slot } of this.catalog.newestFirst()) if (!scores.has(slot)) scores.set(slot, 0);
    return [...scores].map(([slot, score]) => ({ slot, score, isStanding: false }));
  }

  /** A snapshot for `load`. It holds the words of the entries, so erase it with them. */
  serialize(): Uint8Array {
    return writeSnapshot(this.catalog);
  }
}
