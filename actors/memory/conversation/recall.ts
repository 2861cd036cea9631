import type { MemoryRecord } from '../../../protocol/memory/index.js';
import { evidenceLine, wrapEvidence, type EvidenceItem } from '../../../agent/text/evidence.js';
import { clip, thatFit } from '../../../agent/text/clip.js';
import type { Memory } from '../client.js';
import { countTokens } from '../tokens.js';
import type { RecallReport, UserTurn } from './types.js';

const MAX_BLOCK_TOKENS = 4000;
const MAX_TEXT_CHARS = 2500;
const MAX_FIELD_CHARS = 200;

const HEADING = "From your memory of earlier conversations. The user's message follows it.";

/** A record as a model is shown it. */
export type MemoryItem = EvidenceItem & { record_id: string };

export interface Recalled {
  items: MemoryItem[];
  /** For the start of the user's message. Undefined if memory abstains. */
  block: string | undefined;
  report: RecallReport;
}

export async function recall(memory: Memory, { text, nm2 }: UserTurn): Promise<Recalled> {
  const { records, ...routing } = await memory.probe({ query: text, nm2 });
  const room = MAX_BLOCK_TOKENS - countTokens(blockOf([]));
  const items = thatFit(records.map(itemOf), room, tokensOf);
  const block = showMemories(items);
  const record_ids = items.map(({ record_id }) => record_id);
  const report = { ...routing, record_ids, injected_tokens: countTokens(block ?? '') };
  return { items, block, report };
}

export function showMemories(items: readonly MemoryItem[]): string | undefined {
  return items.length > 0 ? blockOf(items) : undefined;
}

function blockOf(items: readonly MemoryItem[]): string {
  return `${HEADING}\n${wrapEvidence('memory', items)}`;
}

function tokensOf(item: MemoryItem): number {
  return countTokens(`${evidenceLine(item)}\n`);
}

export function itemOf(record: MemoryRecord): MemoryItem {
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
