import { isPair } from '../../../agent/text/terms.js';
import { MINOR_WEIGHT } from '../language/weights.js';
import { isGeneric } from '../language/word-classes.js';
import { nameKey, type IndexedRecord } from './indexed-record.js';
import type { Catalog } from './catalog.js';
import {
  coverageOf,
  isAboutAnother,
  isOtherAttribute,
  isOtherKindOfAnswer,
  mistakesOwner,
  NEAR_MISS,
} from './fit.js';
import { findMentions } from './query.js';
import type { Question } from './question.js';
import { names, compare, type Comparison } from './comparison.js';
import { entityKey, type Term } from './terms.js';

const MAX_CHAINS = 8;
const MAX_LINKED_RECORDS = 32;
const MAX_OPENING_TERMS = 40;
const MAX_SCANNED_SLOTS = 5_000;
/** Each hop is a little less sure than the last. */
const HOP_DISCOUNT = 0.97;

/** Records that lead one to the next, and between them account for part of a question. */
interface Chain {
  records: IndexedRecord[];
  found: number[];
  score: number;
  /** The entity that the last record points to. */
  next: Term | undefined;
}

interface HopOptions {
  maxHops: number;
  accepts: (record: IndexedRecord) => boolean;
}

/** The opening words of a written record, in the order of their first use. */
function openingOf(record: IndexedRecord): { term: string }[] {
  const terms = record.conversation ? [] : record.terms.slice(0, MAX_OPENING_TERMS);
  return terms.filter(({ text }) => !isPair(text)).map(({ text }) => ({ term: text }));
}

/** The entity that a record's value is, or else the last other one that it names. */
function entityIn(catalog: Catalog, { record, value }: Comparison): Term | undefined {
  const whole = catalog.terms.find(entityKey(nameKey(record.value)));
  if (whole) return whole;
  const mentions = findMentions(catalog, value.length > 0 ? value : openingOf(record), entityKey);
  return mentions.findLast(({ term }) => term !== record.subject)?.term;
}

/** The question less what earlier hops answered, so that a record is judged on its own part. */
function partOf(question: Question, comparison: Comparison): [Question, Comparison] {
  const isKept = (_: unknown, index: number): boolean => comparison.found[index] !== 0;
  const { found, inAttribute } = comparison;
  return [
    { ...question, keywords: question.keywords.filter(isKept) },
    { ...comparison, found: found.filter(isKept), inAttribute: inAttribute.filter(isKept) },
  ];
}

/** It answers a word that no earlier hop did, by its attribute if that was asked for at all. */
function advances(question: Question, comparison: Comparison, before: number[]): boolean {
  const isNew = question.keywords.map(
    (keyword, i) => !keyword.isName && !before[i] && !!comparison.found[i],
  );
  // "Address" says little beside another noun, but can be a whole attribute.
  const isPlain = comparison.attribute.every(isGeneric);
  const isInformative = question.keywords.some(
    (keyword, i) =>
      isNew[i] && (keyword.weight > MINOR_WEIGHT || (isPlain && comparison.inAttribute[i])),
  );
  return isInformative && !isOtherAttribute(...partOf(question, comparison));
}

function firstLink(catalog: Catalog, question: Question, comparison: Comparison): Chain[] {
  const { record, found, value } = comparison;
  if (value.length === 0 && record.conversation) return [];
  if (!advances(question, comparison, []) || isAboutAnother(question, comparison)) return [];
  // "Dana leads Atlas" is followed backwards when the question names Atlas.
  const next = names(question, value) ? record.subject : entityIn(catalog, comparison);
  if (!next || question.entities.includes(next)) return [];
  return [{ records: [record], found, score: coverageOf(question, found), next }];
}

/** The newest records of an entity that share a word with the question. */
function linkedRecords(catalog: Catalog, question: Question, entity: Term): IndexedRecord[] {
  const records: IndexedRecord[] = [];
  let scanned = 0;
  for (let index = entity.slots.length - 1; index >= 0; index--) {
    const record = catalog.records[entity.slots[index]!];
    if (!record) continue;
    if (record.terms.some((term) => question.meant.has(term.text))) records.push(record);
    if (records.length >= MAX_LINKED_RECORDS || ++scanned >= MAX_SCANNED_SLOTS) break;
  }
  return records;
}

function extend(
  catalog: Catalog,
  question: Question,
  chain: Chain,
  record: IndexedRecord,
): Chain[] {
  const comparison = compare(catalog, question, record);
  if (chain.records.includes(record) || !advances(question, comparison, chain.found)) return [];
  if (mistakesOwner(question, comparison)) return [];
  const found = chain.found.map((strength, index) =>
    Math.max(strength, comparison.found[index] ?? 0),
  );
  const score = coverageOf(question, found) * HOP_DISCOUNT ** chain.records.length;
  // What is still missing may be for a later hop, but it rules this record out as the last.
  const sofar = { ...comparison, found };
  const isAnswer = !isOtherAttribute(question, sofar) && !isOtherKindOfAnswer(question, sofar);
  const next = entityIn(catalog, comparison);
  return [
    {
      records: [...chain.records, record],
      found,
      score: isAnswer ? score : score * NEAR_MISS,
      next,
    },
  ];
}

/** Every chain of two or more records that starts at one of these. */
export function followLinks(
  catalog: Catalog,
  question: Question,
  comparisons: Comparison[],
  { maxHops, accepts }: HopOptions,
): Chain[] {
  const best = (chains: Chain[]): Chain[] =>
    chains.sort((a, b) => b.score - a.score).slice(0, MAX_CHAINS);
  const all: Chain[] = [];
  let chains = best(comparisons.flatMap((comparison) => firstLink(catalog, question, comparison)));

  for (let hop = 2; hop <= maxHops && chains.length > 0; hop++) {
    const longer = chains.flatMap((chain) => {
      const records = chain.next
        ? linkedRecords(catalog, question, chain.next).filter(accepts)
        : [];
      return records.flatMap((record) => extend(catalog, question, chain, record));
    });
    chains = best(longer);
    all.push(...chains);
  }
  return all;
}
