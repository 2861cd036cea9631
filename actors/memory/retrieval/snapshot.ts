import { deserialize, serialize } from 'node:v8';
import type { IndexedRecord } from './indexed-record.js';
import { Catalog } from './catalog.js';
import { StandingFacts, type Standing } from './standing.js';
import { Terms, type Term, type TermSource } from './terms.js';
import { Vectors, type VectorTable } from './vectors.js';

const NONE = -1;
/** Raise this when the layout changes, or when text would be indexed under other terms. */
const FORMAT_VERSION = 9;
/** The version, and four spare bytes. */
const HEADER_BYTES = 8;

const NUMBERS = ['slot', 'page', 'position', 'traits', 'prior', 'tokens'] as const;
const STRINGS = ['entity', 'attribute', 'value', 'relative'] as const;
const KEYS = ['subject', 'speaker', 'conversation'] as const;

/** What is stored. A card is a record's row, which refers to terms and strings by their places. */
interface Saved {
  /** In rising order. */
  terms: string[];
  strings: string[];
  /** A row of `COLUMNS` for each record. */
  cards: Int32Array;
  /** Each record's terms, one record after another. */
  cardTerms: Int32Array;
  vectors: VectorTable;
  standing: Map<number, Standing>;
}

const COLUMNS = {
  slot: 0,
  page: 1,
  position: 2,
  traits: 3,
  prior: 4,
  entity: 5,
  attribute: 6,
  value: 7,
  relative: 8,
  subject: 9,
  speaker: 10,
  conversation: 11,
  /** Where its part of `cardTerms` starts and ends. */
  firstTerm: 12,
  endOfTerms: 13,
  tokens: 14,
};
const ROW_LENGTH = Object.keys(COLUMNS).length;

/** Makes objects only of the terms that are used, so that loading is quick. */
class SavedTerms implements TermSource {
  private readonly texts: string[];
  private readonly cardTerms: Int32Array;
  private readonly made: (Term | undefined)[];
  /** The slots of term after term, and where those of each start. */
  private readonly slots: Int32Array;
  private readonly starts: Int32Array;

  constructor(saved: Saved) {
    this.texts = saved.terms;
    // The copy lets go of the snapshot's bytes, which the caller may reuse.
    this.cardTerms = saved.cardTerms.slice();
    this.made = new Array<Term | undefined>(saved.terms.length);
    this.starts = startsOf(saved);
    this.slots = slotsOf(saved, this.starts);
  }

  find(text: string): Term | undefined {
    const { texts } = this;
    let [low, high] = [0, texts.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (texts[middle]! < text) low = middle + 1;
      else high = middle;
    }
    const term = texts[low] === text ? this.at(low) : undefined;
    // Its last record has been removed since.
    return term?.count === 0 ? undefined : term;
  }

  at(place: number): Term | undefined {
    return place === NONE ? undefined : (this.made[place] ??= this.make(place));
  }

  between(start: number, end: number): Term[] {
    const terms: Term[] = [];
    for (let index = start; index < end; index++) terms.push(this.at(this.cardTerms[index]!)!);
    return terms;
  }

  private make(place: number): Term {
    const slots: number[] = [];
    const end = this.starts[place + 1]!;
    for (let index = this.starts[place]!; index < end; index++) slots.push(this.slots[index]!);
    return { text: this.texts[place]!, slots, count: slots.length, place };
  }
}

function startsOf({ terms, cardTerms }: Saved): Int32Array {
  const starts = new Int32Array(terms.length + 1);
  for (let index = 0; index < cardTerms.length; index++) starts[cardTerms[index]! + 1]!++;
  for (let place = 1; place < starts.length; place++) starts[place]! += starts[place - 1]!;
  return starts;
}

function slotsOf({ cards, cardTerms }: Saved, starts: Int32Array): Int32Array {
  const slots = new Int32Array(cardTerms.length);
  const next = starts.slice();
  for (let row = 0, index = 0; row < cards.length; row += ROW_LENGTH) {
    const slot = cards[row + COLUMNS.slot]!;
    const end = cards[row + COLUMNS.endOfTerms]!;
    for (; index < end; index++) slots[next[cardTerms[index]!]!++] = slot;
  }
  return slots;
}

class SavedRecord implements IndexedRecord {
  readonly slot: number;
  readonly page: number;
  readonly position: number;
  readonly traits: number;
  readonly prior: number;
  readonly tokens: number;
  readonly entity: string;
  readonly attribute: string;
  readonly value: string;
  readonly relative: string;
  readonly subject: Term | undefined;
  readonly speaker: Term | undefined;
  readonly conversation: Term | undefined;
  private readonly firstTerm: number;
  private readonly endOfTerms: number;
  private madeTerms: Term[] | undefined;

  constructor(
    { cards, strings }: Saved,
    row: number,
    private readonly source: SavedTerms,
  ) {
    this.slot = cards[row + COLUMNS.slot]!;
    this.page = cards[row + COLUMNS.page]!;
    this.position = cards[row + COLUMNS.position]!;
    this.traits = cards[row + COLUMNS.traits]!;
    this.prior = cards[row + COLUMNS.prior]!;
    this.tokens = cards[row + COLUMNS.tokens]!;
    this.entity = strings[cards[row + COLUMNS.entity]!]!;
    this.attribute = strings[cards[row + COLUMNS.attribute]!]!;
    this.value = strings[cards[row + COLUMNS.value]!]!;
    this.relative = strings[cards[row + COLUMNS.relative]!]!;
    this.subject = source.at(cards[row + COLUMNS.subject]!);
    this.speaker = source.at(cards[row + COLUMNS.speaker]!);
    this.conversation = source.at(cards[row + COLUMNS.conversation]!);
    this.firstTerm = cards[row + COLUMNS.firstTerm]!;
    this.endOfTerms = cards[row + COLUMNS.endOfTerms]!;
  }

  get terms(): Term[] {
    return (this.madeTerms ??= this.source.between(this.firstTerm, this.endOfTerms));
  }
}

/** Gives each of the records' terms its place, and returns their texts in that order. */
function numberTerms(records: IndexedRecord[]): string[] {
  const terms: Term[] = [];
  for (const record of records) {
    for (const term of record.terms) {
      if (terms[term.place] !== term) term.place = terms.push(term) - 1;
    }
  }
  terms.sort((left, right) => (left.text < right.text ? -1 : 1));
  terms.forEach((term, place) => (term.place = place));
  return terms.map(({ text }) => text);
}

function savedOf(catalog: Catalog): Saved {
  const held = catalog.records.filter((record) => record !== undefined);
  const terms = numberTerms(held);
  const strings = new Map<string, number>();
  const placeOf = (text: string): number =>
    strings.get(text) ?? strings.set(text, strings.size).size - 1;

  const cards = new Int32Array(held.length * ROW_LENGTH);
  const cardTerms = new Int32Array(held.reduce((sum, record) => sum + record.terms.length, 0));
  let termCount = 0;
  held.forEach((record, index) => {
    const row = index * ROW_LENGTH;
    for (const name of NUMBERS) cards[row + COLUMNS[name]] = record[name];
    for (const name of STRINGS) cards[row + COLUMNS[name]] = placeOf(record[name]);
    for (const name of KEYS) cards[row + COLUMNS[name]] = record[name]?.place ?? NONE;
    cards[row + COLUMNS.firstTerm] = termCount;
    for (const { place } of record.terms) cardTerms[termCount++] = place;
    cards[row + COLUMNS.endOfTerms] = termCount;
  });

  const standing = catalog.standing.bySlot;
  const vectors = catalog.vectors.saved;
  return { terms, strings: [...strings.keys()], cards, cardTerms, vectors, standing };
}

/** The format's version and the held records. Nothing of a removed one is in it. */
export function writeSnapshot(catalog: Catalog): Uint8Array {
  const body = serialize(savedOf(catalog));
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32LE(FORMAT_VERSION, 0);
  return Buffer.concat([header, body]);
}

function readBody(snapshot: Uint8Array): Saved | undefined {
  if (snapshot.length <= HEADER_BYTES) return undefined;
  const header = Buffer.from(snapshot.subarray(0, HEADER_BYTES));
  if (header.readUInt32LE(0) !== FORMAT_VERSION) return undefined;
  try {
    return deserialize(snapshot.subarray(HEADER_BYTES)) as Saved;
  } catch {
    // It is cut short, or a newer Node wrote it.
    return undefined;
  }
}

export function readSnapshot(snapshot: Uint8Array): Catalog | undefined {
  const saved = readBody(snapshot);
  if (!saved) return undefined;
  const terms = new SavedTerms(saved);
  // The copy lets go of the snapshot's bytes, which the caller may reuse.
  const catalog = new Catalog(
    new Terms(terms),
    Vectors.copyOf(saved.vectors),
    new StandingFacts(saved.standing),
  );
  for (let row = 0; row < saved.cards.length; row += ROW_LENGTH) {
    catalog.insert(new SavedRecord(saved, row, terms));
  }
  return catalog;
}
