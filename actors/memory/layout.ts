import { fingerprint } from '../../protocol/codec.js';
import {
  PAGE_RECORDS,
  type KnobChanges,
  type MemoryRecord,
  type Status,
} from '../../protocol/memory/index.js';
import type { ReadonlyKeyspace } from '../../runtime/actor.js';
import { countTokens } from './tokens.js';

/** Small at first, for a reader that wants only a few. */
const SCAN_ENTRIES = { first: 128, most: 2048 };

/** A memory's counters and settings, which are stored under one key. */
export interface Head {
  /** Changes when the records are replaced wholesale, which ends every index of them. */
  epoch: string;
  /** Counts the messages that changed a record. Each leaves the slots that it changed in the log. */
  revision: number;
  /** The next free slot. A record never leaves its slot, and only its status ever changes. */
  size: number;
  counts: Record<Status, number>;
  knobs: KnobChanges;
  /** Most recently used first. */
  recentPages: number[];
  /** The records in the first `count` slots have been through this model. */
  embedding?: { model: string; dimensions: number; count: number };
  decisions: number;
}

export function emptyHead(epoch: string): Head {
  const counts = { active: 0, superseded: 0, retracted: 0, quarantined: 0 };
  return { epoch, revision: 0, size: 0, counts, knobs: {}, recentPages: [], decisions: 0 };
}

type Derived = 'page_id' | 'token_count' | 'key_dim' | 'related_ids';

export interface StoredRecord extends Omit<MemoryRecord, Derived | keyof Usage> {
  /** Where a turn or a chunk stood in its conversation. */
  place?: { conversation: string; position: number };
  /** It may stand beside other values of its attribute. */
  adds?: boolean;
  /** The record that it was written to replace, which matters once it is approved. */
  replaces?: string;
}

export type Usage = Pick<MemoryRecord, 'access_count' | 'last_access'>;

export const PREFIX = {
  /** All that a session saves. */
  content: 'm/',
  records: 'm/record/',
  conflicts: 'm/conflict/',
  texts: 'm/text/',
  origins: 'm/origin/',
  /** Of the records that are not active. */
  statuses: 'm/status/',
  vectors: 'vector/',
  log: 'log/',
  trace: 'trace/',
};

function ordered(number: number): string {
  return String(number).padStart(10, '0');
}

/** No key holds a user's text, which could be too long or hold a separator. */
export const KEYS = {
  head: 'head',
  sessions: 'sessions',
  record: (slot: number): string => PREFIX.records + ordered(slot),
  usage: (slot: number): string => `m/usage/${ordered(slot)}`,
  stored: (name: string): string => `m/stored/${name}`,
  vector: (slot: number): string => PREFIX.vectors + ordered(slot),
  log: (revision: number): string => PREFIX.log + ordered(revision),
  trace: (sequence: number): string => PREFIX.trace + ordered(sequence),
  /** The rest are prefixes. */
  session: (name: string): string => `session/${fingerprint(name)}/`,
  text: (text: string): string => `${PREFIX.texts}${fingerprint(normalised(text))}/`,
  origin: (origin: string): string => `${PREFIX.origins}${fingerprint(origin)}/`,
  status: (status: Status): string => `${PREFIX.statuses}${status}/`,
};

/** Whether it can be recalled, now or once it is approved. No other record keeps a vector. */
export function isLive({ status }: Pick<StoredRecord, 'status'>): boolean {
  return status === 'active' || status === 'quarantined';
}

export function normalised(text: string): string {
  return text.normalize('NFKC').trim().replace(/\s+/g, ' ').toLowerCase();
}

/** Undefined unless the record has both an entity and an attribute. */
export function conflictKeyOf(record: { entity: string; attribute: string }): string | undefined {
  const parts = [normalised(record.entity), normalised(record.attribute)];
  return parts.includes('') ? undefined : PREFIX.conflicts + fingerprint(...parts);
}

/** What tells a record from the others of its attribute. */
export function valueOf({ value, text }: Pick<StoredRecord, 'value' | 'text'>): string {
  return normalised(value || text);
}

/** Of a record that `adds`. It starts with the conflict key, so one listing finds all the values. */
export function valueKeyOf(
  conflictKey: string,
  record: Pick<StoredRecord, 'value' | 'text'>,
): string {
  return `${conflictKey}/${fingerprint(valueOf(record))}`;
}

/** The keys that point to the record's slot, as it now stands. */
export function pointersTo(record: StoredRecord): string[] {
  const { status, origin, place } = record;
  const slot = ordered(record.slot_index);
  const conflictKey = status === 'active' ? conflictKeyOf(record) : undefined;
  // Turns are never duplicates of one another.
  const isRepeatable = !place && isLive(record);
  return [
    ...(conflictKey ? [record.adds ? valueKeyOf(conflictKey, record) : conflictKey] : []),
    ...(isRepeatable ? [KEYS.text(record.text) + slot] : []),
    ...(origin !== '' ? [KEYS.origin(origin) + slot] : []),
    ...(status !== 'active' ? [KEYS.status(status) + slot] : []),
  ];
}

const RECORD_ID = /^mem_([0-9a-f]{6})[0-9a-f]{16}$/;

/** The random part keeps an id from naming another user's record, or one from before a reset. */
export function recordIdOf(slot: number, nonce: string): string {
  return `mem_${slot.toString(16).padStart(6, '0')}${nonce.replaceAll('-', '').slice(-16)}`;
}

export function slotIn(recordId: string): number | undefined {
  const digits = RECORD_ID.exec(recordId)?.[1];
  return digits === undefined ? undefined : Number.parseInt(digits, 16);
}

export function hasEvidence({ evidence, origin }: StoredRecord): boolean {
  return evidence.length > 0 || origin !== '';
}

export function pageOf(slot: number): number {
  return Math.floor(slot / PAGE_RECORDS);
}

export function pageIdOf(page: number): string {
  return `page_${page}`;
}

export async function recordsAt(
  keyspace: ReadonlyKeyspace,
  slots: number[],
): Promise<StoredRecord[]> {
  const records = await keyspace.getMany<StoredRecord>(slots.map(KEYS.record));
  return records.filter((record) => record !== undefined);
}

/** Leaves out the ids that name no record. */
export async function recordsWithIds(
  keyspace: ReadonlyKeyspace,
  ids: string[],
): Promise<StoredRecord[]> {
  const wanted = new Set(ids);
  const records = await recordsAt(
    keyspace,
    ids.flatMap((id) => slotIn(id) ?? []),
  );
  return records.filter(({ record_id }) => wanted.has(record_id));
}

/** All the records from this slot on, a part at a time. */
export async function* recordsFrom(
  keyspace: ReadonlyKeyspace,
  slot: number,
): AsyncGenerator<StoredRecord[]> {
  for await (const part of scan<StoredRecord>(keyspace, PREFIX.records, KEYS.record(slot))) {
    yield part.map(([, record]) => record);
  }
}

/** The records that the keys with this prefix point to, oldest first and a part at a time. */
export async function* recordsPointedTo(
  keyspace: ReadonlyKeyspace,
  prefix: string,
): AsyncGenerator<StoredRecord[]> {
  for await (const pointers of scan<number>(keyspace, prefix)) {
    const slots = pointers.map(([, slot]) => slot);
    yield recordsAt(keyspace, slots);
  }
}

/** Reads a prefix a part at a time, so that neither thread is held up by a large one. */
export async function* scan<Value>(
  keyspace: ReadonlyKeyspace,
  prefix: string,
  start = prefix,
): AsyncGenerator<[key: string, value: Value][]> {
  for (let from = start, size = SCAN_ENTRIES.first; ; size = SCAN_ENTRIES.most) {
    const entries = await keyspace.list<Value>(prefix, { from, limit: size + 1 });
    const next = entries[size];
    if (entries.length > 0) yield entries.slice(0, size);
    if (!next) return;
    [from] = next;
  }
}

const UNUSED: Usage = { access_count: 0, last_access: null };

/** The records as users see them. The reply's schema drops what is only stored. */
export async function viewsOf(
  keyspace: ReadonlyKeyspace,
  head: Head,
  records: StoredRecord[],
): Promise<MemoryRecord[]> {
  const usages = await usagesAt(
    keyspace,
    records.map(({ slot_index }) => slot_index),
  );
  return records.map((record) => viewOf(head, record, usages.get(record.slot_index)));
}

export async function usagesAt(
  keyspace: ReadonlyKeyspace,
  slots: number[],
): Promise<Map<number, Usage | undefined>> {
  const usages = await keyspace.getMany<Usage>(slots.map(KEYS.usage));
  return new Map(slots.map((slot, index) => [slot, usages[index]]));
}

export function viewOf({ embedding }: Head, record: StoredRecord, usage = UNUSED): MemoryRecord {
  const isEmbedded = embedding && record.slot_index < embedding.count && isLive(record);
  return {
    ...record,
    ...usage,
    page_id: pageIdOf(pageOf(record.slot_index)),
    token_count: countTokens(record.text),
    key_dim: isEmbedded ? embedding.dimensions : 0,
    related_ids: [],
  };
}
