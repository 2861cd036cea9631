// A loaded index makes objects only of the terms that are used, so that loading is quick.
import type { Card } from './card.js';
import type { Term, TermSource } from './terms.js';

export const NONE = -1;

/** Terms and strings stand in `cards` and `cardTerms` as their places in the two lists. */
export interface Saved {
  /** In rising order. */
  terms: string[];
  strings: string[];
  /** A row of `COLUMNS` for each card. */
  cards: Int32Array;
  /** The terms of card after card. */
  cardTerms: Int32Array;
  vectors: [slot: number, unit: Float32Array][];
}

export const COLUMNS = {
  slot: 0,
  page: 1,
  position: 2,
  traits: 3,
  standing: 4,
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
};
export const ROW_LENGTH = Object.keys(COLUMNS).length;

export class SavedTerms implements TermSource {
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

export class SavedCard implements Card {
  readonly slot: number;
  readonly page: number;
  readonly position: number;
  readonly traits: number;
  readonly standing: number;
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
    this.standing = cards[row + COLUMNS.standing]!;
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
