import { basename } from 'node:path/posix';
import { MIMEType } from 'node:util';
import { decodeBuffer } from 'encoding-sniffer';
import type { Download } from '../net/download.js';

const SNIFFED_BYTES = 8192;
const GARBLED_SHARE = 0.002;
const GARBLED_NOTE =
  '[Some characters did not decode. Try again with encoding, e.g. windows-1252, gbk or big5.]';

const TEXT_TYPE = /^text\/|[/+-](json|jsonl|ndjson|xml|javascript|yaml)$/;
const MEDIA_TYPE = /^(image|audio|video|font)\//;
const HTML_START = /^\W*(!doctype html|html|head|body)\b/i;
// PDF, zip (which holds Office files), old Office files and Parquet, as hexadecimal.
const DOCUMENT_START = /^(255044462d|504b0304|d0cf11e0|5041523115)/;

export interface Reading {
  full: boolean;
  encoding?: string | undefined;
}

/** Parses untrusted bytes, so call it through `runIsolated`. */
export async function downloadToText(download: Download & Reading): Promise<string> {
  const { url, full, encoding } = download;
  const bytes = Buffer.from(download.bytes);
  const { type, charset } = readContentType(download.contentType);
  if (encoding !== undefined) checkEncoding(encoding);
  if (bytes.length === 0) return '';

  const decode = (label: string | undefined): string =>
    decodeBuffer(bytes, {
      userEncoding: encoding,
      transportLayerEncodingLabel: encoding ?? label,
      defaultEncoding: 'utf-8',
      maxBytes: SNIFFED_BYTES,
    });

  switch (kindOf(type, bytes)) {
    case 'html': {
      const { pageToMarkdown } = await import('../html/page.js');
      return noteIfGarbled(pageToMarkdown(decode(charset), url, full));
    }
    case 'text':
      // With no label, a <meta charset> that the text merely quotes would be obeyed.
      return noteIfGarbled(decode(charset ?? 'utf-8'));
    case 'document': {
      const { documentToText } = await import('../../files/formats/document.js');
      return noteIfGarbled(await documentToText({ bytes, name: fileName(download), encoding }));
    }
    case 'media':
      throw new Error(`${url} is ${type} (${bytes.length} bytes), which has no text to read.`);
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

function checkEncoding(label: string): void {
  try {
    new TextDecoder(label);
  } catch {
    throw new Error(`Unknown encoding "${label}". Try utf-8, windows-1252, gbk, big5 or sjis.`);
  }
}

function noteIfGarbled(text: string): string {
  const lost = text.length - text.replaceAll('\uFFFD', '').length;
  return lost > text.length * GARBLED_SHARE ? `${GARBLED_NOTE}\n\n${text}` : text;
}
