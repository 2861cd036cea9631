// Looks for GAIA's answers in a file that is to be saved. It parses untrusted bytes, so call it
// through `runIsolated`.
import { createReadStream } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { pipeline, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { createGunzip } from 'node:zlib';
import { formatOf } from '../../files/formats/format.js';
import { MAX_FILE_BYTES, MEGABYTE } from '../../files/sizes.js';
import { holdsAnswers } from '../answer-keys.js';
import { downloadToText } from './to-text.js';

const OVERLAP_BYTES = 64 * 1024;
const MAX_SCANNED_BYTES = 1024 * MEGABYTE;
const MAX_NESTED_ARCHIVES = 4;
const HEAD_BYTES = 256;
const GZIP_START = '1f8b';
const MARKUP = /^\W*(!doctype html|html|head|body)\b/i;

interface File {
  path: string;
  url: string;
}

/** As plain text, of any size, gzipped or not. */
export async function bytesHoldAnswers({ path }: File): Promise<boolean> {
  return scan(createReadStream(path, { highWaterMark: MEGABYTE }), await headOf(path));
}

/** As the text of a page or a document, and that of each file in a zip. */
export async function textHoldsAnswers({ path, url }: File): Promise<boolean> {
  if (!needsParsing(await headOf(path)) || (await stat(path)).size > MAX_FILE_BYTES) return false;
  return parse(await readFile(path), url, 0);
}

function headOf(path: string): Promise<Buffer> {
  return buffer(createReadStream(path, { end: HEAD_BYTES }));
}

function needsParsing(bytes: Buffer): boolean {
  const isMarkup = MARKUP.test(bytes.toString('utf8', 0, HEAD_BYTES));
  const isUtf16 = /^(fffe|feff)/.test(bytes.toString('hex', 0, 2));
  return isMarkup || isUtf16 || formatOf({ bytes, name: '' }) !== 'text';
}

async function scan(source: Readable, head: Buffer): Promise<boolean> {
  const isGzip = head.toString('hex', 0, 2) === GZIP_START;
  const chunks = isGzip
    ? pipeline(source, createGunzip({ chunkSize: MEGABYTE }), () => {})
    : source;
  let tail = Buffer.alloc(0);
  let scanned = 0;
  try {
    for await (const chunk of chunks as AsyncIterable<Buffer>) {
      const piece = Buffer.concat([tail, chunk]);
      if (holdsAnswers(piece.toString())) return true;
      tail = piece.subarray(-OVERLAP_BYTES);
      if ((scanned += chunk.length) > MAX_SCANNED_BYTES) break;
    }
  } catch (error) {
    // What is damaged cannot be unpacked by the model's code either.
    if (!isGzip) throw error;
  }
  return false;
}

async function parse(bytes: Buffer, url: string, depth: number): Promise<boolean> {
  const download = { url, bytes, contentType: '', disposition: '', full: true };
  if (holdsAnswers(await downloadToText(download).catch(() => ''))) return true;
  if (formatOf({ bytes, name: '' }) !== 'zip' || depth >= MAX_NESTED_ARCHIVES) return false;

  const { Archive } = await import('../../files/formats/zip.js');
  const archive = new Archive(bytes, url);
  if (archive.has('[Content_Types].xml')) return false;
  for (const unpacked of archive.unpack(() => true).values()) {
    const member = Buffer.from(unpacked.buffer, unpacked.byteOffset, unpacked.length);
    if (await scan(Readable.from([member]), member)) return true;
    if (needsParsing(member) && (await parse(member, url, depth + 1))) return true;
  }
  return false;
}
