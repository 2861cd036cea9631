import { knobsWith, MemoryRefusal, type WriteReply } from '../../../protocol/memory/index.js';
import { conflictKeyOf, KEYS, normalised, recordsAt, type StoredRecord } from '../layout.js';
import type { CommandInput } from '../../../protocol/memory/messages.js';
import type { Ledger, NewRecord, Standing } from './ledger.js';

const MIN_CONFIDENCE = 0.25;
const TOOL_SOURCE = /^\s*tool(s|output|result|call)?(?![a-z])/i;

export function isFromTool(source: string): boolean {
  return TOOL_SOURCE.test(source);
}

export async function write(ledger: Ledger, request: CommandInput<'write'>): Promise<WriteReply> {
  const { trusted, force, nm2, ...given } = request;
  const content: NewRecord = {
    ...given,
    entity: given.entity?.trim() ?? '',
    attribute: given.attribute?.trim() ?? '',
    value: given.value?.trim() ?? '',
    origin: given.origin ?? '',
    evidence: given.evidence ?? [],
    speaker: '',
    timestamp: ledger.command.time,
    status: 'quarantined',
    version: 0,
    supersedes: null,
  };
  const { write_threshold } = knobsWith(ledger.head.knobs, nm2);
  const isWeak = content.importance < write_threshold || content.confidence < MIN_CONFIDENCE;
  if (!trusted || isFromTool(content.source) || (isWeak && !force)) {
    return quarantine(ledger, content);
  }

  const rival = await rivalOf(ledger, content);
  if (rival && repeats(content, rival)) return ledger.reply('duplicate', rival);
  ledger.checkRoomFor(1);
  const standing = displace(ledger, rival);
  return ledger.reply(rival ? 'updated' : 'inserted', ledger.add({ ...content, ...standing }));
}

export async function approve(
  ledger: Ledger,
  request: CommandInput<'approve'>,
): Promise<WriteReply> {
  const record = await ledger.find(request.record_id);
  if (record.status !== 'quarantined') {
    const message = `${record.record_id} is ${record.status}, and not in quarantine.`;
    throw new MemoryRefusal('not_quarantined', message);
  }
  const rival = record.place ? undefined : await rivalOf(ledger, record);
  if (rival && repeats(record, rival)) {
    ledger.restate(record, { status: 'superseded' });
    return ledger.reply('duplicate', rival);
  }
  const standing = displace(ledger, rival);
  return ledger.reply(rival ? 'updated' : 'inserted', ledger.restate(record, standing));
}

/** Supersedes the old record, if there is one, and returns the standing of its successor. */
export function displace(ledger: Ledger, old: StoredRecord | undefined): Standing {
  if (!old) return { status: 'active', version: 0, supersedes: null };
  ledger.restate(old, { status: 'superseded' });
  return { status: 'active', version: old.version + 1, supersedes: old.record_id };
}

/** The active record with the same entity and attribute. */
export async function holderOf(
  ledger: Ledger,
  content: NewRecord,
): Promise<StoredRecord | undefined> {
  const key = conflictKeyOf(content);
  const slot = key === undefined ? undefined : await ledger.keyspace.get<number>(key);
  return slot === undefined ? undefined : (await recordsAt(ledger.keyspace, [slot]))[0];
}

/** The active record that this one repeats or replaces. One sentence may hold several facts. */
async function rivalOf(ledger: Ledger, content: NewRecord): Promise<StoredRecord | undefined> {
  const [holder, sameText] = await Promise.all([
    holderOf(ledger, content),
    ledger.pointedTo(KEYS.text(content.text)),
  ]);
  const isOtherFact = (record: StoredRecord): boolean =>
    conflictKeyOf(record) !== undefined && conflictKeyOf(content) !== undefined;
  return holder ?? sameText.find((record) => record.status === 'active' && !isOtherFact(record));
}

function repeats(content: NewRecord, rival: StoredRecord): boolean {
  const key = conflictKeyOf(content);
  if (key === undefined) return true;
  // A sentence that gains an entity and attribute is news: a later value must find it.
  if (key !== conflictKeyOf(rival)) return false;
  const field = content.value === '' ? 'text' : 'value';
  return normalised(content[field]) === normalised(rival[field]);
}

/** A page that is read a hundred times leaves one record to review. */
async function quarantine(ledger: Ledger, content: NewRecord): Promise<WriteReply> {
  const sameText = await ledger.pointedTo(KEYS.text(content.text));
  const waiting = sameText.find(
    (record) =>
      record.status === 'quarantined' &&
      conflictKeyOf(record) === conflictKeyOf(content) &&
      normalised(record.value) === normalised(content.value),
  );
  if (!waiting) ledger.checkRoomFor(1);
  return ledger.reply('quarantined', waiting ?? ledger.add(content));
}
