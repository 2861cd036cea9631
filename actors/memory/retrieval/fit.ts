import { termsOf } from '../../../agent/text/terms.js';
import { asksForPlace } from '../language/asks.js';
import { isDate } from '../language/dates.js';
import { USER } from '../language/statement.js';
import { MINOR_WEIGHT } from '../language/weights.js';
import { isGeneric, isIdentifier, isLight, qualifiersIn } from '../language/word-classes.js';
import { has } from './indexed-record.js';
import type { Keyword, Question } from './question.js';
import { names, unaskedIn, type Comparison } from './comparison.js';
import { entityKey, speakerKey } from './terms.js';

/** How much more a missing word weighs than a found one. */
const MISSING = { word: 1.5, inCompound: 3, name: 4 };
/** A turn is only one part of a conversation, so it is not expected to have every word of a question. */
const MISSING_FROM_TURN = 0.6;
export const NEAR_MISS = 0.3;
const OTHER_SPEAKER = 0.7;
const UNNAMED_ENTITY = 0.9;
const UNASKED_PENALTY = 0.2;
const FOUND_NAME_WEIGHT = 0.25;
const MENTIONED_VALUE_FIT = 0.8;
/** Added to a similarity, so that one of about 0.5 passes the default threshold. */
const SIMILARITY_OFFSET = 0.2;

const NEAR_MISSES = [isAboutAnother, isOtherAttribute, isOtherKindOfAnswer];

export interface Fit {
  /** From 0 to 1. */
  score: number;
  /** The share of the question that the words alone account for. */
  coverage: number;
  kind: 'words' | 'meaning' | 'mention' | 'near-miss';
}

function isNamed(question: Question, { record, entity }: Comparison): boolean {
  if (record.subject && question.entities.includes(record.subject)) return true;
  // "Ana" may stand for "Ana Silva", unless the question is about another known entity.
  if (question.entities.length > 0) return names(question, entity);
  const unsaid = entity.filter((word) => !question.meant.has(word.term));
  if (unsaid.length === 1 && unsaid[0]?.isCharacter) return false;
  const qualifiers = qualifiersIn(entity);
  return unsaid.length < entity.length && qualifiers.every((term) => question.meant.has(term));
}

/** An owner in the question has part of the entity's name, but is not it: 张三 and 张三丰. */
export function mistakesOwner(question: Question, comparison: Comparison): boolean {
  const inEntity = new Set(termsOf(comparison.entity));
  const isAlike = question.keywords.some(
    (keyword) => keyword.isOwner && inEntity.has(keyword.term),
  );
  return isAlike && !isNamed(question, comparison);
}

/** The record is about someone or something other than the question is. */
export function isAboutAnother(question: Question, comparison: Comparison): boolean {
  const { record, value, attribute, found } = comparison;
  const { keywords, meant, isFirstPerson } = question;
  const isUsers = record.subject?.text === entityKey(USER);
  if (record.subject && !isUsers && isNamed(question, comparison)) return false;

  if (!isUsers && mistakesOwner(question, comparison)) return true;

  // "Who is Bo's manager?" has all the words of "Ana's manager is Bo".
  const inValue = new Set(termsOf(value));
  const subjects = keywords.filter((keyword) => keyword.isSubject && keyword.isName);
  const asksOfValue = subjects.some((keyword) => inValue.has(keyword.term));
  if (asksOfValue && record.subject && !record.speaker) return true;

  const namesSomeone = keywords.some((keyword, index) => keyword.isName && found[index]);
  if (record.relative && !meant.has(record.relative) && !namesSomeone) return isFirstPerson;
  if (!isFirstPerson || isUsers) return false;
  if (record.speaker?.text === speakerKey('assist')) return true;
  if (record.subject) return !(record.relative && has(record, 'firstPerson'));
  // With no subject and no "I", it must at least open with what was asked: "Allergic to nuts".
  const opensWithTopic = meant.has(record.terms[0]?.text ?? '');
  return !has(record, 'firstPerson') && attribute.length === 0 && !opensWithTopic;
}

/** "My passport number" is not in "My passport expires in 2031", but "my desk number" is in "desk 7". */
function lacksIdentifier(
  { keywords, meant }: Question,
  { record, found, attribute }: Comparison,
): boolean {
  if (attribute.length > 0 || keywords.some((keyword, i) => isIdentifier(keyword) && found[i])) {
    return false;
  }
  const follows = (index: number): boolean => meant.has(record.terms[index - 1]?.text ?? '');
  const hasOne = record.terms.some(({ text }, index) => /\d/.test(text) && follows(index));
  return (
    !hasOne &&
    keywords.some((keyword) => isIdentifier(keyword) && keyword.isJoined && !keyword.isCharacter)
  );
}

/** "When was Will born?" is not answered by a place, nor "where" by a date. */
export function isOtherKindOfAnswer(question: Question, comparison: Comparison): boolean {
  const { text, query } = question;
  const { record } = comparison;
  // A turn has its own date.
  if (record.conversation) return false;
  if (lacksIdentifier(question, comparison)) return true;
  if (query.asksForTime) return !has(record, 'mayTellTime');
  return asksForPlace(text) && isDate(record.value);
}

/** The share of the attribute's informative words that the question leaves out. */
function unaskedShare({ meant }: Question, { attribute }: Comparison): number {
  const telling = unaskedIn(attribute, meant).filter((word) => !isGeneric(word));
  return telling.length / Math.max(1, attribute.length);
}

/** The record's attribute resembles the one asked for, but is not it. */
export function isOtherAttribute(question: Question, comparison: Comparison): boolean {
  const { attribute, inAttribute, found, value, entity } = comparison;
  const { keywords, meant } = question;
  const unasked = unaskedIn(attribute, meant);
  const telling = unasked.filter((word) => !isGeneric(word));
  if (unasked.length === 0 || question.isOpen || names(question, value)) return false;
  if (!inAttribute.some((strength) => strength > 0)) return false;

  // Asked "my birthday", held "wife's birthday" or "previous address".
  if (qualifiersIn(attribute).some((term) => !meant.has(term))) return true;
  // Asked "where do I work", held "work phone".
  const beforeOf = attribute.findIndex((word) => word.after.includes('of'));
  const phrase = beforeOf > 0 ? attribute.slice(0, beforeOf) : attribute;
  const head = phrase.findLast((word) => !isGeneric(word));
  const saidElsewhere = keywords.some(
    (keyword, i) => !keyword.isName && found[i] === 1 && !inAttribute[i],
  );
  if (head && telling.includes(head) && !saidElsewhere) return true;
  // Asked "where do I live", held "favourite city": a synonym must account for all of it.
  const isBySynonym = keywords.every(
    (keyword, i) => keyword.isName || keyword.isGeneric || found[i] !== 1,
  );
  if (telling.length > 0 && isBySynonym) return true;
  // Asked "account number", held "account type".
  const lacksForm = keywords.some((keyword, index) => keyword.isGeneric && found[index] === 0);
  if (lacksForm && !keywords[0]?.isGeneric && telling.length < unasked.length) return true;

  // Asked "work phone" or "phone for work", held "home phone".
  const elsewhere = new Set(termsOf([...entity, ...value]));
  const hasRival = keywords.some((keyword, index) => {
    if (
      inAttribute[index] === 1 ||
      keyword.isGeneric ||
      isLight(keyword) ||
      elsewhere.has(keyword.term)
    ) {
      return false;
    }
    const modifies = keywords[index + 1]?.isJoined && inAttribute[index + 1];
    return !found[index] || (modifies && !keyword.isName);
  });
  return telling.length > 0 && hasRival;
}

/** It is missing next to a word that was found: the "work" of "work phone". */
function breaksCompound(keywords: Keyword[], found: number[], index: number): boolean {
  const isFound = (other: number): boolean => !keywords[other]?.isName && (found[other] ?? 0) > 0;
  const joinsNext = keywords[index + 1]?.isJoined && isFound(index + 1);
  return joinsNext || (!!keywords[index]?.isJoined && isFound(index - 1));
}

/** A side remark matters after all if the record has part of it: "for the test database". */
function isRivalInAside(keywords: Keyword[], found: number[], index: number): boolean {
  const [keyword, next] = [keywords[index], keywords[index + 1]];
  if (keyword?.weight !== MINOR_WEIGHT || isLight(keyword) || keyword.after.includes('or')) {
    return false;
  }
  const isNumberOfFound = keyword.isJoined && !!found[index - 1] && /\d/.test(keyword.term);
  return isNumberOfFound || (!!next?.isJoined && !!found[index + 1]);
}

export function coverageOf({ keywords }: Question, found: number[], isTurn = false): number {
  const isOwned = (index: number): boolean => !isTurn && !!keywords[index - 1]?.isOwner;
  let held = 0;
  let total = 0;
  keywords.forEach((keyword, index) => {
    const strength = found[index] ?? 0;
    if (strength > 0) {
      // A long name must not outweigh what is asked about it.
      const weight = keyword.weight * (keyword.isName ? FOUND_NAME_WEIGHT : 1);
      held += weight * strength;
      total += weight;
    } else if (keyword.isName || keyword.isOwner) total += keyword.weight * MISSING.name;
    else if (keyword.isGeneric) total += keyword.weight;
    else if (isRivalInAside(keywords, found, index)) total += MISSING.inCompound;
    else if (isOwned(index) || breaksCompound(keywords, found, index)) {
      total += keyword.weight * MISSING.inCompound;
    } else total += keyword.weight * (isTurn ? MISSING_FROM_TURN : MISSING.word);
  });
  return total > 0 ? held / total : 0;
}

/** An embedding cannot tell a near miss from a paraphrase, so it counts only where words can. */
function mayBeParaphrase({ keywords, said }: Question, { found, attribute }: Comparison): boolean {
  const isNamedOrBroken = (keyword: Keyword, index: number): boolean =>
    keyword.isName ||
    keyword.isOwner ||
    (!keyword.isGeneric && breaksCompound(keywords, found, index));
  if (keywords.some((keyword, index) => !found[index] && isNamedOrBroken(keyword, index))) {
    return false;
  }
  if (qualifiersIn(keywords.filter((_, index) => !found[index])).length > 0) return false;
  const shared = attribute.filter((word) => said.has(word.term));
  return shared.length === 0 || shared.length === attribute.length;
}

/** A record counts for less if it is from, or about, someone whom the question does not name. */
function ownerFactor(
  { query, namesNobody, meant }: Question,
  { record, entity }: Comparison,
): number {
  const { speakers } = query;
  if (record.speaker) {
    return speakers.length > 0 && !speakers.includes(record.speaker) ? OTHER_SPEAKER : 1;
  }
  const isUnnamed = entity.length > 0 && !entity.some((word) => meant.has(word.term));
  return namesNobody && isUnnamed ? UNNAMED_ENTITY : 1;
}

export function fitOf(question: Question, comparison: Comparison, similarity: number): Fit {
  const { record } = comparison;
  const coverage = coverageOf(question, comparison.found, record.conversation !== undefined);
  if (NEAR_MISSES.some((isNearMiss) => isNearMiss(question, comparison))) {
    return { score: coverage * NEAR_MISS, coverage, kind: 'near-miss' };
  }

  const unasked = 1 - UNASKED_PENALTY * unaskedShare(question, comparison);
  const isMentioned = !question.isQuestion && names(question, comparison.value);
  const isNear = similarity > 0 && mayBeParaphrase(question, comparison);
  const fits: Fit[] = [
    { kind: 'words', coverage, score: coverage * unasked * ownerFactor(question, comparison) },
    { kind: 'mention', coverage, score: isMentioned ? MENTIONED_VALUE_FIT : 0 },
    { kind: 'meaning', coverage, score: isNear ? Math.min(1, similarity + SIMILARITY_OFFSET) : 0 },
  ];
  return fits.reduce((best, fit) => (fit.score > best.score ? fit : best));
}
