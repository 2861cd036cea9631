// Decides which active records a new one repeats or replaces.
import { restates } from '../language/wording.js';
import {
  conflictKeyOf,
  KEYS,
  recordsAt,
  valueKeyOf,
  valueOf,
  type StoredRecord,
} from '../layout.js';
import type { Lifecycle, NewRecord, Transaction } from './transaction.js';

interface Place {
  /** The record that says the same already. */
  repeated?: StoredRecord;
  /** The new record is the next version of the first. */
  replaced: StoredRecord[];
  /** Whether other values of its attribute may stay beside it. */
  adds: boolean;
}

export async function placeOf(transaction: Transaction, content: NewRecord): Promise<Place> {
  if (content.place) return { replaced: [], adds: false };
  const key = conflictKeyOf(content);
  const [named, sameValue, sameText] = await Promise.all([
    content.replaces === undefined ? undefined : transaction.find(content.replaces),
    withValueOf(transaction, content),
    transaction.pointedTo(KEYS.text(content.text)),
  ]);
  const target = named?.status === 'active' ? [named] : [];
  const twins = sameText.filter(({ status }) => status === 'active');
  const isOfAttribute = (record: StoredRecord): boolean => conflictKeyOf(record) === key;
  const repeated =
    sameValue.find((record) => restates(content.text, record)) ??
    twins.find((record) => key === undefined || (content.value === '' && isOfAttribute(record)));
  if (repeated && target.every(({ record_id }) => record_id === repeated.record_id)) {
    return { repeated, replaced: [], adds: false };
  }
  if (key === undefined) {
    return { replaced: unique(target, repeated ? [repeated] : []), adds: false };
  }

  // The same value in other words, as in "I have stopped taking aspirin", touches no other value.
  const adds = content.adds === true || sameValue.length > 0 || (!!named && isOfAttribute(named));
  const rivals = adds ? sameValue : await transaction.pointedTo(key);
  // A sentence that gains an entity and attribute is not a repeat: a later value must find it.
  const unlabelled = twins.filter((record) => conflictKeyOf(record) === undefined);
  return { replaced: unique(target, rivals.sort(newestFirst), unlabelled), adds };
}

/** A correction that moves a record to another attribute replaces that one's value, if it has one. */
export async function placeOfCorrection(
  transaction: Transaction,
  content: NewRecord,
  old: StoredRecord,
): Promise<Place> {
  const key = conflictKeyOf(content);
  const isMoved = key !== undefined && key !== conflictKeyOf(old);
  const rivals = isMoved ? await transaction.pointedTo(key) : [];
  const replaced = rivals.length === 1 ? rivals : await withValueOf(transaction, content);
  return { replaced: unique([old], replaced), adds: old.adds === true || rivals.length > 1 };
}

/** Supersedes the old records, and returns the lifecycle of their successor. */
export function supersede(transaction: Transaction, replaced: StoredRecord[]): Lifecycle {
  for (const record of replaced) transaction.updateStatus(record, { status: 'superseded' });
  const [old] = replaced;
  return {
    status: 'active',
    version: old ? old.version + 1 : 0,
    supersedes: old?.record_id ?? null,
  };
}

/** The active record with the same entity, attribute and value, if there is one. */
async function withValueOf({ keyspace }: Transaction, content: NewRecord): Promise<StoredRecord[]> {
  const key = conflictKeyOf(content);
  if (key === undefined) return [];
  const pointers = await keyspace.getMany<number>([key, valueKeyOf(key, content)]);
  const slots = pointers.filter((slot) => slot !== undefined);
  const records = slots.length > 0 ? await recordsAt(keyspace, slots) : [];
  return records.filter((record) => valueOf(record) === valueOf(content));
}

function newestFirst(left: StoredRecord, right: StoredRecord): number {
  return right.slot_index - left.slot_index;
}

function unique(...lists: StoredRecord[][]): StoredRecord[] {
  return [...new Map(lists.flat().map((record) => [record.record_id, record])).values()];
}
