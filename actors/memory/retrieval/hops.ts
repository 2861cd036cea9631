import { nameKey, type Card } from './card.js';
import type { Catalog } from './catalog.js';
import { coverageOf, NEAR_MISS } from './fit.js';
import { isGeneric } from '../language/word-classes.js';
import { MINOR_WEIGHT } from '../language/weights.js';
import { isPair } from '../../../agent/text/terms.js';
import { findMentions } from './query.js';
import {
  isAboutAnother,
  isOtherAttribute,
  isOtherKindOfAnswer,
  mistakesOwner,
} from './near-miss.js';
import type { Question } from './question.js';
import { names, read, type Reading } from './reading.js';
import { entityKey, type Term } from './terms.js';

const MAX_CHAINS = 8;
const MAX_LINKED_RECORDS = 32;
const MAX_OPENING_TERMS = 40;
const MAX_SCANNED_SLOTS = 5_000;
/** Each hop is a little less sure than the last. */
const HOP_DISCOUNT = 0.97;

/** Records that lead one to the next, and between them account for part of a question. */
interface Chain {
  cards: Card[];
  found: number[];
  score: number;
  /** The entity that the last record points to. */
  next: Term | undefined;
}

interface HopOptions {
  maxHops: number;
  accepts: (card: Card) => boolean;
}

/** The opening words of a written record, in the order of their first use. */
function openingOf(card: Card): { term: string }[] {
  const terms = card.conversation ? [] : card.terms.slice(0, MAX_OPENING_TERMS);
  return terms.filter(({ text }) => !isPair(text)).map(({ text }) => ({ term: text }));
}

/** The entity that a record's value is, or else the last other one that it names. */
function entityIn(catalog: Catalog, { card, value }: Reading): Term | undefined {
  const whole = catalog.terms.find(entityKey(nameKey(card.value)));
  if (whole) return whole;
  const mentions = findMentions(catalog, value.length > 0 ? value : openingOf(card), entityKey);
  return mentions.findLast(({ term }) => term !== card.subject)?.term;
}

/** The question less what earlier hops answered, so that a record is judged on its own part. */
function partOf(question: Question, reading: Reading): [Question, Reading] {
  const isKept = (_: unknown, index: number): boolean => reading.found[index] !== 0;
  const { found, inAttribute } = reading;
  return [
    { ...question, needs: question.needs.filter(isKept) },
    { ...reading, found: found.filter(isKept), inAttribute: inAttribute.filter(isKept) },
  ];
}

/** It answers a word that no earlier hop did, by its attribute if that was asked for at all. */
function advances(question: Question, reading: Reading, before: number[]): boolean {
  const isNew = question.needs.map((need, i) => !need.isName && !before[i] && !!reading.found[i]);
  // "Address" says little beside another noun, but can be a whole attribute.
  const isPlain = reading.attribute.every(isGeneric);
  const isTelling = question.needs.some(
    (need, i) => isNew[i] && (need.weight > MINOR_WEIGHT || (isPlain && reading.inAttribute[i])),
  );
  return isTelling && !isOtherAttribute(...partOf(question, reading));
}

function firstLink(catalog: Catalog, question: Question, reading: Reading): Chain[] {
  const { card, found, value } = reading;
  if (value.length === 0 && card.conversation) return [];
  if (!advances(question, reading, []) || isAboutAnother(question, reading)) return [];
  // "Dana leads Atlas" is followed backwards when the question names Atlas.
  const next = names(question, value) ? card.subject : entityIn(catalog, reading);
  if (!next || question.entities.includes(next)) return [];
  return [{ cards: [card], found, score: coverageOf(question, found), next }];
}

/** The newest records of an entity that share a word with the question. */
function linkedCards(catalog: Catalog, question: Question, entity: Term): Card[] {
  const cards: Card[] = [];
  let scanned = 0;
  for (let index = entity.slots.length - 1; index >= 0; index--) {
    const card = catalog.cards[entity.slots[index]!];
    if (!card) continue;
    if (card.terms.some((term) => question.meant.has(term.text))) cards.push(card);
    if (cards.length >= MAX_LINKED_RECORDS || ++scanned >= MAX_SCANNED_SLOTS) break;
  }
  return cards;
}

function extend(catalog: Catalog, question: Question, chain: Chain, card: Card): Chain[] {
  const reading = read(catalog, question, card);
  if (chain.cards.includes(card) || !advances(question, reading, chain.found)) return [];
  if (mistakesOwner(question, reading)) return [];
  const found = chain.found.map((strength, index) => Math.max(strength, reading.found[index] ?? 0));
  const score = coverageOf(question, found) * HOP_DISCOUNT ** chain.cards.length;
  // What is still missing may be for a later hop, but it rules this record out as the last.
  const sofar = { ...reading, found };
  const isAnswer = !isOtherAttribute(question, sofar) && !isOtherKindOfAnswer(question, sofar);
  const next = entityIn(catalog, reading);
  return [
    { cards: [...chain.cards, card], found, score: isAnswer ? score : score * NEAR_MISS, next },
  ];
}

/** Every chain of two or more records that starts at one of these. */
export function followLinks(
  catalog: Catalog,
  question: Question,
  readings: Reading[],
  { maxHops, accepts }: HopOptions,
): Chain[] {
  const best = (chains: Chain[]): Chain[] =>
    chains.sort((a, b) => b.score - a.score).slice(0, MAX_CHAINS);
  const all: Chain[] = [];
  let chains = best(readings.flatMap((reading) => firstLink(catalog, question, reading)));

  for (let hop = 2; hop <= maxHops && chains.length > 0; hop++) {
    const longer = chains.flatMap((chain) => {
      const cards = chain.next ? linkedCards(catalog, question, chain.next).filter(accepts) : [];
      return cards.flatMap((card) => extend(catalog, question, chain, card));
    });
    chains = best(longer);
    all.push(...chains);
  }
  return all;
}
