import { knobsWith, MemoryRefusal, type WriteReply } from '../../../protocol/memory/index.js';
import type { Batch, CommandInput, Retracted, Stored } from '../../../protocol/memory/messages.js';
import { conflictKeyOf, KEYS, normalised, type StoredRecord } from '../layout.js';
import { placeOf, supersede } from './versions.js';
import type { Transaction, NewRecord } from './transaction.js';

const MAX_REPORTED = 1000;
export const MIN_CONFIDENCE = 0.25;
const TOOL_SOURCE = /^\s*tool(s|output|result|call)?(?![a-z])/i;

export function isFromTool(source: string): boolean {
  return TOOL_SOURCE.test(source);
}

export async function write(
  transaction: Transaction,
  request: CommandInput<'write'>,
): Promise<WriteReply> {
  const { trusted, force, nm2, ...given } = request;
  const content: NewRecord = {
    ...given,
    entity: given.entity?.trim() ?? '',
    attribute: given.attribute?.trim() ?? '',
    value: given.value?.trim() ?? '',
    origin: given.origin ?? '',
    evidence: given.evidence ?? [],
    speaker: '',
    timestamp: transaction.command.time,
    status: 'quarantined',
    version: 0,
    supersedes: null,
  };
  if (content.replaces !== undefined) await transaction.find(content.replaces);
  const { write_threshold } = knobsWith(transaction.head.knobs, nm2);
  const isWeak = content.importance < write_threshold || content.confidence < MIN_CONFIDENCE;
  if (!trusted || isFromTool(content.source) || (isWeak && !force)) {
    return quarantine(transaction, content);
  }

  const { repeated, replaced, adds } = await placeOf(transaction, content);
  if (repeated) return transaction.reply('duplicate', repeated);
  transaction.checkRoomFor(1);
  const record = transaction.add({ ...content, ...supersede(transaction, replaced), adds });
  return transaction.reply(replaced.length > 0 ? 'updated' : 'inserted', record);
}

export async function approve(
  transaction: Transaction,
  request: CommandInput<'approve'>,
): Promise<WriteReply> {
  const record = await transaction.find(request.record_id);
  if (record.status !== 'quarantined') {
    const message = `${record.record_id} is ${record.status}, and not in quarantine.`;
    throw new MemoryRefusal('not_quarantined', message);
  }
  const { repeated, replaced, adds } = await placeOf(transaction, record);
  if (repeated) {
    transaction.updateStatus(record, { status: 'superseded' });
    return transaction.reply('duplicate', repeated);
  }
  const approved = transaction.updateStatus(record, { ...supersede(transaction, replaced), adds });
  return transaction.reply(replaced.length > 0 ? 'updated' : 'inserted', approved);
}

/** A page that is read a hundred times leaves one record to review. */
async function quarantine(transaction: Transaction, content: NewRecord): Promise<WriteReply> {
  const sameText = await transaction.pointedTo(KEYS.text(content.text));
  const waiting = sameText.find(
    (record) =>
      record.status === 'quarantined' &&
      conflictKeyOf(record) === conflictKeyOf(content) &&
      !record.adds === !content.adds &&
      record.replaces === content.replaces &&
      normalised(record.value) === normalised(content.value),
  );
  if (!waiting) transaction.checkRoomFor(1);
  return transaction.reply('quarantined', waiting ?? transaction.add(content));
}

/** Nobody has judged how much a passage matters, but it is certainly what was said. */
const VERBATIM = { importance: 0.5, confidence: 1 };

/** Stores each passage word for word, unless it was stored before. */
export async function store(transaction: Transaction, batch: Batch): Promise<Stored> {
  const { conversation, start, passages } = batch;
  const marks = passages.map(({ key }) => KEYS.stored(key ?? `${conversation}/${start}`));
  const seen = await transaction.keyspace.getMany<true>(marks);
  const fresh = [...passages.entries()].filter(([index]) => !seen[index]);
  if (fresh.length > 0) transaction.checkRoomFor(fresh.length + batch.following);

  const records = fresh.map(([index, { text, speaker, origin, source }]) =>
    transaction.add({
      ...VERBATIM,
      text,
      speaker,
      origin,
      source,
      memory_type: batch.type,
      timestamp: batch.time ?? transaction.command.time,
      place: { conversation, position: start + index },
      status: isFromTool(source) ? 'quarantined' : 'active',
      entity: '',
      attribute: '',
      value: '',
      evidence: [],
      version: 0,
      supersedes: null,
    }),
  );
  for (const mark of new Set(marks.filter((_, index) => !seen[index]))) {
    transaction.keyspace.set(mark, true);
  }
  const quarantined = records.filter(({ status }) => status === 'quarantined').length;
  return { stored: records.length, quarantined };
}

/** What a retracted record had superseded stays superseded. */
export async function retract(
  transaction: Transaction,
  request: CommandInput<'retract'>,
): Promise<Retracted> {
  const named = await transaction.find(request.record_id);
  const others = request.scope === 'origin' ? await othersFromOriginOf(transaction, named) : [];
  const records = [named, ...others];
  const live = records.filter(({ status }) => status !== 'retracted');
  for (const record of live) transaction.updateStatus(record, { status: 'retracted' });
  const ids = records.slice(0, MAX_REPORTED).map(({ record_id }) => record_id);
  return { ids, retracted: live.length };
}

async function othersFromOriginOf(
  transaction: Transaction,
  named: StoredRecord,
): Promise<StoredRecord[]> {
  if (named.origin === '') return [];
  const records = await transaction.pointedTo(KEYS.origin(named.origin));
  return records
    .filter(({ record_id, status }) => record_id !== named.record_id && status !== 'retracted')
    .filter((record) => !areUnrelatedTurns(record, named));
}

/** Conversations reuse turn ids, and turn 1 of one is not turn 1 of another. */
function areUnrelatedTurns(left: StoredRecord, right: StoredRecord): boolean {
  const areTurns = [left, right].every(({ memory_type, place }) => place && memory_type === 'turn');
  return areTurns && left.place?.conversation !== right.place?.conversation;
}
