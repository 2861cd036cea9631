import { isLight, qualifiersIn } from '../language/word-classes.js';
import { MINOR_WEIGHT } from '../language/weights.js';
import {
  isAboutAnother,
  isOtherAttribute,
  isOtherKindOfAnswer,
  unaskedShare,
} from './near-miss.js';
import type { Need, Question } from './question.js';
import { names, type Reading } from './reading.js';

/** How much more a missing word weighs than a found one. */
const MISSING = { word: 1.5, inCompound: 3, name: 4 };
/** A turn is one part of a telling, so it is not expected to have every word of a question. */
const MISSING_FROM_TURN = 0.6;
export const NEAR_MISS = 0.3;
const OTHER_SPEAKER = 0.7;
const UNNAMED_ENTITY = 0.9;
const UNASKED_PENALTY = 0.2;
const FOUND_NAME_WEIGHT = 0.25;
const MENTIONED_VALUE_FIT = 0.8;
/** Added to a nearness, so that one of about 0.5 passes the default threshold. */
const NEARNESS_OFFSET = 0.2;

const NEAR_MISSES = [isAboutAnother, isOtherAttribute, isOtherKindOfAnswer];

export interface Fit {
  /** From 0 to 1. */
  score: number;
  /** The share of the question that the words alone account for. */
  coverage: number;
  kind: 'words' | 'meaning' | 'mention' | 'near-miss';
}

/** It is missing next to a word that was found: the "work" of "work phone". */
function breaksCompound(needs: Need[], found: number[], index: number): boolean {
  const isFound = (other: number): boolean => !needs[other]?.isName && (found[other] ?? 0) > 0;
  const joinsNext = needs[index + 1]?.isJoined && isFound(index + 1);
  return joinsNext || (!!needs[index]?.isJoined && isFound(index - 1));
}

/** An aside that the record has part of is no aside: "the password for the test database". */
function isRivalInAside(needs: Need[], found: number[], index: number): boolean {
  const [need, next] = [needs[index], needs[index + 1]];
  if (need?.weight !== MINOR_WEIGHT || isLight(need) || need.after.includes('or')) return false;
  const isNumberOfFound = need.isJoined && !!found[index - 1] && /\d/.test(need.term);
  return isNumberOfFound || (!!next?.isJoined && !!found[index + 1]);
}

export function coverageOf({ needs }: Question, found: number[], isTurn = false): number {
  const isOwned = (index: number): boolean => !isTurn && !!needs[index - 1]?.isOwner;
  let held = 0;
  let total = 0;
  needs.forEach((need, index) => {
    const strength = found[index] ?? 0;
    if (strength > 0) {
      // A long name must not outweigh what is asked about it.
      const weight = need.weight * (need.isName ? FOUND_NAME_WEIGHT : 1);
      held += weight * strength;
      total += weight;
    } else if (need.isName || need.isOwner) total += need.weight * MISSING.name;
    else if (need.isGeneric) total += need.weight;
    else if (isRivalInAside(needs, found, index)) total += MISSING.inCompound;
    else if (isOwned(index) || breaksCompound(needs, found, index)) {
      total += need.weight * MISSING.inCompound;
    } else total += need.weight * (isTurn ? MISSING_FROM_TURN : MISSING.word);
  });
  return total > 0 ? held / total : 0;
}

/** An embedding cannot tell a near miss from a paraphrase, so it counts only where words can. */
function mayBeParaphrase({ needs, said }: Question, { found, attribute }: Reading): boolean {
  const isNamedOrBroken = (need: Need, index: number): boolean =>
    need.isName || need.isOwner || (!need.isGeneric && breaksCompound(needs, found, index));
  if (needs.some((need, index) => !found[index] && isNamedOrBroken(need, index))) return false;
  if (qualifiersIn(needs.filter((_, index) => !found[index])).length > 0) return false;
  const shared = attribute.filter((word) => said.has(word.term));
  return shared.length === 0 || shared.length === attribute.length;
}

/** A record counts for less if it is from, or about, someone whom the question does not name. */
function ownerFactor({ query, namesNobody, meant }: Question, { card, entity }: Reading): number {
  const { speakers } = query;
  if (card.speaker) {
    return speakers.length > 0 && !speakers.includes(card.speaker) ? OTHER_SPEAKER : 1;
  }
  const isUnnamed = entity.length > 0 && !entity.some((word) => meant.has(word.term));
  return namesNobody && isUnnamed ? UNNAMED_ENTITY : 1;
}

export function fitOf(question: Question, reading: Reading, nearness: number): Fit {
  const { card } = reading;
  const coverage = coverageOf(question, reading.found, card.conversation !== undefined);
  if (NEAR_MISSES.some((isNearMiss) => isNearMiss(question, reading))) {
    return { score: coverage * NEAR_MISS, coverage, kind: 'near-miss' };
  }

  const unasked = 1 - UNASKED_PENALTY * unaskedShare(question, reading);
  const isMentioned = !question.isQuestion && names(question, reading.value);
  const isNear = nearness > 0 && mayBeParaphrase(question, reading);
  const fits: Fit[] = [
    { kind: 'words', coverage, score: coverage * unasked * ownerFactor(question, reading) },
    { kind: 'mention', coverage, score: isMentioned ? MENTIONED_VALUE_FIT : 0 },
    { kind: 'meaning', coverage, score: isNear ? Math.min(1, nearness + NEARNESS_OFFSET) : 0 },
  ];
  return fits.reduce((best, fit) => (fit.score > best.score ? fit : best));
}
