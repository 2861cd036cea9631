import { has, type IndexedRecord } from './indexed-record.js';
import type { Catalog } from './catalog.js';
import { isFiller } from '../language/word-classes.js';
import { pairEndingAt, termsOf, wordsOf, type Word } from '../../../agent/text/terms.js';
import type { Keyword, Question } from './question.js';

const SYNONYM_STRENGTH = 0.9;

/** One record, compared with one question. */
export interface Comparison {
  record: IndexedRecord;
  /** For each keyword, how surely the record has it, from 0 to 1. */
  found: number[];
  /** The same for the record's attribute alone. */
  inAttribute: number[];
  entity: Word[];
  attribute: Word[];
  value: Word[];
}

function strengthOf(keyword: Keyword, terms: Set<string>): number {
  if (keyword.forms.some((form) => terms.has(form))) return 1;
  const isHeld = (phrase: string[]): boolean => phrase.every((term) => terms.has(term));
  return keyword.alternatives.some(isHeld) ? SYNONYM_STRENGTH : 0;
}

function strengthsOf(keywords: Keyword[], terms: Set<string>): number[] {
  const strengths = keywords.map((keyword) => strengthOf(keyword, terms));
  // A character left over between words that were found, as 住 in 张三住哪, is a word itself.
  return keywords.map((keyword, index) => {
    const isAlone =
      (!keyword.isJoined || strengths[index - 1] !== 0) &&
      (!keywords[index + 1]?.isJoined || strengths[index + 1] !== 0);
    const isWord = keyword.isCharacter && isAlone && terms.has(keyword.term);
    return strengths[index] || (isWord ? SYNONYM_STRENGTH : 0);
  });
}

function termsAround(catalog: Catalog, record: IndexedRecord, meant: Set<string>): Set<string> {
  // An answer takes its topic from the question before it.
  const before = catalog.neighbour(record, -1);
  const asked = before && has(before, 'asksSomething') ? before.terms : [];
  const speaker = record.speaker?.text.slice(1).split(' ') ?? [];
  const terms = new Set<string>();
  for (const { text } of record.terms.concat(asked)) if (meant.has(text)) terms.add(text);
  speaker.forEach((term, index) => terms.add(term).add(term + (speaker[index + 1] ?? '')));
  return terms;
}

function asksForName({ term, alternatives }: Keyword): boolean {
  return term === 'name' || alternatives.some(([first]) => first === 'name');
}

/** The "parking" of "Grace Park's parking spot" is in every record of hers. */
function echoesName({ term, isName, isCharacter }: Keyword, keywords: Keyword[]): boolean {
  return !isName && !isCharacter && keywords.some((other) => other.isName && other.term === term);
}

/** The words of an attribute that the question does not mean. */
export function unaskedIn(attribute: Word[], meant: Set<string>): Word[] {
  return attribute.filter((word, index) => {
    const forms = [word.term, pairEndingAt(attribute, index), pairEndingAt(attribute, index + 1)];
    return !forms.some((form) => form && meant.has(form));
  });
}

export function compare(
  catalog: Catalog,
  { keywords, meant }: Question,
  record: IndexedRecord,
): Comparison {
  const attribute = wordsOf(record.attribute).filter((word) => !isFiller(word));
  // "My manager is Ana" gives "my manager's name".
  const isName = attribute.length > 0 && /^[\p{Lu}\p{Lo}]/u.test(record.value);
  const givesName = isName && unaskedIn(attribute, meant).length === 0;
  const inAttribute = strengthsOf(keywords, new Set(termsOf(attribute)));
  const found = strengthsOf(keywords, termsAround(catalog, record, meant)).map(
    (strength, index) => {
      const keyword = keywords[index]!;
      if (attribute.length > 0 && echoesName(keyword, keywords)) return inAttribute[index]!;
      return strength || (givesName && asksForName(keyword) ? SYNONYM_STRENGTH : 0);
    },
  );
  return {
    record,
    found,
    inAttribute,
    entity: wordsOf(record.entity),
    attribute,
    value: wordsOf(record.value),
  };
}

/** Whether the question has every one of these words. */
export function names({ said }: Question, words: Word[]): boolean {
  return words.length > 0 && words.every((word) => said.has(word.term));
}
