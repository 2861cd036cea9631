// Lists a memory for the learner, which must see a record to update or forget it.
import type { Outline, OutlineRecord, OutlineRequest } from '../../../protocol/memory/messages.js';
import { clip } from '../../../agent/text/clip.js';
import { normalise } from '../../../agent/text/words.js';
import type { QueryContext } from '../../../runtime/actor.js';
import { standingKindOf } from '../language/standing.js';
import { USER } from '../language/statement.js';
import { normalised, PREFIX, recordsFrom, recordsPointedTo, type StoredRecord } from '../layout.js';
import { headOf } from './index-cache.js';

/** It reads at most about this many facts, so that its cost stops growing with the memory. */
const MAX_READ = 4000;
/** "Forget that" shares no word with the records that it means. */
const NEWEST = 20;
const MAX_FIELD_CHARS = 200;
/** "I live in Leeds" is more likely to be updated than a long opinion that mentions living. */
const MAX_BRIEF_CHARS = 60;
/** A line's number, keys and punctuation. */
const FRAME_CHARS = 60;

/** What people update in other words than it was stored in, as with "We moved to Bristol". */
const CORE =
  /\b(?:city|town|address|home|live|resid|locat|job|work|employ|occup|name|age\b|married|partner|spouse|wife|husband|pet|dog|cat\b|car\b|drive|phone|e-?mail|medic|takes?\b|health|condition|blood|doctor)|住|城市|工作|药/i;

export function outlineOf(record: OutlineRecord): OutlineRecord {
  const { record_id, slot_index, origin, speaker, entity, attribute, value } = record;
  const text = clip(record.text, MAX_FIELD_CHARS);
  return {
    record_id,
    slot_index,
    origin,
    speaker,
    entity,
    attribute,
    value: clip(value, MAX_FIELD_CHARS),
    text,
  };
}

export function charsOf({ speaker, entity, attribute, value, text }: OutlineRecord): number {
  return FRAME_CHARS + (speaker + entity + attribute + value + text).length;
}

/** The active records that fit, those first that a turn most likely means. */
export async function outline(
  { maxChars, withTurns }: OutlineRequest,
  context: QueryContext,
): Promise<Outline> {
  const head = await headOf(context);
  const bySlot = new Map<number, StoredRecord>();
  const take = (part: StoredRecord[]): void =>
    part.forEach((record) => record.status === 'active' && bySlot.set(record.slot_index, record));
  // Turns have no such pointer, so a long history hides no fact.
  for await (const part of recordsPointedTo(context.keyspace, PREFIX.texts)) {
    take(part);
    if (bySlot.size >= MAX_READ) break;
  }
  const mayAllFit = head.counts.active * FRAME_CHARS <= maxChars;
  const from = Math.max(0, head.size - (withTurns || mayAllFit ? MAX_READ : NEWEST));
  for await (const part of recordsFrom(context.keyspace, from)) take(part);

  const records: OutlineRecord[] = [];
  let room = maxChars;
  for (const record of ranked([...bySlot.values()]).map(outlineOf)) {
    room -= charsOf(record);
    if (room < 0) break;
    records.push(record);
  }
  return { records, active: head.counts.active };
}

/** Records that are alike take turns with the others, so that a thousand of one kind hide none. */
function ranked(records: StoredRecord[]): StoredRecord[] {
  const seen = new Map<string, number>();
  return records
    .sort((left, right) => right.slot_index - left.slot_index)
    .map((record, age) => {
      const subject = record.attribute ? `${record.entity} ${record.attribute}` : record.text;
      const kind = normalised(subject.slice(0, MAX_FIELD_CHARS)).replace(/\p{N}+/gu, '');
      const alike = seen.get(kind) ?? 0;
      seen.set(kind, alike + 1);
      return { record, rank: age < NEWEST ? -1 : tierOf(record) + Math.floor(alike / 4) };
    })
    .sort((left, right) => left.rank - right.rank)
    .map(({ record }) => record);
}

function tierOf({ place, entity, attribute, text, memory_type }: StoredRecord): number {
  if (place) return MAX_READ;
  if (entity !== '' && normalised(entity) !== USER) return 3;
  const subject = attribute ? attribute.replaceAll('_', ' ') : text;
  const isBrief = subject.length <= MAX_BRIEF_CHARS;
  const isCore = isBrief && (CORE.test(subject) || standingKindOf(normalise(subject)));
  if (isCore || memory_type === 'standing') return 0;
  return isBrief ? 1 : 2;
}
