import { extname } from 'node:path';
import { ToolError } from '../../tool.js';

/** A row on one line. Line breaks and bars inside a cell are escaped, so the columns stay put. */
export function tableRow(cells: string[]): string {
  return cells.map((cell) => cell.replace(/\r\n?|\n/g, '\\n').replaceAll('|', '\\|')).join(' | ');
}

/** Office files are zip archives since 2007, and compound files before that or when encrypted. */
type Format = 'text' | 'pdf' | 'zip' | 'compound' | 'parquet' | 'rtf';

const SIGNATURES: [Format, string][] = [
  ['pdf', '%PDF-'],
  ['zip', 'PK\x03\x04'],
  ['zip', 'PK\x05\x06'],
  ['compound', '\xD0\xCF\x11\xE0'],
  ['parquet', 'PAR1\x15'],
  ['rtf', '{\\rtf'],
];
const PDF_HEADER_WINDOW_BYTES = 1024;
const QUOTED_BYTES = 100;

// Not .xls: many programs export HTML or tab-separated text under that name.
const NEVER_TEXT = /^\.(pdf|zip|parquet|xlsx|xlsm|xlsb|od[stp]|docx|docm|pptx|pptm|epub)$/;

/** A file's leading bytes outrank its name, which may be wrong or missing. */
export function formatOf({ bytes, name }: { bytes: Uint8Array; name: string }): Format {
  const head = asBuffer(bytes).toString('latin1', 0, PDF_HEADER_WINDOW_BYTES);
  const signed = SIGNATURES.find(([, signature]) => head.startsWith(signature));
  if (signed) return signed[0];

  const extension = extensionOf(name);
  if (extension === '.pdf' && head.includes('%PDF-')) return 'pdf';
  if (extension === '.parquet' && head.startsWith('PAR1')) return 'parquet';
  if (extension === '.rtf' && head.includes('{\\rtf')) return 'rtf';
  if (!NEVER_TEXT.test(extension)) return 'text';

  const start = head.slice(0, QUOTED_BYTES).replace(/[^ -~]/g, ' ');
  const clue = head === '' ? 'It is empty.' : `It begins: "${start.trim()}"`;
  throw new ToolError(`${name} is damaged or is not a ${extension} file. ${clue}`);
}

export function extensionOf(name: string): string {
  return extname(name).toLowerCase();
}

/** The same memory, with Buffer's methods. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
