import { messageOf } from '../../../../protocol/errors.js';
import { decode } from '../../decode.js';
import { ToolError } from '../../tool.js';
import { formatSize, MAX_FILE_BYTES } from '../sizes.js';
import { asBuffer, extensionOf, formatOf } from './format.js';

const HEAD_BYTES = 8192;
const MARKUP = /^\.(x?html?|xml|svg|xls)$/;
const MEDIA: [kind: string, tools: string, extensions: RegExp][] = [
  ['an image', 'inspect_image', /^\.(png|jpe?g|gif|webp|bmp|tiff?|heic|avif|ico)$/],
  ['audio', 'transcribe_audio', /^\.(mp3|wav|m4a|flac|ogg|opus|aac|wma|aiff?)$/],
  ['a video', 'inspect_image with times, or transcribe_audio', /^\.(mp4|mov|mkv|webm|avi|mpe?g)$/],
];
const MAX_NESTED_ARCHIVES = 4;

async function plainText(bytes: Buffer, name: string, encoding?: string): Promise<string> {
  const extension = extensionOf(name);
  const media = MEDIA.find(([, , extensions]) => extensions.test(extension));
  if (media) {
    const [kind, tools] = media;
    throw new ToolError(
      `${name} is ${kind} (${formatSize(bytes.length)}), not text. Use ${tools}.`,
    );
  }
  const text = await decode(bytes, { encoding, isMarkup: MARKUP.test(extension) });
  if (text.slice(0, HEAD_BYTES).includes('\0')) {
    throw new ToolError(
      `${name} is a binary file (${formatSize(bytes.length)}). Read it with code, ` +
        'or pass encoding "utf-16le" if it is UTF-16 text.',
    );
  }
  return text;
}

export interface Document {
  bytes: Uint8Array;
  name: string;
  /** The encoding of plain text that does not declare one. */
  encoding?: string;
  /** The path to read inside an archive, which may pass through further archives. */
  member?: string;
  /** What to write before `/NAME` to read a listed member, if not the archive's name. */
  address?: string;
}

/** Parses untrusted bytes, so call it through `runIsolated`. */
export async function documentToText(document: Document): Promise<string> {
  try {
    const text = await read(document, 0);
    if (text.length > MAX_FILE_BYTES) {
      throw new Error(`Its text is over the limit of ${formatSize(MAX_FILE_BYTES)}.`);
    }
    return text.replace(/\r\n?/g, '\n');
  } catch (error) {
    if (error instanceof ToolError) throw error;
    throw new ToolError(`${document.name} could not be read: ${messageOf(error)}`);
  }
}

export async function documentToUtf8(document: Document): Promise<Buffer> {
  return Buffer.from(await documentToText(document));
}

/** The bytes of an archive's member. It parses untrusted bytes too. */
export async function unpackMember(document: Document): Promise<Uint8Array> {
  const { Archive } = await import('./zip.js');
  let file = document;
  for (let depth = 0; file.member; depth++) {
    requireArchive(file, depth);
    file = new Archive(asBuffer(file.bytes), file.name).open(file.member.normalize());
  }
  return file.bytes;
}

function requireArchive(document: Document, depth: number): void {
  const { name } = document;
  if (formatOf(document) !== 'zip') {
    throw new ToolError(`${name} is not a folder or a zip archive.`);
  }
  if (depth >= MAX_NESTED_ARCHIVES) {
    throw new ToolError(`${name} is nested more than ${MAX_NESTED_ARCHIVES} archives deep.`);
  }
}

async function read(document: Document, depth: number): Promise<string> {
  const { name, encoding, member } = document;
  const bytes = asBuffer(document.bytes);
  const format = formatOf(document);
  if (member || format === 'zip') requireArchive(document, depth);

  switch (format) {
    case 'text':
      return plainText(bytes, name, encoding);
    case 'pdf':
      return (await import('./pdf.js')).pdfToText(bytes);
    case 'parquet':
      return (await import('./parquet.js')).parquetToText(bytes);
    case 'compound':
      return (await import('./spreadsheet.js')).xlsToText(bytes);
    case 'zip':
      return readArchive(document, depth);
  }
}

async function readArchive(document: Document, depth: number): Promise<string> {
  const { bytes, name, encoding, member, address } = document;
  const { Archive } = await import('./zip.js');
  const archive = new Archive(asBuffer(bytes), name);
  if (member) return read({ ...archive.open(member.normalize()), encoding, address }, depth + 1);

  if (archive.has('[Content_Types].xml')) {
    if (archive.has('word/')) return (await import('./docx.js')).docxToText(archive);
    if (archive.has('ppt/')) return (await import('./pptx.js')).pptxToText(archive);
    if (archive.has('xl/')) return (await import('./spreadsheet.js')).xlsxToText(archive);
  }
  if (extensionOf(name) === '.ods') return (await import('./spreadsheet.js')).xlsxToText(archive);
  return archive.listing(address ?? name);
}
