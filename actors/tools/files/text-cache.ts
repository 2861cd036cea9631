import type { Stats } from 'node:fs';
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
  private readonly entries = new Map<string, Entry>();
  private bytesHeld = 0;

  /** The newest entry is kept even if it alone is over `maxBytes`. */
  constructor(private readonly maxBytes: number) {}

  async get(key: string, stats: Stats, reader: Reader): Promise<Lines> {
    const stamp = `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
    const known = this.entries.get(key);
    if (known?.stamp === stamp && !known.source) return this.keep(key, known);

    const tickMs = stats.ctimeMs % 1000 === 0 ? COARSE_TICK_MS : TICK_MS;
    const settled = Date.now() - stats.ctimeMs > tickMs;
    const source = await reader.read();
    const lines = known?.source?.equals(source) ? known.lines : await reader.parse(source);
    return this.keep(key, { stamp, lines, source: settled ? undefined : source });
  }

  private keep(key: string, entry: Entry): Lines {
    this.drop(key);
    this.bytesHeld += sizeOf(entry);
    // A Map lists its oldest key first.
    for (const oldest of this.entries.keys()) {
      if (this.bytesHeld <= this.maxBytes) break;
      this.drop(oldest);
    }
    this.entries.set(key, entry);
    return entry.lines;
  }

  private drop(key: string): void {
    const entry = this.entries.get(key);
    if (entry) this.bytesHeld -= sizeOf(entry);
    this.entries.delete(key);
  }
}

function sizeOf({ lines, source }: Entry): number {
  return ENTRY_BYTES + lines.bytes.length + (source?.length ?? 0);
}
