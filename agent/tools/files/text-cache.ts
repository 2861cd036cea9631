import type { Stats } from 'node:fs';
import { LRUCache } from 'lru-cache';
import type { Lines } from './lines.js';

/** What an entry costs beyond its bytes, so that tiny files cannot pile up without bound. */
const ENTRY_BYTES = 4096;
// File times move in ticks: a few milliseconds, or on old file systems up to two whole seconds.
const TICK_MS = 50;
const COARSE_TICK_MS = 2000;

interface Entry {
  stamp: string;
  lines: Lines;
  /** Kept while the file is so new that it could change again under the same stamp. */
  source?: Buffer;
}

interface Reader {
  read(): Promise<Buffer>;
  parse(source: Buffer): Promise<Lines>;
}

/** The text of the files read last, so that paging neither reads nor parses a file again. */
export class TextCache {
  private readonly entries: LRUCache<string, Entry>;

  /** The newest entry is kept even if it alone is over `maxBytes`. */
  constructor(maxBytes: number) {
    this.entries = new LRUCache({
      maxSize: maxBytes,
      sizeCalculation: (entry) => Math.min(sizeOf(entry), maxBytes),
    });
  }

  async get(key: string, stats: Stats, reader: Reader): Promise<Lines> {
    const stamp = `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
    const known = this.entries.get(key);
    if (known?.stamp === stamp && !known.source) return known.lines;

    const tickMs = stats.ctimeMs % 1000 === 0 ? COARSE_TICK_MS : TICK_MS;
    const settled = Date.now() - stats.ctimeMs > tickMs;
    const source = await reader.read();
    const lines = known?.source?.equals(source) ? known.lines : await reader.parse(source);
    this.entries.set(key, { stamp, lines, source: settled ? undefined : source });
    return lines;
  }
}

function sizeOf({ lines, source }: Entry): number {
  return ENTRY_BYTES + lines.bytes.length + (source?.length ?? 0);
}
