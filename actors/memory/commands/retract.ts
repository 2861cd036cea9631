import { KEYS, type StoredRecord } from '../layout.js';
import type { CommandInput, Retracted } from '../../../protocol/memory/messages.js';
import type { Ledger } from './ledger.js';

const MAX_REPORTED = 1000;

/** What a retracted record had superseded stays superseded. */
export async function retract(
  ledger: Ledger,
  request: CommandInput<'retract'>,
): Promise<Retracted> {
  const named = await ledger.find(request.record_id);
  const kin = request.scope === 'origin' ? await othersFromOriginOf(ledger, named) : [];
  const records = [named, ...kin];
  const standing = records.filter(({ status }) => status !== 'retracted');
  for (const record of standing) ledger.restate(record, { status: 'retracted' });
  const ids = records.slice(0, MAX_REPORTED).map(({ record_id }) => record_id);
  return { ids, retracted: standing.length };
}

async function othersFromOriginOf(ledger: Ledger, named: StoredRecord): Promise<StoredRecord[]> {
  if (named.origin === '') return [];
  const records = await ledger.pointedTo(KEYS.origin(named.origin));
  return records
    .filter(({ record_id, status }) => record_id !== named.record_id && status !== 'retracted')
    .filter((record) => !areUnrelatedTurns(record, named));
}

/** Conversations reuse turn ids, and turn 1 of one is not turn 1 of another. */
function areUnrelatedTurns(left: StoredRecord, right: StoredRecord): boolean {
  const areTurns = [left, right].every(({ memory_type, place }) => place && memory_type === 'turn');
  return areTurns && left.place?.conversation !== right.place?.conversation;
}
