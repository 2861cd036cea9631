// Holds what a model proposes to what the user said, so that no record says more, or the opposite.
import type { MemoryRecord, WriteRequest } from '../../../protocol/memory/index.js';
import { besideQualifiers, hasCue, QUALIFIERS } from '../language/cues.js';
import { asAnswer, mentionOf, type Mention, type Stance } from '../language/mention.js';
import { USER, type Fact } from '../language/statement.js';
import { contentWordsOf, finderIn, holds, saysTheSame, without } from '../language/wording.js';

/** What models call the speaker, whatever they are told. */
const SPEAKER_NAMES = /^((the )?(user|speaker)|i|me|我|用户|用戶)$/i;

/** People call their "2015 Honda Jazz" the Honda. */
const NAME_IN_VALUE = /\p{Lu}\p{L}{3,}/gu;

/** A fact as a model proposes it. */
export interface Claim extends Fact {
  text: string;
  adds?: boolean | undefined;
}

/** An active record. */
export type Held = Pick<MemoryRecord, 'record_id' | 'entity' | 'attribute' | 'value' | 'text'>;

/** Uses the stored spelling of an entity and attribute, so that an update supersedes. */
export function withHeldNames<Named extends Fact>(fact: Named, held: readonly Held[]): Named {
  const entity = SPEAKER_NAMES.test(fact.entity) ? USER : fact.entity;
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

export function isSameAttribute(left: Fact, right: Fact): boolean {
  return isNamed(left.entity, right.entity) && isNamed(left.attribute, right.attribute);
}

/** The value must be in the turn. So must the entity, unless it is the speaker or already known. */
export function isGrounded(fact: Fact, turn: string, held: readonly Held[]): boolean {
  const known = [USER, ...held.flatMap(({ entity, value }) => [entity, value])];
  const isKnown = known.some((name) => isNamed(name, fact.entity));
  return holds(turn, fact.value) && (isKnown || holds(turn, fact.entity));
}

interface Evidence {
  turn: string;
  /** What the assistant asked just before it. */
  question?: string | undefined;
  held: readonly Held[];
  /** The values of the turn's other facts, and of the records that it forgets. */
  otherValues?: readonly string[];
  /** The record that the model says the claim replaces. */
  replaces?: Held | undefined;
}

export interface Grounded {
  stance: Stance;
  write: Pick<WriteRequest, 'text' | 'entity' | 'attribute' | 'value' | 'adds' | 'replaces'>;
}

/** What to write for a claim. Undefined if the turn only asks or supposes it. */
export function ground(claim: Claim, evidence: Evidence): Grounded | undefined {
  const { entity, attribute } = claim;
  const { turn, question, held, otherValues = [] } = evidence;
  const siblings = attribute ? held.filter((old) => isSameAttribute(old, claim)) : [];
  const same = siblings.find((old) => isSameValue(old.value, claim.value));
  const rivals = siblings.filter((old) => old !== same);
  const replaces = unlessMiscounted(evidence.replaces, claim, rivals, turn);
  // They would live on in this text after their own records were replaced or forgotten.
  const label = `${entity}, ${attribute}: ${claim.value}`;
  const [inTurn, inLabel] = [finderIn(turn), finderIn(label)];
  const values = [...otherValues, ...rivals.map((old) => old.value), replaces?.value ?? '']
    // In "I stopped smoking and drinking", the value "stopped smoking" must leave its "stopped".
    .flatMap((other) => [...besideQualifiers(other), ...(other.match(NAME_IN_VALUE) ?? [])])
    .filter((other) => inLabel(other).length === 0);
  const others = values.filter((other) => inTurn(other).length > 0);
  const said = mentionOf(claim, turn, others);
  const answer = said && question ? asAnswer(said, claim, without(question, values)) : said;
  // "Which city would you like to use?" is no wish, if the model names the record that it ends.
  const mention = answer && said && replaces ? { ...answer, stance: said.stance } : answer;
  const isQualified = hasCue(`${attribute}: ${claim.text}`, 'past', 'possibility', 'supposition');
  if (!mention || (mention.stance === 'unreal' && !isQualified)) return undefined;

  const { stance } = mention;
  const isPresent = stance === 'actual' || stance === 'denied';
  // With its attribute the record would say that it is so, and replace what is.
  const isMislabelled = same ? stance !== 'past' : stance === 'foreign' || !isQualified;
  if (!attribute || (!isPresent && isMislabelled)) {
    const text = textOf({ ...claim, attribute: '' }, mention);
    return { stance, write: attribute ? { text, value: claim.value } : { text } };
  }
  const fields = { entity, attribute, value: same?.value ?? claim.value };
  const text = textOf(claim, mention);
  // To lose an allergy is worse than to keep an old one, so it takes more than the model's silence.
  const isList = hasCue(attribute.replaceAll('_', ' '), 'list');
  const named = rivals.filter(({ value }) => !same && inTurn(value).length > 0);
  const isExchange = named.length > 0 || hasCue(turn, 'exchange');
  const isFurther =
    isList && !isExchange && (mention.isAddition || (!replaces && claim.adds !== false));
  if (isPresent && replaces && !isFurther) {
    return { stance, write: { ...fields, text, replaces: replaces.record_id } };
  }
  if (stance !== 'actual' || isFurther || (claim.adds ?? mention.isAddition)) {
    return { stance, write: { ...fields, text, adds: true } };
  }
  return { stance, write: { ...fields, text, ...amongNamed(claim, named, turn) } };
}

/** A new city ends the held city, and not a record of another attribute that the turn never names. */
function unlessMiscounted(
  old: Held | undefined,
  claim: Claim,
  rivals: Held[],
  turn: string,
): Held | undefined {
  if (!old?.attribute || rivals.length === 0 || isSameAttribute(old, claim)) return old;
  return holds(turn, old.value) || holds(turn, old.attribute) ? old : undefined;
}

/** "Peanut" is "peanuts", but "C" is not "C++". */
export function isSameValue(left: string, right: string): boolean {
  return isNamed(left.replace(/(?<=\p{Ll}{3})s$/u, ''), right.replace(/(?<=\p{Ll}{3})s$/u, ''));
}

/** A turn that names a held value, as in "not sesame but soy", is about that one and no other. */
function amongNamed(claim: Claim, named: Held[], turn: string): Partial<Grounded['write']> {
  const isListed = ({ value }: Held): boolean =>
    holds(turn, `${value} and ${claim.value}`) || holds(turn, `${claim.value} and ${value}`);
  const unlisted = named.filter((old) => !isListed(old));
  const old =
    unlisted.find((one) => mentionOf({ ...one, text: '' }, turn, [])?.stance !== 'actual') ??
    unlisted[0];
  if (old) return { replaces: old.record_id };
  return named.length > 0 ? { adds: true } : {};
}

/** The model's sentence if it drops and adds nothing, and otherwise the user's own words. */
function textOf(claim: Claim, { quote, stance }: Mention): string {
  const { entity, attribute, value, text } = claim;
  const isAsked = stance === 'possible' && /[?？]/.test(quote);
  const namesSubject = entity === USER || holds(quote, entity);
  const isFaithful = namesSubject && holds(text, value) && saysTheSame(text, quote, claim);
  if (isFaithful && !isAsked && stance !== 'foreign') return text;
  const isBare = contentWordsOf(quote).length === contentWordsOf(value).length;
  if (attribute && isBare && !hasCue(quote, ...QUALIFIERS)) {
    return `${entity}, ${attribute}: ${value}`;
  }
  // "I changed it to 4471" must be understood without its conversation.
  const unsaid = [entity === USER ? '' : entity, attribute].filter(
    (name) => name && !holds(quote, name),
  );
  return unsaid.length > 0 ? `${quote} (${unsaid.join(', ')})` : quote;
}
