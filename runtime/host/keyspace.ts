import { decode, encode } from '../../protocol/codec.js';
import type { Change } from '../../protocol/journal.js';
import type { Keyspace } from '../actor.js';
import type { CallMain } from '../threads/calls.js';

const MAX_KEY_BYTES = 1024;

/** An actor's stored keyspace, under the changes that its current message has made. */
export class DraftKeyspace implements Keyspace {
  private readonly draft = new Map<string, Uint8Array | null>();

  constructor(private readonly main: CallMain) {}

  async get<Value>(key: string): Promise<Value | undefined> {
    checkKey(key);
    const bytes = this.draft.has(key) ? this.draft.get(key) : await this.main('get', key);
    return bytes ? (decode(bytes) as Value) : undefined;
  }

  async list<Value>(prefix: string): Promise<[string, Value][]> {
    if (prefix !== '') checkKey(prefix);
    const entries = new Map(await this.main('list', prefix));
    for (const [key, bytes] of this.draft) {
      if (bytes === null) entries.delete(key);
      else if (key.startsWith(prefix)) entries.set(key, bytes);
    }
    return [...entries]
      .sort(([left], [right]) => (left < right ? -1 : 1))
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
  const shown = JSON.stringify(key.slice(0, 80));
  throw new Error(
    `A key is 1 to ${MAX_KEY_BYTES} bytes of text with no control character: ${shown}`,
  );
}
