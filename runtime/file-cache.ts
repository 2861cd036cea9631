import { readFile } from 'node:fs/promises';
import { decode } from '../protocol/codec.js';
import type { Files } from './actor.js';

const MAX_CACHED_FILES = 8;

/** Reads stored msgpack files, and remembers the latest few: a hash always means the same bytes. */
export function cachedFileReader<Value>(
  parse: (content: unknown) => Value,
): (files: Files, hash: string) => Promise<Value> {
  const cache = new Map<string, Value>();
  return async (files, hash) => {
    const cached = cache.get(hash);
    if (cached !== undefined) return cached;
    const value = parse(decode(await readFile(await files.pathOf(hash))));
    if (cache.size >= MAX_CACHED_FILES) cache.clear();
    cache.set(hash, value);
    return value;
  };
}
