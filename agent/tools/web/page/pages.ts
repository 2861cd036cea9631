import { LRUCache } from 'lru-cache';
import { excerpt } from './excerpt.js';

const CACHED_PAGES = 64;
const CACHED_CHARS = 16_000_000;
const CACHE_MS = 15 * 60_000;
const DEFAULT_PAGE_CHARS = 8_000;

/** Serves long texts a page at a time, without loading one again for each page. */
export class Pages {
  private readonly cache = new LRUCache<string, string>({
    max: CACHED_PAGES,
    maxSize: CACHED_CHARS,
    sizeCalculation: (text) => text.length + 1,
    ttl: CACHE_MS,
  });

  async read(
    key: string,
    { offset = 0, maxChars = DEFAULT_PAGE_CHARS }: { offset?: number; maxChars?: number },
    load: () => Promise<string>,
  ): Promise<string> {
    // Reading from the top always loads, so that a page that changes can be watched.
    let text = offset > 0 ? this.cache.get(key) : undefined;
    if (text === undefined) {
      text = await load();
      this.cache.set(key, text);
    }
    return excerpt(text, offset, maxChars);
  }
}
