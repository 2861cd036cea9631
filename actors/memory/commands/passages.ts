import { KEYS } from '../layout.js';
import type { Batch, Stored } from '../../../protocol/memory/messages.js';
import type { Ledger } from './ledger.js';
import { isFromTool } from './write.js';

/** Nobody has judged how much a passage matters, but it is certainly what was said. */
const VERBATIM = { importance: 0.5, confidence: 1 };

/** Stores each passage word for word, unless it was stored before. */
export async function store(ledger: Ledger, batch: Batch): Promise<Stored> {
  const { conversation, start, passages } = batch;
  const marks = passages.map(({ key }) => KEYS.stored(key ?? `${conversation}/${start}`));
  const seen = await ledger.keyspace.getMany<true>(marks);
  const fresh = [...passages.entries()].filter(([index]) => !seen[index]);
  if (fresh.length > 0) ledger.checkRoomFor(fresh.length + batch.following);

  const records = fresh.map(([index, { text, speaker, origin, source }]) =>
    ledger.add({
      ...VERBATIM,
      text,
      speaker,
      origin,
      source,
      memory_type: batch.type,
      timestamp: batch.time ?? ledger.command.time,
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
    ledger.keyspace.set(mark, true);
  }
  const quarantined = records.filter(({ status }) => status === 'quarantined').length;
  return { stored: records.length, quarantined };
}
