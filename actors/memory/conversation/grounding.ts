import { stemmer } from 'stemmer';
import type { MemoryRecord } from '../../../protocol/memory/index.js';
import { hasPhrase, wordSplitter } from '../../../agent/text/words.js';
import type { Fact } from './proposal.js';

const SPEAKER = 'user';
/** What models call the speaker, whatever they are told. */
const SPEAKER_NAMES = /^((the )?(user|speaker)|i|me|我|用户|用戶)$/i;

/** An emoji can be a value too. */
const wordsAndSymbolsOf = wordSplitter(/\p{So}/u);

/** The words that it takes to turn what the user said into a sentence about them. */
const FRAME = stemsOf(
  'the a an user s is are was has have does of in on at to for as and their named called ' +
    '用户戶的是在有为叫',
);

function stemsOf(text: string): string[] {
  return wordsAndSymbolsOf(text).map((word) => stemmer(word));
}

function holds(text: string, phrase: string): boolean {
  return hasPhrase(stemsOf(text), stemsOf(phrase));
}

/** Uses the stored spelling of an entity and attribute, so that an update supersedes. */
export function withHeldNames(fact: Fact, held: readonly MemoryRecord[]): Fact {
  const entity = SPEAKER_NAMES.test(fact.entity) ? SPEAKER : fact.entity;
  const ofEntity = held.filter((record) => isNamed(record.entity, entity));
  const earlier = ofEntity.find((record) => isNamed(record.attribute, fact.attribute));
  return {
    ...fact,
    entity: (earlier ?? ofEntity[0])?.entity ?? entity,
    attribute: earlier?.attribute ?? fact.attribute,
  };
}

/** Stems would be too loose here: Ann and Anne are two people, and C and C++ two languages. */
export function isNamed(left: string, right: string): boolean {
  const plain = (name: string): string =>
    name
      .normalize('NFKC')
      .toLowerCase()
      .replace(/[\s_-]+/g, ' ');
  return plain(left) === plain(right);
}

type Named = Pick<Fact, 'entity' | 'attribute'>;

export function isSameAttribute(left: Named, right: Named): boolean {
  return isNamed(left.entity, right.entity) && isNamed(left.attribute, right.attribute);
}

/** The value must be in the turn. So must the entity, unless it is the speaker or already known. */
export function isGrounded(fact: Fact, turn: string, held: readonly MemoryRecord[]): boolean {
  const known = [SPEAKER, ...held.flatMap(({ entity, value }) => [entity, value])];
  const isKnown = known.some((name) => isNamed(name, fact.entity));
  return holds(turn, fact.value) && (isKnown || holds(turn, fact.entity));
}

/**
 * The model's sentence, if it states the fact in the turn's words. It must hold none of
 * `otherValues`, which would live on in it after their own records were replaced or forgotten.
 */
export function textFor(fact: Fact, turn: string, otherValues: readonly string[]): string {
  const { entity, attribute, value, text } = fact;
  const plain = `${entity}, ${attribute}: ${value}`;
  const allowed = new Set([...FRAME, ...stemsOf(turn), ...stemsOf(plain)]);
  const isFaithful = holds(text, value) && stemsOf(text).every((word) => allowed.has(word));
  const saysMore = otherValues.some((other) => holds(text, other) && !holds(plain, other));
  return isFaithful && !saysMore ? text : plain;
}
