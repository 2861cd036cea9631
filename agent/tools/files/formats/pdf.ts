import { getDocumentProxy } from 'unpdf';
import { CharacterMaps } from './character-maps.js';
import { asBuffer } from './format.js';
import { layOut } from './pdf-layout.js';
import { withoutRadicals } from './radicals.js';

const NO_TEXT = '[No text layer on this page.]';
const SCANNED = '[No text layer on this page. If it is a scan, read it with inspect_image.]';
const MISSING_MAP =
  '[Some Chinese, Japanese or Korean text is left out: its font needs a character map that this reader lacks. Read it with code.]';

type Pdf = Awaited<ReturnType<typeof getDocumentProxy>>;

interface Annotation {
  subtype: string;
  fieldName?: string;
  fieldValue?: string | string[] | null;
  contentsObj?: { str: string };
}

export async function pdfToText(bytes: Uint8Array): Promise<string> {
  const maps = new CharacterMaps();
  const pdf = await open(bytes, maps);
  try {
    const pages: string[] = [];
    for (let number = 1; number <= pdf.numPages; number++) pages.push(await readPage(pdf, number));
    if (!maps.anyMissing && pages.every((page) => page === '')) {
      const count = pages.length === 1 ? '1 page' : `${pages.length} pages`;
      return `[This PDF has ${count} and no text layer. It is probably a scan, and needs OCR: read each page with inspect_image.]`;
    }
    const noText = asBuffer(bytes).includes('/Image') ? SCANNED : NO_TEXT;
    const marked = pages.map(
      (page, index) => `[Page ${index + 1} of ${pages.length}]\n${page || noText}`,
    );
    return (maps.anyMissing ? [MISSING_MAP, ...marked] : marked).join('\n\n');
  } finally {
    await pdf.destroy();
  }
}

async function open(bytes: Uint8Array, maps: CharacterMaps): Promise<Pdf> {
  class BinaryDataFactory {
    fetch({ kind, filename }: { kind: string; filename: string }): Promise<Uint8Array> {
      const map = kind === 'cMapUrl' ? maps.get(filename) : undefined;
      return map ? Promise.resolve(map) : Promise.reject(new Error('Not packaged.'));
    }
  }
  const options = { verbosity: 0, cMapPacked: false, BinaryDataFactory };
  try {
    // PDF.js refuses a Buffer, and takes over the memory that it is given.
    return await getDocumentProxy(new Uint8Array(bytes), options);
  } catch (error) {
    if ((error as Error).name !== 'PasswordException') throw error;
    throw new Error('It is protected by a password.', { cause: error });
  }
}

async function readPage(pdf: Pdf, number: number): Promise<string> {
  const page = await pdf.getPage(number);
  const { items } = await page.getTextContent();
  const annotations = (await page.getAnnotations()) as Annotation[];
  page.cleanup();
  const lines = layOut(items.filter((item) => 'str' in item)).map(withoutRadicals);
  return [...lines, ...new Set(annotations.flatMap(annotationLines))].join('\n');
}

/** What was typed into a form or a comment is not part of the page's own text. */
function annotationLines({ subtype, fieldName, fieldValue, contentsObj }: Annotation): string[] {
  if (fieldValue?.length) return [`[Field ${fieldName}: ${String(fieldValue)}]`];
  const isComment = subtype !== 'Link' && contentsObj?.str;
  return isComment ? [`[Comment: ${contentsObj.str}]`] : [];
}
