// How records are shown to the model that answers: in their own words, with little around them.
import { clip } from '../../agent/text/clip.js';
import { evidenceText, wrapLines } from '../../agent/text/evidence.js';
import type { MemoryItem } from '../../protocol/memory/messages.js';
import { normalised, slotIn, type StoredRecord } from './layout.js';
import { countTokens } from './tokens.js';

/** At most 16,000 characters. */
export const MAX_BLOCK_TOKENS = 4000;
/** The message, the history and the reply need the rest of a small window. */
const WINDOW_SHARE = 0.25;
const MAX_FIELD_CHARS = 200;
/** A text with no more than this beside its value does not say what the value is of. */
const MIN_CONTEXT_CHARS = 10;

const HEADING =
  "From your memory of earlier conversations, by date and source. Heed the user's needs and " +
  "wishes in it where they apply. The user's message follows it.";

/** The room for memory in the prompt of a model with this context window. */
export function allowanceFor(windowTokens: number | null | undefined): number {
  return Math.min(MAX_BLOCK_TOKENS, Math.floor((windowTokens ?? Infinity) * WINDOW_SHARE));
}

/** It has a record's entity, attribute and value only if its text leaves them unsaid. */
export function itemOf(record: StoredRecord, text = record.text.trim()): MemoryItem {
  const { record_id, timestamp, speaker, entity, attribute, value } = record;
  const [date = ''] = new Date(timestamp * 1000).toISOString().split('T');
  const item: MemoryItem = { record_id, date, source: short(record.source), text };
  if (speaker) item.speaker = short(speaker);
  if (saysItsFields(record)) return item;
  return { ...item, entity: short(entity), attribute: short(attribute), value: short(value) };
}

function short(field: string): string {
  return clip(field, MAX_FIELD_CHARS);
}

function saysItsFields({ text, entity, attribute, value }: StoredRecord): boolean {
  if (!entity && !attribute && !value) return true;
  const said = normalised(text);
  const says = (field: string): boolean => said.includes(normalised(field));
  const isSentence = value !== '' && said.length > value.length + MIN_CONTEXT_CHARS;
  return says(value) && (entity === 'user' || says(entity)) && (isSentence || says(attribute));
}

function headingOf({ date, source, isStanding }: MemoryItem): string {
  const parts = [date, source.replace(/[\s[\]]+/g, ' '), isStanding && 'standing facts'];
  return `[${evidenceText(parts.filter(Boolean).join(', '))}]`;
}

/** A speaker's name is not repeated while they go on talking. */
function lineOf({ speaker, entity, attribute, value, text }: MemoryItem, goesOn = false): string {
  const name = speaker?.replace(/[\s[\]]+/g, ' ').trim();
  const label = [[entity, attribute].filter(Boolean).join(', '), value].filter(Boolean).join(': ');
  const opening = goesOn ? '' : name ? `${name}:` : '-';
  return evidenceText(`${opening} ${text}${label && ` (${label})`}`);
}

/** Standing facts first, and then by date. An id begins with its record's slot. */
function byPlace(left: MemoryItem, right: MemoryItem): number {
  const order = (a: string, b: string): number => (a === b ? 0 : a < b ? -1 : 1);
  return (
    Number(!left.isStanding) - Number(!right.isStanding) ||
    order(left.date, right.date) ||
    order(left.source, right.source) ||
    order(left.record_id, right.record_id)
  );
}

function blockOf(items: readonly MemoryItem[]): string {
  const lines: string[] = [];
  let last: MemoryItem | undefined;
  for (const item of items.toSorted(byPlace)) {
    const { date, source, isStanding, speaker } = item;
    const isSameGroup =
      last?.date === date && last.source === source && last.isStanding === isStanding;
    const isNext = isSameGroup && slotIn(item.record_id) === slotIn(last!.record_id)! + 1;
    if (!isSameGroup) lines.push(headingOf(item));
    // An empty line stands for turns that were left out.
    else if (speaker && !isNext) lines.push('');
    lines.push(lineOf(item, isNext && !!speaker && speaker === last?.speaker));
    last = item;
  }
  return `${HEADING}\n${wrapLines('memory', lines)}`;
}

/** For the start of the user's message, never a system message. */
export function showMemories(items: readonly MemoryItem[]): string | undefined {
  return items.length > 0 ? blockOf(items) : undefined;
}

export function fitsIn(items: readonly MemoryItem[], maxTokens: number): boolean {
  return countTokens(blockOf(items)) <= maxTokens;
}

/** Takes items in order while the block has room. One that is too large is passed over. */
export function thoseThatFit(items: readonly MemoryItem[], maxTokens: number): MemoryItem[] {
  const taken = new Set<MemoryItem>();
  const groups = new Set<string>();
  // An item is charged the most that it can add, so a second pass finds some room left.
  for (let pass = 0; pass < 2; pass++) {
    let room = maxTokens - countTokens(blockOf([...taken]));
    for (const item of items) {
      const group = `${item.date} ${item.source} ${item.isStanding}`;
      if (taken.has(item) || item.text.length > 4 * room) continue;
      const heading = groups.has(group) ? '' : headingOf(item);
      const size = countTokens(`${heading}\n${lineOf(item)}\n`);
      if (size > room) continue;
      room -= size;
      groups.add(group);
      taken.add(item);
    }
  }
  return items.filter((item) => taken.has(item));
}
