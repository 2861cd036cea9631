import { isDeepStrictEqual } from 'node:util';
import { partsOf } from '../../dist/protocol/address.js';
import { decode } from '../../dist/protocol/codec.js';
import { readRecord } from '../../dist/protocol/journal.js';
import { addressIn, STREAMS } from '../../dist/runtime/nats/names.js';
import { truthOf } from './workload.js';

/** Each actor's frames, as the stream's leader holds them. */
export async function readJournals(broker) {
  const journals = new Map();
  const after = (position) => broker.next(STREAMS.journal, 'lilith.journal.>', position);
  for (let message = await after(0); message; message = await after(message.seq)) {
    const address = addressIn(message.subject);
    const frame = decode(message.data);
    if (frame.storedAs) throw new Error(`A small frame of ${address} went to the object store.`);
    if (!journals.has(address)) journals.set(address, []);
    journals.get(address).push({ ...frame, records: frame.records.map(readRecord) });
  }
  return journals;
}

const recordsOf = (frames) => frames.flatMap(({ records }) => records);
const isClaim = ({ holder, records }) => holder !== null && records.length === 0;
const repeatsIn = (list) => list.filter((item, index) => list.indexOf(item) !== index);

function* faultsOfFrames(frames) {
  // A snapshot stands for all that came before it.
  const isTrimmed = frames[0].records[0]?.type === 'snapshot';
  let holder = isTrimmed ? frames[0].holder : null;
  let next = isTrimmed ? frames[0].sequence : 1;
  for (const frame of frames) {
    if (frame.records.length === 0) {
      const isSameWake = holder && frame.holder?.wake === holder.wake;
      if (isSameWake && frame.holder.delivery <= holder.delivery) yield 'a stale claim';
      holder = frame.holder;
      continue;
    }
    if (!holder || !isDeepStrictEqual(frame.holder, holder)) yield 'a superseded holder wrote';
    if (frame.sequence !== next) yield `record ${frame.sequence} stands where ${next} belongs`;
    next = frame.sequence + frame.records.length;
  }
  if (holder) yield 'it was never released';
}

function* faultsOfRecords(records) {
  const begun = new Set();
  let open;
  for (const record of records) {
    if (record.type === 'snapshot') continue;
    if (record.type === 'begin') {
      const { id } = record.letter;
      if (open || begun.has(id)) yield `a second begin, of ${id}`;
      begun.add(id);
      open = { id, names: new Set() };
    } else if (record.type === 'end') {
      if (open?.id !== record.id) yield `an end of ${record.id} with no begin`;
      open = undefined;
    } else {
      const name = `${record.type} ${record.name}`;
      if (!open || open.names.has(name)) yield `${name} is repeated, or outside a message`;
      open?.names.add(name);
    }
  }
  if (open) yield `${open.id} never ended`;
}

function resultsOfDriver(records) {
  return records
    .flatMap((record) => record.changes ?? record.keyspace ?? [])
    .filter(([key, bytes]) => key.startsWith('job/') && bytes)
    .map(([, bytes]) => decode(bytes))
    .filter(({ result }) => result);
}

function* faultsOfTask(task, { journals, results, deposits }) {
  const isOwn = ({ records: [first] }) => first?.letter?.body?.question === `Q${task}`;
  const attempts = [...journals].filter(([, frames]) => frames.some(isOwn));
  const jobs = attempts.map(([address]) => parseInt(partsOf(address).id));
  const stored = results.filter(({ job }) => jobs.includes(job)).map(({ result }) => result);
  const records = attempts.flatMap(([, frames]) => recordsOf(frames));
  const count = (wanted) => records.filter(({ type }) => type === wanted).length;
  if (count('end') !== 1) yield `it ended ${count('end')} times`;
  if (stored.length !== 1) yield `the driver stored ${stored.length} results`;
  else if (stored[0].answer !== truthOf(task)) yield `it gave ${JSON.stringify(stored[0])}`;

  const slips = deposits.filter((deposit) => deposit.task === task).map(({ slip }) => slip);
  for (const slip of repeatsIn(slips)) yield `the write of slip ${slip} ran twice`;
  if (slips.length > count('intent')) yield 'a write ran with no intent in the journal';
  if (slips.length === 0) yield 'its write never ran';
}

/** Says what is wrong with a finished run, and what it went through. */
export function audit({ journals, deposits, taskCount }) {
  const frames = [...journals.values()];
  const driver = [...journals].find(([address]) => address.startsWith('driver/gaia.chaos'))[1];
  const results = resultsOfDriver(recordsOf(driver));
  const problems = [];
  for (const [address, own] of journals) {
    const faults = [...faultsOfFrames(own), ...faultsOfRecords(recordsOf(own))];
    problems.push(...faults.map((fault) => `${address}: ${fault}`));
  }
  for (let task = 1; task <= taskCount; task++) {
    const faults = [...faultsOfTask(task, { journals, results, deposits })];
    problems.push(...faults.map((fault) => `task ${task}: ${fault}`));
  }

  const takeoversIn = (own) => own.filter((frame, at) => isClaim(frame) && own[at - 1]?.holder);
  const unknownIn = (records) =>
    records.filter(
      ({ type, name }) =>
        type === 'intent' && !records.some((other) => other.type === 'step' && other.name === name),
    );
  const counts = {
    results: results.length,
    frames: frames.flat().length,
    takeovers: frames.flatMap(takeoversIn).length,
    driverTakeovers: takeoversIn(driver).length,
    writes: deposits.length,
    unknownWrites: frames.map(recordsOf).flatMap(unknownIn).length,
  };
  return { problems, counts };
}
