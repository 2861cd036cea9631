import { unescape } from 'node:querystring';
import { LRUCache } from 'lru-cache';
import { runIsolated } from '../../isolation/isolate.js';
import { ToolError } from '../../tool.js';
import { isPublicAddress } from '../net/address.js';
import { download } from '../net/download.js';
import { Guard, parseWebUrl } from '../net/guard.js';
import type { WebSettings } from '../settings.js';
import { excerpt } from './excerpt.js';
import { JinaReader } from './jina.js';
import type { Reading } from './to-text.js';

const CACHED_PAGES = 64;
const CACHED_CHARS = 16_000_000;
const CACHE_MS = 15 * 60_000;
const TO_TEXT = new URL('./to-text.js', import.meta.url);

interface PageRequest extends Reading {
  url: string;
  offset: number;
  maxChars: number;
}

export class PageReader {
  private readonly guard: Guard;
  private readonly jina: JinaReader | undefined;
  private readonly cache = new LRUCache<string, string>({
    max: CACHED_PAGES,
    maxSize: CACHED_CHARS,
    sizeCalculation: (text) => text.length + 1,
    ttl: CACHE_MS,
  });

  constructor({ allowHosts, jina }: WebSettings, isPublic = isPublicAddress) {
    this.guard = new Guard(allowHosts, isPublic);
    this.jina = jina && new JinaReader(jina);
  }

  async read(request: PageRequest, signal: AbortSignal): Promise<string> {
    const { offset, maxChars, full } = request;
    const encoding = request.encoding?.trim() || undefined;
    const url = parseWebUrl(withScheme(request.url.trim()));
    const member = url.hash.startsWith('#/') ? unescape(url.hash.slice(2)) : undefined;
    url.hash = '';

    // Reading from the top always downloads, so that a page that changes can be watched.
    const key = JSON.stringify([url, full, encoding, member]);
    let text = offset > 0 ? this.cache.get(key) : undefined;
    if (text === undefined) {
      text = await this.load(url, { full, encoding, member }, signal);
      this.cache.set(key, text);
    }
    return excerpt(text, offset, maxChars);
  }

  private async load(url: URL, reading: Reading, signal: AbortSignal): Promise<string> {
    const needsBytes = reading.full || reading.encoding || reading.member;
    if (this.jina && !needsBytes && (await this.guard.isPublic(url))) {
      try {
        return await this.jina.read(url, signal);
      } catch (error) {
        if (!(error instanceof ToolError)) throw error;
      }
    }
    const input = { ...(await download(url, this.guard, signal)), ...reading };
    return runIsolated<string>({ module: TO_TEXT, name: 'downloadToText', input }, signal);
  }
}

/** Models often write `example.org/page`. A colon before digits starts a port, not a scheme. */
function withScheme(url: string): string {
  return /^[\p{L}\d.-]+(:\d+)?([/?#]|$)/u.test(url) ? `https://${url}` : url;
}
