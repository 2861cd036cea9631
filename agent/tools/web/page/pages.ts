import { LRUCache } from 'lru-cache';
import { NEEDS_SCRIPTS } from '../../html/notes.js';
import { noteLinks, shortenLinks, type LinkContext, type Shortened } from '../links.js';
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

export interface PartRequest {
  /** Without it, or if it keeps no results, links stay whole: a short one could not be followed. */
  links?: LinkContext;
  /** Whether the reader wants everything, and so no address abbreviated. */
  full?: boolean;
  offset?: number;
  maxChars?: number;
  /** Asks for the places that hold these words. */
  find?: string;
}

/** Serves long texts a page at a time, without loading one again for each page. */
export class Pages {
  private readonly cache = new LRUCache<string, Shortened>({
    max: CACHED_PAGES,
    maxSize: CACHED_CHARS,
    sizeCalculation: ({ text }) => text.length + 1,
    ttl: CACHE_MS,
  });

  async read(key: string, request: PartRequest, load: () => Promise<LongText>): Promise<string> {
    const { offset = 0, maxChars = DEFAULT_PAGE_CHARS, find, full, links = {} } = request;
    const canFollow = links.earlierTexts !== undefined;
    const fullKey = `${canFollow} ${key}`;
    // Reading from the top always loads, so that a page that changes can be watched.
    let page = offset > 0 ? this.cache.get(fullKey) : undefined;
    if (page === undefined) {
      const { text, base } = await load();
      page = base && canFollow ? shortenLinks(text, base, { mayAbbreviate: !full }) : { text };
      this.cache.set(fullKey, page);
    }
    const { shown, footer } = find
      ? findIn(page.text, find, { offset, maxChars })
      : partAt(page.text, offset, maxChars);
    // That nothing was found means little in a page that is not all there.
    const caveat = find && page.text.startsWith(NEEDS_SCRIPTS) ? `${NEEDS_SCRIPTS}\n\n` : '';
    return textOfPart({ shown: caveat + noteLinks(shown, page, links), footer });
  }
}
