// The records that the learner is shown: all of them, or pages of those that a turn may mean.
import type { OutlineRecord } from '../../../protocol/memory/messages.js';
import type { Memory } from '../client.js';
import { charsOf, outlineOf } from '../queries/outline.js';

/** For one call to the cheap tier. */
const PAGE_CHARS = 20_000;
/** Room for as many short facts as an outline reads. */
const MAX_FURTHER_PAGES = 32;
const SEARCHED = 32;

export interface Page {
  /** Those first that the turn most likely means. */
  records: OutlineRecord[];
  /** Whether no active record is left for a later page. */
  isLast: boolean;
}

export async function firstPage(memory: Memory, query: string): Promise<Page> {
  const { records: listed, active } = await memory.outline({
    maxChars: PAGE_CHARS,
    withTurns: false,
  });
  if (listed.length >= active) return { records: listed, isLast: true };
  const { records: found } = await memory.search({ query, top_k: SEARCHED }, { isRecall: false });
  const [records = []] = paged([...found.map(outlineOf), ...listed], []);
  return { records, isLast: records.length >= active };
}

/** "Forget my medical information" may mean any record, whatever its words. */
export async function furtherPages(memory: Memory, shown: OutlineRecord[]): Promise<Page[]> {
  const maxChars = PAGE_CHARS * MAX_FURTHER_PAGES;
  const { records, active } = await memory.outline({ maxChars, withTurns: true });
  const pages = paged(records, shown);
  const isWhole = shown.length + pages.flat().length >= active;
  return pages.map((page, index) => ({
    records: page,
    isLast: isWhole && index === pages.length - 1,
  }));
}

function paged(records: OutlineRecord[], shown: OutlineRecord[]): OutlineRecord[][] {
  const seen = new Set(shown.map(({ record_id }) => record_id));
  const pages: OutlineRecord[][] = [];
  let room = 0;
  for (const record of records) {
    if (seen.has(record.record_id)) continue;
    seen.add(record.record_id);
    if (charsOf(record) > room) {
      pages.push([]);
      room = PAGE_CHARS;
    }
    room -= charsOf(record);
    pages.at(-1)?.push(record);
  }
  return pages;
}
