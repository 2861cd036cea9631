import { has, type Card } from './card.js';
import type { Catalog } from './catalog.js';
import { isFiller } from '../language/word-classes.js';
import { pairEndingAt, termsOf, wordsOf, type Word } from '../../../agent/text/terms.js';
import type { Need, Question } from './question.js';

const SYNONYM_STRENGTH = 0.9;

/** One record, held against one question. */
export interface Reading {
  card: Card;
  /** For each need, how surely the record has it, from 0 to 1. */
  found: number[];
  /** The same for the record's attribute alone. */
  inAttribute: number[];
  entity: Word[];
  attribute: Word[];
  value: Word[];
}

function strengthOf(need: Need, terms: Set<string>): number {
  if (need.forms.some((form) => terms.has(form))) return 1;
  const isHeld = (phrase: string[]): boolean => phrase.every((term) => terms.has(term));
  return need.alternatives.some(isHeld) ? SYNONYM_STRENGTH : 0;
}

function strengthsOf(needs: Need[], terms: Set<string>): number[] {
  const strengths = needs.map((need) => strengthOf(need, terms));
  // A character left over between words that were found, as 住 in 张三住哪, is a word itself.
  return needs.map((need, index) => {
    const isAlone =
      (!need.isJoined || strengths[index - 1] !== 0) &&
      (!needs[index + 1]?.isJoined || strengths[index + 1] !== 0);
    const isWord = need.isCharacter && isAlone && terms.has(need.term);
    return strengths[index] || (isWord ? SYNONYM_STRENGTH : 0);
  });
}

function termsAround(catalog: Catalog, card: Card, meant: Set<string>): Set<string> {
  // An answer takes its topic from the question before it.
  const before = catalog.neighbour(card, -1);
  const asked = before && has(before, 'asksSomething') ? before.terms : [];
  const speaker = card.speaker?.text.slice(1).split(' ') ?? [];
  const terms = new Set<string>();
  for (const { text } of card.terms.concat(asked)) if (meant.has(text)) terms.add(text);
  speaker.forEach((term, index) => terms.add(term).add(term + (speaker[index + 1] ?? '')));
  return terms;
}

function asksForName({ term, alternatives }: Need): boolean {
  return term === 'name' || alternatives.some(([first]) => first === 'name');
}

/** The "parking" of "Grace Park's parking spot" is in every record of hers. */
function echoesName({ term, isName, isCharacter }: Need, needs: Need[]): boolean {
  return !isName && !isCharacter && needs.some((other) => other.isName && other.term === term);
}

/** The words of an attribute that the question does not mean. */
export function unaskedIn(attribute: Word[], meant: Set<string>): Word[] {
  return attribute.filter((word, index) => {
    const forms = [word.term, pairEndingAt(attribute, index), pairEndingAt(attribute, index + 1)];
    return !forms.some((form) => form && meant.has(form));
  });
}

export function read(catalog: Catalog, { needs, meant }: Question, card: Card): Reading {
  const attribute = wordsOf(card.attribute).filter((word) => !isFiller(word));
  // "My manager is Ana" gives "my manager's name".
  const isName = attribute.length > 0 && /^[\p{Lu}\p{Lo}]/u.test(card.value);
  const givesName = isName && unaskedIn(attribute, meant).length === 0;
  const inAttribute = strengthsOf(needs, new Set(termsOf(attribute)));
  const found = strengthsOf(needs, termsAround(catalog, card, meant)).map((strength, index) => {
    const need = needs[index]!;
    if (attribute.length > 0 && echoesName(need, needs)) return inAttribute[index]!;
    return strength || (givesName && asksForName(need) ? SYNONYM_STRENGTH : 0);
  });
  return {
    card,
    found,
    inAttribute,
    entity: wordsOf(card.entity),
    attribute,
    value: wordsOf(card.value),
  };
}

/** Whether the question has every one of these words. */
export function names({ said }: Question, words: Word[]): boolean {
  return words.length > 0 && words.every((word) => said.has(word.term));
}
