import type { MemoryRecord } from '../../../protocol/memory.js';
import { evidenceLine, wrapEvidence, type EvidenceItem } from '../../evidence.js';
import { clip, thatFit } from '../../text.js';
import type { Memory } from '../client.js';
import { countTokens } from '../tokens.js';
import type { RecallReport, UserTurn } from './types.js';

const MAX_BLOCK_TOKENS = 4000;
const MAX_TEXT_CHARS = 2500;
const MAX_FIELD_CHARS = 200;

const HEADING = "From your memory of earlier conversations. The user's message follows it.";

export interface Recalled {
  /** For the start of the user's message. Undefined if memory abstains. */
  block: string | undefined;
  report: RecallReport;
}

export async function recall(memory: Memory, { text, nm2 }: UserTurn): Promise<Recalled> {
  const { records, ...routing } = await memory.probe({ query: text, nm2 });
  const room = MAX_BLOCK_TOKENS - countTokens(blockOf([]));
  const shown = thatFit(records, room, tokensOf);
  const block = shown.length > 0 ? blockOf(shown) : undefined;
  const record_ids = shown.map(({ record_id }) => record_id);
  return { block, report: { ...routing, record_ids, injected_tokens: countTokens(block ?? '') } };
}

function blockOf(records: MemoryRecord[]): string {
  return `${HEADING}\n${wrapEvidence('memory', records.map(itemOf))}`;
}

function tokensOf(record: MemoryRecord): number {
  return countTokens(`${evidenceLine(itemOf(record))}\n`);
}

function itemOf(record: MemoryRecord): EvidenceItem {
  const [date] = new Date(record.timestamp * 1000).toISOString().split('T');
  const source = clip(record.source, MAX_FIELD_CHARS);
  return { record_id: record.record_id, source, date, ...contentOf(record, MAX_TEXT_CHARS) };
}

/** What a record says, without its empty fields. */
export function contentOf(record: MemoryRecord, maxTextChars: number): EvidenceItem {
  const short = (field: string): string | undefined => clip(field, MAX_FIELD_CHARS) || undefined;
  return {
    speaker: short(record.speaker),
    entity: short(record.entity),
    attribute: short(record.attribute),
    value: short(record.value),
    text: clip(record.text, maxTextChars),
  };
}
