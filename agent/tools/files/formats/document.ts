import { messageOf } from '../../../../protocol/errors.js';
import { ToolError } from '../../tool.js';
import { formatSize, MAX_FILE_BYTES } from '../sizes.js';
import { asBuffer, extensionOf, formatOf } from './format.js';
import { plainText } from './text.js';

const MAX_NESTED_ARCHIVES = 4;
const HTML_TAG = /<(html|body|table|div|p|h[1-6]|[ou]l|br|script)\b/i;
const HTML_NOTE = '[HTML, shown as text. Read its source with code.]';
const OPEN_DOCUMENT = /\.opendocument\.(text|presentation|graphics)/;

export interface Document {
  bytes: Uint8Array;
  name: string;
  /** The encoding of plain text that does not declare one. */
  encoding?: string;
  /** The path to read inside an archive, which may pass through further archives. */
  member?: string;
  /** What to write before `/NAME` to read a listed member, if not the archive's name. */
  address?: string;
  /** Give HTML as the text that it shows, and not as its source. */
  rendersHtml?: boolean;
}

/** Parses untrusted bytes, so call it through `runIsolated`. */
export async function documentToText(document: Document): Promise<string> {
  try {
    const text = await read(await innermost(document));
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

/** Many programs export an HTML table under the name of a workbook or a Word file. */
export function mayBeHtml(name: string): boolean {
  return /^\.(x?html?|xls|doc)$/.test(extensionOf(name));
}

/** The bytes of an archive's member. It parses untrusted bytes too. */
export async function unpackMember(document: Document): Promise<Uint8Array> {
  return (await innermost(document)).bytes;
}

/** Follows `member` through archives, and through the files attached to a PDF. */
async function innermost(document: Document): Promise<Document> {
  let file = document;
  for (let depth = 0; file.member; depth++) {
    const { name } = file;
    const [bytes, member, format] = [asBuffer(file.bytes), file.member.normalize(), formatOf(file)];
    if (format !== 'zip' && format !== 'pdf') {
      throw new ToolError(`${name} is not a folder or a zip archive.`);
    }
    if (depth >= MAX_NESTED_ARCHIVES) {
      throw new ToolError(`${name} is nested more than ${MAX_NESTED_ARCHIVES} archives deep.`);
    }
    const inner =
      format === 'pdf'
        ? await (await import('./pdf/index.js')).openAttached(bytes, name, member)
        : new (await import('./zip.js')).Archive(bytes, name).open(member);
    file = { ...file, ...inner };
  }
  return file;
}

async function read(document: Document): Promise<string> {
  const { name, encoding, address } = document;
  const bytes = asBuffer(document.bytes);
  const format = formatOf(document);

  switch (format) {
    case 'text': {
      const text = await plainText(bytes, name, encoding);
      if (!document.rendersHtml || !mayBeHtml(name) || !HTML_TAG.test(text)) return text;
      const { pageToMarkdown } = await import('../../html/page.js');
      return `${HTML_NOTE}\n${pageToMarkdown(text, undefined, true)}`;
    }
    case 'pdf':
      return (await import('./pdf/index.js')).pdfToText(bytes, address ?? name);
    case 'parquet':
      return (await import('./parquet.js')).parquetToText(bytes);
    case 'rtf':
      return (await import('./rtf.js')).rtfToText(bytes);
    case 'compound':
      return (await import('./workbook/xls.js')).xlsToText(bytes);
    case 'zip':
      return readArchive(document);
  }
}

async function readArchive(document: Document): Promise<string> {
  const { bytes, name, address } = document;
  const { Archive } = await import('./zip.js');
  const archive = new Archive(asBuffer(bytes), name);

  if (archive.has('[Content_Types].xml')) {
    if (archive.has('word/')) return (await import('./docx.js')).docxToText(archive);
    if (archive.has('ppt/')) return (await import('./pptx.js')).pptxToText(archive);
    if (archive.has('xl/')) return (await import('./workbook/xlsx.js')).xlsxToText(archive);
  }
  const type = archive.declaredType();
  if (type.includes('.opendocument.spreadsheet') || extensionOf(name) === '.ods') {
    return (await import('./workbook/ods.js')).odsToText(archive);
  }
  if (OPEN_DOCUMENT.test(type) || /^\.od[tp]$/.test(extensionOf(name))) {
    return (await import('./odf.js')).odfToText(archive);
  }
  if (type === 'application/epub+zip' || extensionOf(name) === '.epub') {
    return (await import('./epub.js')).epubToText(archive);
  }
  return archive.listing(address ?? name);
}
