import { MEMORY_LIMITS, MemoryRefusal, type WriteReply } from '../../../protocol/memory/index.js';
import { normalised, type StoredRecord } from '../layout.js';
import type { CommandInput } from '../../../protocol/memory/messages.js';
import type { Ledger, NewRecord } from './ledger.js';
import { countMentions, splitAround } from './mentions.js';
import { displace, holderOf } from './write.js';

type Changes = Omit<CommandInput<'correct'>, 'record_id'>;

/** The fields that a record's text spells out. */
const STATED = ['value', 'entity', 'attribute'] as const;
type Statement = Pick<StoredRecord, (typeof STATED)[number]>;

/** A number or one character, as in "I have 2 sons and 2 cats". */
const RECURS_BY_CHANCE = /^(\p{N}+|.)$/u;
const END_OF_CLAUSE = /[,.;!](?:\s|$)|[，。；！]/;

export async function correct(
  ledger: Ledger,
  request: CommandInput<'correct'>,
): Promise<WriteReply> {
  const { record_id, ...changes } = request;
  if (Object.keys(changes).length === 0) {
    throw new MemoryRefusal('invalid', 'A correction needs a text, a value or another field.');
  }
  const old = await ledger.find(record_id);
  if (old.status !== 'active') {
    const message = `${record_id} is ${old.status}. Only an active record can be corrected.`;
    throw new MemoryRefusal('not_active', message);
  }
  // A turn keeps the time at which it was said.
  const content = {
    ...corrected(old, changes),
    timestamp: old.place ? old.timestamp : ledger.command.time,
  };
  const holder = await holderOf(ledger, content);
  ledger.checkRoomFor(1);
  if (holder && holder.record_id !== record_id) displace(ledger, holder);
  return ledger.reply('updated', ledger.add({ ...content, ...displace(ledger, old) }));
}

/** Whatever the correction leaves out is brought into line, so that nothing stale stays active. */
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
