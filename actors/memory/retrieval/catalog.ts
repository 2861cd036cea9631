import { cardOf, type Card } from './card.js';
import { dayIn, Terms } from './terms.js';
import type { Entry, Hit } from './types.js';
import { Vectors } from './vectors.js';

const MAX_RECORDS_SINCE_TURN = 64;

/** The held records: by slot, by term and by vector. */
export class Catalog {
  readonly vectors = new Vectors();
  /** By slot. */
  readonly cards: (Card | undefined)[] = [];
  size = 0;

  constructor(readonly terms = new Terms()) {}

  add(entry: Entry): void {
    const { slot, page, position = 0 } = entry;
    if (![slot, page, position].every((number) => number >= 0 && number === (number | 0))) {
      throw new RangeError("An entry's slot, page and position must be whole numbers from 0.");
    }
    if (slot < this.cards.length) {
      throw new RangeError(`Slots must rise, but ${slot} came after ${this.cards.length - 1}.`);
    }
    if (entry.vector) this.vectors.add(slot, entry.vector);
    const card = cardOf(entry, this.terms);
    for (const term of card.terms) this.terms.link(term, slot);
    this.file(card);
  }

  /** Takes a card whose terms already list it. */
  file(card: Card): void {
    while (this.cards.length < card.slot) this.cards.push(undefined);
    this.cards.push(card);
    this.size++;
  }

  remove(slot: number): void {
    const card = this.cards[slot];
    if (!card) return;
    this.cards[slot] = undefined;
    for (const term of card.terms) this.terms.unlink(term, (other) => !!this.cards[other]);
    this.vectors.remove(slot);
    this.size--;
  }

  /** The turn this many places later in the card's conversation, or earlier if negative. */
  neighbour(card: Card, distance: number): Card | undefined {
    if (!card.conversation) return undefined;
    // Slots may have closed up over a removed turn.
    for (let step = distance; step !== 0; step -= Math.sign(distance)) {
      const other = this.cards[card.slot + step];
      if (other?.conversation !== card.conversation) continue;
      if (other.position === card.position + distance) return other;
    }
    return undefined;
  }

  cardsAt(hits: Hit[]): Card[] {
    return hits.map(({ slot }) => this.cards[slot]).filter((card) => card !== undefined);
  }

  /** The day of the newest turn, if it is among the newest records. */
  today(): number | undefined {
    let left = MAX_RECORDS_SINCE_TURN;
    for (const card of this.newestFirst()) {
      const day = card.terms.map(dayIn).find((one) => one !== undefined);
      if (day !== undefined || --left === 0) return day;
    }
    return undefined;
  }

  *newestFirst(): Generator<Card> {
    for (let slot = this.cards.length - 1; slot >= 0; slot--) {
      const card = this.cards[slot];
      if (card) yield card;
    }
  }
}
