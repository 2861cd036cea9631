import { keyOf, termsOf, wordsOf } from '../../../agent/text/terms.js';
import { normalise } from '../../../agent/text/words.js';
import { dayOf, daysAway, mayTellTime, mentionsTime } from '../language/dates.js';
import {
  guessFact,
  isAboutListener,
  isFirstPerson,
  mentionsName,
  relativeIn,
  USER,
  type Fact,
} from '../language/statement.js';
import { countTokens } from '../tokens.js';
import { conversationKey, dayKey, entityKey, speakerKey, type Term, type Terms } from './terms.js';
import { MAX_TEXT_CHARS, type Entry } from './types.js';

const MAX_FIELD_CHARS = 200;
const PERCENT = 100;
/** A prompt names a speaker once for a run of turns, so a long name is not charged to each. */
const MAX_SPEAKER_TOKENS = 2;

const Trait = {
  hasEvidence: 1,
  firstPerson: 2,
  asksSomething: 4,
  endsInQuestion: 8,
  mentionsTime: 16,
  aboutListener: 32,
  mayTellTime: 64,
  mentionsName: 128,
} as const;

/** What is kept of an entry. It depends on that entry alone, so a removal leaves no trace. */
export interface IndexedRecord extends Fact {
  slot: number;
  page: number;
  position: number;
  /** A sum of `Trait`s. */
  traits: number;
  /** How good it is before any query: confidence and importance together, from 0 to 100. */
  prior: number;
  /** Of its text and speaker. */
  tokens: number;
  /** The "sister" of "My sister lives in Oslo". */
  relative: string;
  /** Every term that lists this record, the three below among them. */
  readonly terms: Term[];
  subject: Term | undefined;
  speaker: Term | undefined;
  conversation: Term | undefined;
}

export function has(record: IndexedRecord, trait: keyof typeof Trait): boolean {
  return (record.traits & Trait[trait]) !== 0;
}

/** The key that links a value to the entity of the same name. Empty if it has no words. */
export function nameKey(name: string): string {
  if (/^(?:(?:the )?user|i|me|我|用户)$/i.test(name)) return USER;
  return keyOf(wordsOf(name)) || name.toLowerCase();
}

function field(text = ''): string {
  return normalise(text.slice(0, MAX_FIELD_CHARS)).trim().toWellFormed();
}

function factOf(entry: Entry, text: string): Fact {
  const entity = field(entry.entity);
  const attribute = field(entry.attribute).replace(/(?<=\p{Ll}{2})(?=\p{Lu}\p{Ll})/gu, ' ');
  const value = field(entry.value);
  if (entity && attribute) return { entity, attribute, value };
  const guess = guessFact(text);
  return {
    entity: entity || (guess?.entity ?? ''),
    attribute: attribute || (guess?.attribute ?? ''),
    value: value || (guess?.value ?? ''),
  };
}

/** The day that a turn was said on, then the day that its "last week" or "tomorrow" points to. */
function daysOf({ conversation, time }: Entry, text: string): number[] {
  if (!conversation || time === undefined) return [];
  return [dayOf(time), dayOf(time) + daysAway(text)];
}

function traitsOf(entry: Entry, text: string): number {
  return (
    (entry.hasEvidence ? Trait.hasEvidence : 0) +
    (isFirstPerson(text) ? Trait.firstPerson : 0) +
    (text.includes('?') ? Trait.asksSomething : 0) +
    (text.trimEnd().endsWith('?') ? Trait.endsInQuestion : 0) +
    (isAboutListener(text) ? Trait.aboutListener : 0) +
    (mayTellTime(`${text} ${entry.value ?? ''}`) ? Trait.mayTellTime : 0) +
    (mentionsName(text) ? Trait.mentionsName : 0) +
    (mentionsTime(text) ? Trait.mentionsTime : 0)
  );
}

/** Terms that are new are added to `terms`, but none lists the record yet. */
export function indexedRecordOf(entry: Entry, terms: Terms): IndexedRecord {
  const text = normalise(entry.text.slice(0, MAX_TEXT_CHARS)).slice(0, MAX_TEXT_CHARS);
  const fact = factOf(entry, text);
  const keyed = (key: (name: string) => string, name: string | undefined): Term | undefined =>
    name ? terms.findOrAdd(key(name.toWellFormed())) : undefined;

  const subject = keyed(entityKey, nameKey(fact.entity));
  const speaker = keyed(speakerKey, nameKey(field(entry.speaker)));
  const conversation = keyed(conversationKey, entry.conversation);
  const days = daysOf(entry, text).map((day) => terms.findOrAdd(dayKey(day)));
  const words = [text, fact.entity, fact.attribute, fact.value]
    .flatMap((part) => termsOf(wordsOf(part)))
    .map((word) => terms.findOrAdd(word));
  const keys = [subject, speaker, conversation, ...days].filter((key) => key !== undefined);

  return {
    slot: entry.slot,
    page: entry.page,
    position: entry.position ?? 0,
    traits: traitsOf(entry, text),
    prior: Math.round((PERCENT * (2 * entry.confidence + entry.importance)) / 3),
    tokens:
      countTokens(entry.text.trim()) +
      Math.min(countTokens(entry.speaker ?? ''), MAX_SPEAKER_TOKENS),
    entity: fact.entity,
    attribute: fact.attribute,
    value: fact.value,
    relative: relativeIn(text),
    terms: [...new Set([...words, ...keys])],
    subject,
    speaker,
    conversation,
  };
}
