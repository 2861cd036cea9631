import { deserialize, serialize } from 'node:v8';
import type { Card } from './card.js';
import { Catalog } from './catalog.js';
import { COLUMNS, NONE, ROW_LENGTH, SavedCard, SavedTerms, type Saved } from './saved.js';
import { Terms, type Term } from './terms.js';

/** Raise this when the layout changes, or when text would be indexed under other terms. */
const FORMAT_VERSION = 6;
/** The version, and four spare bytes. */
const HEADER_BYTES = 8;

const NUMBERS = ['slot', 'page', 'position', 'traits', 'standing'] as const;
const STRINGS = ['entity', 'attribute', 'value', 'relative'] as const;
const KEYS = ['subject', 'speaker', 'conversation'] as const;

/** Gives each of the cards' terms its place, and returns their texts in that order. */
function numberTerms(cards: Card[]): string[] {
  const terms: Term[] = [];
  for (const card of cards) {
    for (const term of card.terms) {
      if (terms[term.place] !== term) term.place = terms.push(term) - 1;
    }
  }
  terms.sort((left, right) => (left.text < right.text ? -1 : 1));
  terms.forEach((term, place) => (term.place = place));
  return terms.map(({ text }) => text);
}

function savedOf(catalog: Catalog): Saved {
  const held = catalog.cards.filter((card) => card !== undefined);
  const terms = numberTerms(held);
  const strings = new Map<string, number>();
  const placeOf = (text: string): number =>
    strings.get(text) ?? strings.set(text, strings.size).size - 1;

  const cards = new Int32Array(held.length * ROW_LENGTH);
  const cardTerms = new Int32Array(held.reduce((sum, card) => sum + card.terms.length, 0));
  let termCount = 0;
  held.forEach((card, index) => {
    const row = index * ROW_LENGTH;
    for (const name of NUMBERS) cards[row + COLUMNS[name]] = card[name];
    for (const name of STRINGS) cards[row + COLUMNS[name]] = placeOf(card[name]);
    for (const name of KEYS) cards[row + COLUMNS[name]] = card[name]?.place ?? NONE;
    cards[row + COLUMNS.firstTerm] = termCount;
    for (const { place } of card.terms) cardTerms[termCount++] = place;
    cards[row + COLUMNS.endOfTerms] = termCount;
  });

  const vectors: Saved['vectors'] = [...catalog.vectors.bySlot].map(([slot, { unit }]) => [
    slot,
    unit,
  ]);
  return { terms, strings: [...strings.keys()], cards, cardTerms, vectors };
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
  const catalog = new Catalog(new Terms(terms));
  for (let row = 0; row < saved.cards.length; row += ROW_LENGTH) {
    catalog.file(new SavedCard(saved, row, terms));
  }
  // The copy lets go of the snapshot's bytes, which the caller may reuse.
  for (const [slot, unit] of saved.vectors) catalog.vectors.restore(slot, unit.slice());
  return catalog;
}
