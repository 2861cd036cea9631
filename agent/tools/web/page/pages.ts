import { LRUCache } from 'lru-cache';
import { NEEDS_SCRIPTS } from '../../html/notes.js';
import type { ToolContext } from '../../tool.js';
import { noteLinks, shortenLinks } from '../links.js';
import { partAt, textOfPart } from './excerpt.js';
import { findIn } from './find.js';

const CACHED_PAGES = 64;
const CACHED_CHARS = 16_000_000;
const CACHE_MS = 15 * 60_000;
const DEFAULT_PAGE_CHARS = 8_000;

export interface LongText {
  text: string;
  /** The address of the web page, if this is its Markdown and its links may be shortened. */
  base?: string;
}

export interface PartRequest extends Pick<ToolContext, 'earlierTexts'> {
  offset?: number;
  maxChars?: number;
  /** Asks for the places that hold these words. */
  find?: string;
}

/** Serves long texts a page at a time, without loading one again for each page. */
export class Pages {
  private readonly cache = new LRUCache<string, LongText>({
    max: CACHED_PAGES,
    maxSize: CACHED_CHARS,
    sizeCalculation: ({ text }) => text.length + 1,
    ttl: CACHE_MS,
  });

  async read(key: string, request: PartRequest, load: () => Promise<LongText>): Promise<string> {
    const { offset = 0, maxChars = DEFAULT_PAGE_CHARS, find, earlierTexts } = request;
    // A caller that keeps no results could not follow a short link.
    const canFollow = earlierTexts !== undefined;
    const fullKey = `${canFollow} ${key}`;
    // Reading from the top always loads, so that a page that changes can be watched.
    let page = offset > 0 ? this.cache.get(fullKey) : undefined;
    if (page === undefined) {
      const { text, base } = await load();
      page = base && canFollow ? shortenLinks(text, base) : { text };
      this.cache.set(fullKey, page);
    }
    const { shown, footer } = find
      ? findIn(page.text, find, { offset, maxChars })
      : partAt(page.text, offset, maxChars);
    // That nothing was found means little in a page that is not all there.
    const caveat = find && page.text.startsWith(NEEDS_SCRIPTS) ? `${NEEDS_SCRIPTS}\n\n` : '';
    const noted = page.base ? noteLinks(shown, page.base, request) : shown;
    return textOfPart({ shown: caveat + noted, footer });
  }
}
