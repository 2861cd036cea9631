import { basename } from 'node:path/posix';
import { MIMEType } from 'node:util';
import { decode } from '../../decode.js';
import type { Download } from '../net/download.js';

const SNIFFED_BYTES = 8192;

const TEXT_TYPE = /^text\/|[/+-](json|jsonl|ndjson|xml|javascript|yaml)$/;
const MEDIA_TYPE = /^(image|audio|video|font)\//;
const MEDIA_ADVICE: Record<string, string> = {
  image: ' Use inspect_image.',
  audio: ' Use transcribe_audio.',
  video: ' Use inspect_image with times, or transcribe_audio.',
};
const HTML_START = /^\W*(!doctype html|html|head|body)\b/i;
// PDF, zip (which holds Office files), old Office files, Parquet and RTF, as hexadecimal.
const DOCUMENT_START = /^(255044462d|504b0304|d0cf11e0|5041523115|7b5c727466)/;

export interface Reading {
  full: boolean;
  encoding?: string | undefined;
  /** The path to read inside a zip archive. */
  member?: string | undefined;
  /** The CSS selector of the only parts of a page to read. */
  selector?: string | undefined;
  /** A browser has run the page's scripts. */
  rendered?: boolean | undefined;
}

/** Parses untrusted bytes, so call it through `runIsolated`. */
export async function downloadToText(download: Download & Reading): Promise<string> {
  const { url, full, encoding, member, selector, rendered } = download;
  const bytes = Buffer.from(download.bytes);
  const { type, charset } = readContentType(download.contentType);
  if (bytes.length === 0) return '';

  const kind = kindOf(type, bytes);
  if (selector && kind !== 'html') {
    throw new Error(`${url} is not HTML, so leave out the selector.`);
  }

  switch (kind) {
    case 'html': {
      const { pageToMarkdown, selectionToMarkdown } = await import('../../html/page.js');
      const html = await decode(bytes, { encoding, charset, isMarkup: true });
      return selector
        ? selectionToMarkdown(html, url, selector)
        : pageToMarkdown(html, url, full, rendered);
    }
    case 'text':
      return decode(bytes, { encoding, charset, isMarkup: type.endsWith('xml') });
    case 'document': {
      const { documentToText } = await import('../../files/formats/document.js');
      const address = member ? `${url}#/${member}` : `${url}#`;
      const name = fileName(download);
      return documentToText({ bytes, name, encoding, member, address, rendersHtml: true });
    }
    case 'media': {
      const advice = MEDIA_ADVICE[type.split('/')[0] ?? ''] ?? '';
      throw new Error(
        `${url} is ${type} (${bytes.length} bytes), which has no text to read.${advice}`,
      );
    }
  }
}

function kindOf(type: string, bytes: Buffer): 'html' | 'text' | 'document' | 'media' {
  // Servers often mislabel files, so their first bytes count for more.
  if (DOCUMENT_START.test(bytes.toString('hex', 0, 5))) return 'document';
  if (type === 'text/html' || type === 'application/xhtml+xml') return 'html';
  if (TEXT_TYPE.test(type)) return 'text';
  if (MEDIA_TYPE.test(type)) return 'media';
  return HTML_START.test(bytes.toString('utf8', 0, SNIFFED_BYTES)) ? 'html' : 'document';
}

function readContentType(header: string): { type: string; charset?: string | undefined } {
  try {
    // A header that was sent twice arrives joined by a comma.
    const { essence, params } = new MIMEType(header.split(',').at(-1) ?? '');
    return { type: essence, charset: params.get('charset') ?? undefined };
  } catch {
    return { type: '' };
  }
}

function fileName({ url, disposition }: Download): string {
  const offered = /filename\*?="?([^";]+)/i.exec(disposition)?.[1];
  return basename(offered ?? new URL(url).pathname) || 'The download';
}
