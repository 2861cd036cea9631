import { MEMORY_LIMITS, MemoryRefusal, type WriteReply } from '../../../protocol/memory/index.js';
import type { CommandInput } from '../../../protocol/memory/messages.js';
import { normalised, type StoredRecord } from '../layout.js';
import type { Transaction, NewRecord } from './transaction.js';
import { placeOfCorrection, supersede } from './versions.js';

/** A digit, or a letter of a script that puts spaces between its words. */
const SPACED = String.raw`[\p{N}\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}]`;
const STARTS_SPACED = new RegExp(`^${SPACED}`, 'u');
const ENDS_SPACED = new RegExp(`${SPACED}$`, 'u');
/** The middle of a number such as 4.5 or 1,500. */
const NOT_IN_NUMBER = String.raw`(?!(?<=\d)[.,]\d|(?<=\d[.,])\d)`;
const SYNTAX = /[$()*+./?[\\\]^{|}]/g;

type Changes = Omit<CommandInput<'correct'>, 'record_id'>;

/** The fields that a record's text spells out. */
const STATED = ['value', 'entity', 'attribute'] as const;
type Statement = Pick<StoredRecord, (typeof STATED)[number]>;

/** A number or one character, as in "I have 2 sons and 2 cats". */
const RECURS_BY_CHANCE = /^(\p{N}+|.)$/u;
const END_OF_CLAUSE = /[,.;!](?:\s|$)|[，。；！]/;

export async function correct(
  transaction: Transaction,
  request: CommandInput<'correct'>,
): Promise<WriteReply> {
  const { record_id, ...changes } = request;
  if (Object.keys(changes).length === 0) {
    throw new MemoryRefusal('invalid', 'A correction needs a text, a value or another field.');
  }
  const old = await transaction.find(record_id);
  if (old.status !== 'active') {
    const message = `${record_id} is ${old.status}. Only an active record can be corrected.`;
    throw new MemoryRefusal('not_active', message);
  }
  // A turn keeps the time at which it was said.
  const content = {
    ...corrected(old, changes),
    timestamp: old.place ? old.timestamp : transaction.command.time,
  };
  const { replaced, adds } = await placeOfCorrection(transaction, content, old);
  transaction.checkRoomFor(1);
  const record = transaction.add({ ...content, ...supersede(transaction, replaced), adds });
  return transaction.reply('updated', record);
}

/** Updates the fields that the correction leaves out to agree with it, so none stays stale. */
function corrected(old: StoredRecord, changes: Changes): NewRecord {
  const statement = {
    entity: changes.entity?.trim() ?? old.entity,
    attribute: changes.attribute?.trim() ?? old.attribute,
    value: changes.value?.trim() ?? valueIn(changes.text ?? old.text, old),
  };
  const text = changes.text ?? rewritten(old, statement);
  const evidence = changes.evidence ?? (text === old.text ? old.evidence : []);
  return { ...old, ...changes, ...statement, text, evidence };
}

function rewritten(old: StoredRecord, next: Statement): string {
  if (next.value !== old.value && !showsItsValue(old)) return plainStatement(next);
  let { text } = old;
  for (const field of STATED.filter((name) => next[name] !== old[name])) {
    const parts = splitAround(text, old[field]);
    const length = text.length + (parts.length - 1) * next[field].length;
    if (parts.length > 1 && next[field] !== '' && length <= MEMORY_LIMITS.text) {
      text = parts.join(next[field]);
    } else if (field === 'value') {
      return plainStatement(next);
    }
  }
  return text;
}

/** Whether replacing each mention of the value would change all that it should, and no more. */
function showsItsValue({ text, entity, attribute, value }: StoredRecord): boolean {
  // In "The Paris office is in Paris", one mention is the entity's.
  if (countMentions(`${entity} ${attribute}`, value) > 0) return false;
  const mentions = countMentions(text, value);
  if (mentions > 1 && RECURS_BY_CHANCE.test(value)) return false;
  // Another mention may be spelt in full-width characters.
  return countMentions(normalised(text), normalised(value)) <= mentions;
}

/** For a text that has its value in other words, of which none may be kept. */
function plainStatement({ entity, attribute, value }: Statement): string {
  const subject = `${entity} ${attribute}`.trim();
  if (value === '') throw new MemoryRefusal('invalid', 'To empty the value, give a new text too.');
  return subject === '' ? value : `${subject}: ${value}`;
}

/** The old value if the text still has it, or what stands in its place, or else none. */
function valueIn(text: string, old: StoredRecord): string {
  if (text === old.text) return old.value;
  const [before = '', after, ...others] = splitAround(old.text, old.value);
  const isSameFrame =
    after !== undefined && others.length === 0 && text.startsWith(before) && text.endsWith(after);
  const replacement = isSameFrame
    ? text.slice(before.length, text.length - after.length).trim()
    : '';
  // "Oslo, in Norway" says more of the same value.
  if (replacement.split(END_OF_CLAUSE)[0] === old.value) return old.value;
  if (replacement !== '' && replacement.length <= MEMORY_LIMITS.value) return replacement;
  return countMentions(text, old.value) > 0 ? old.value : '';
}

/**
 * The parts of a text around each mention of a phrase, in any letter case. "Al" is not mentioned
 * in "Alps", nor "4" in "42" or "4.5".
 */
function splitAround(text: string, phrase: string): string[] {
  if (phrase === '') return [text];
  const start = STARTS_SPACED.test(phrase) ? `(?<!${SPACED})${NOT_IN_NUMBER}` : '';
  const end = ENDS_SPACED.test(phrase) ? `(?!${SPACED})${NOT_IN_NUMBER}` : '';
  return text.split(new RegExp(start + phrase.replace(SYNTAX, '\\$&') + end, 'iu'));
}

function countMentions(text: string, phrase: string): number {
  return splitAround(text, phrase).length - 1;
}
