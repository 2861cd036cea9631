import { has } from './card.js';
import { asksForPlace } from '../language/asks.js';
import { isGeneric, isIdentifier, isLight, qualifiersIn } from '../language/word-classes.js';
import { USER } from '../language/statement.js';
import { isDate } from '../language/time-words.js';
import { termsOf } from '../../../agent/text/terms.js';
import type { Question } from './question.js';
import { names, unaskedIn, type Reading } from './reading.js';
import { entityKey, speakerKey } from './terms.js';

function isNamed(question: Question, { card, entity }: Reading): boolean {
  if (card.subject && question.entities.includes(card.subject)) return true;
  // "Ana" may stand for "Ana Silva", unless the question is about another known entity.
  if (question.entities.length > 0) return names(question, entity);
  const unsaid = entity.filter((word) => !question.meant.has(word.term));
  if (unsaid.length === 1 && unsaid[0]?.isCharacter) return false;
  const qualifiers = qualifiersIn(entity);
  return unsaid.length < entity.length && qualifiers.every((term) => question.meant.has(term));
}

/** An owner in the question has part of the entity's name, but is not it: 张三 and 张三丰. */
export function mistakesOwner(question: Question, reading: Reading): boolean {
  const inEntity = new Set(termsOf(reading.entity));
  const isAlike = question.needs.some((need) => need.isOwner && inEntity.has(need.term));
  return isAlike && !isNamed(question, reading);
}

/** The record is about someone or something other than the question is. */
export function isAboutAnother(question: Question, reading: Reading): boolean {
  const { card, value, attribute, found } = reading;
  const { needs, meant, isFirstPerson } = question;
  const isUsers = card.subject?.text === entityKey(USER);
  if (card.subject && !isUsers && isNamed(question, reading)) return false;

  if (!isUsers && mistakesOwner(question, reading)) return true;

  // "Who is Bo's manager?" has all the words of "Ana's manager is Bo".
  const inValue = new Set(termsOf(value));
  const subjects = needs.filter((need) => need.isSubject && need.isName);
  const asksOfValue = subjects.some((need) => inValue.has(need.term));
  if (asksOfValue && card.subject && !card.speaker) return true;

  const namesSomeone = needs.some((need, index) => need.isName && found[index]);
  if (card.relative && !meant.has(card.relative) && !namesSomeone) return isFirstPerson;
  if (!isFirstPerson || isUsers) return false;
  if (card.speaker?.text === speakerKey('assist')) return true;
  if (card.subject) return !(card.relative && has(card, 'firstPerson'));
  // With no subject and no "I", it must at least open with what was asked: "Allergic to nuts".
  const opensWithTopic = meant.has(card.terms[0]?.text ?? '');
  return !has(card, 'firstPerson') && attribute.length === 0 && !opensWithTopic;
}

/** "My passport number" is not in "My passport expires in 2031", but "my desk number" is in "desk 7". */
function lacksIdentifier({ needs, meant }: Question, { card, found, attribute }: Reading): boolean {
  if (attribute.length > 0 || needs.some((need, i) => isIdentifier(need) && found[i])) return false;
  const follows = (index: number): boolean => meant.has(card.terms[index - 1]?.text ?? '');
  const hasOne = card.terms.some(({ text }, index) => /\d/.test(text) && follows(index));
  return !hasOne && needs.some((need) => isIdentifier(need) && need.isJoined && !need.isCharacter);
}

/** "When was Will born?" is not answered by a place, nor "where" by a date. */
export function isOtherKindOfAnswer(question: Question, reading: Reading): boolean {
  const { text, query } = question;
  const { card } = reading;
  // A turn has its own date.
  if (card.conversation) return false;
  if (lacksIdentifier(question, reading)) return true;
  if (query.asksForTime) return !has(card, 'mayTellTime');
  return asksForPlace(text) && isDate(card.value);
}

/** The share of the attribute's telling words that the question leaves out. */
export function unaskedShare({ meant }: Question, { attribute }: Reading): number {
  const telling = unaskedIn(attribute, meant).filter((word) => !isGeneric(word));
  return telling.length / Math.max(1, attribute.length);
}

/** The record's attribute resembles the one asked for, but is not it. */
export function isOtherAttribute(question: Question, reading: Reading): boolean {
  const { attribute, inAttribute, found, value, entity } = reading;
  const { needs, meant } = question;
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
  const saidElsewhere = needs.some((need, i) => !need.isName && found[i] === 1 && !inAttribute[i]);
  if (head && telling.includes(head) && !saidElsewhere) return true;
  // Asked "where do I live", held "favourite city": a synonym must account for all of it.
  const isBySynonym = needs.every((need, i) => need.isName || need.isGeneric || found[i] !== 1);
  if (telling.length > 0 && isBySynonym) return true;
  // Asked "account number", held "account type".
  const lacksForm = needs.some((need, index) => need.isGeneric && found[index] === 0);
  if (lacksForm && !needs[0]?.isGeneric && telling.length < unasked.length) return true;

  // Asked "work phone" or "phone for work", held "home phone".
  const elsewhere = new Set(termsOf([...entity, ...value]));
  const hasRival = needs.some((need, index) => {
    if (inAttribute[index] === 1 || need.isGeneric || isLight(need) || elsewhere.has(need.term)) {
      return false;
    }
    const modifies = needs[index + 1]?.isJoined && inAttribute[index + 1];
    return !found[index] || (modifies && !need.isName);
  });
  return telling.length > 0 && hasRival;
}
