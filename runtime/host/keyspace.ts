import { decode, encode } from '../../protocol/codec.js';
import type { Change } from '../../protocol/journal.js';
import type { KeyRange, Keyspace } from '../actor.js';
import type { CallMain } from '../threads/calls.js';

const MAX_KEY_BYTES = 1024;
const SHOWN_KEY_CHARS = 80;

/** An actor's stored keyspace, under the changes that its current message has made. */
export class DraftKeyspace implements Keyspace {
  private readonly draft = new Map<string, Uint8Array | null>();

  /** Spares a second trip to the main thread. Only a message has it: nothing changes under one. */
  private readonly fetched: Map<string, Uint8Array | null> | undefined;

  constructor(
    private readonly main: CallMain,
    reader: 'message' | 'query',
  ) {
    if (reader === 'message') this.fetched = new Map();
  }

  async get<Value>(key: string): Promise<Value | undefined> {
    const [value] = await this.getMany<Value>([key]);
    return value;
  }

  async getMany<Value>(keys: string[]): Promise<(Value | undefined)[]> {
    keys.forEach(checkKey);
    const stored = this.fetched ?? new Map<string, Uint8Array | null>();
    const unknown = keys.filter((key) => !this.draft.has(key) && !stored.has(key));
    const values = unknown.length > 0 ? await this.main('get', unknown) : [];
    unknown.forEach((key, index) => stored.set(key, values[index] ?? null));
    return keys.map((key) => {
      const bytes = (this.draft.has(key) ? this.draft : stored).get(key);
      return bytes ? (decode(bytes) as Value) : undefined;
    });
  }

  async list<Value>(
    prefix: string,
    { from = prefix, limit }: KeyRange = {},
  ): Promise<[string, Value][]> {
    if (from !== '') checkKey(from);
    // The draft may have deleted some of those that are stored.
    const range = { from, limit: limit === undefined ? undefined : limit + this.draft.size };
    const entries = new Map(await this.main('list', prefix, range));
    for (const [key, bytes] of this.draft) {
      if (bytes === null) entries.delete(key);
      else if (key.startsWith(prefix) && key >= from) entries.set(key, bytes);
    }
    return [...entries]
      .sort(([left], [right]) => (left < right ? -1 : 1))
      .slice(0, limit)
      .map(([key, bytes]) => [key, decode(bytes) as Value]);
  }

  set(key: string, value: unknown): void {
    checkKey(key);
    this.draft.set(key, encode(value));
  }

  delete(key: string): void {
    checkKey(key);
    this.draft.set(key, null);
  }

  changes(): Change[] {
    return [...this.draft];
  }
}

/** LMDB reads control characters as separators, so a key with one could overwrite another. */
function checkKey(key: string): void {
  if (key !== '' && Buffer.byteLength(key) <= MAX_KEY_BYTES && !/[\p{Cc}\p{Cs}]/u.test(key)) return;
  const shown = JSON.stringify(key.slice(0, SHOWN_KEY_CHARS));
  throw new Error(
    `A key is 1 to ${MAX_KEY_BYTES} bytes of text with no control character: ${shown}`,
  );
}
