import { getDocumentProxy } from 'unpdf';
import { asBuffer } from './format.js';
import { layOut } from './pdf-layout.js';

// An East Asian font may only name its two character maps: one from a PDF's codes to glyph numbers,
// and one from those to Unicode. unpdf ships neither. But where the codes are Unicode already, any
// pair of maps that undo each other gives the text.

/** Such as UniGB-UCS2-H or UniJIS-UTF16-V. */
const FROM_UNICODE = /^Uni(GB|CNS|JIS|KS)-(?:UCS2|UTF16)-/;
const TO_UNICODE = new Map([
  ['GB', 'Adobe-GB1-UCS2'],
  ['CNS', 'Adobe-CNS1-UCS2'],
  ['JIS', 'Adobe-Japan1-UCS2'],
  ['KS', 'Adobe-Korea1-UCS2'],
]);

const CODE_SPACE = '1 begincodespacerange <0000> <ffff> endcodespacerange';
// ASCII keeps its true glyph numbers, from 1, so that its narrower widths are found.
const TO_GLYPHS = `${CODE_SPACE} 2 begincidrange <0020> <007e> 1 <00a0> <ffff> 160 endcidrange`;
const FROM_GLYPHS = `${CODE_SPACE} 2 beginbfrange <0001> <005f> <0020> <00a0> <ffff> <00a0> endbfrange`;
const RADICAL = /[\u2e80-\u2fd5]/g;
/** Unicode's normal form knows the traditional radicals. These are each other one and its character. */
const PAIRS =
  '⺠民⻁虎⻄西⻅见⻆角⻉贝⻋车⻓长⻔门⻘青⻙韦⻚页⻛风⻜飞⻝食⻢马⻣骨⻤鬼⻥鱼⻦鸟⻧卤⻨麦⻩黄⻬齐⻮齿⻰龙⻳龟';
const NO_TEXT = '[No text layer on this page.]';
const SCANNED = '[No text layer on this page. If it is a scan, read it with inspect_image.]';
const MISSING_MAP =
  '[Some Chinese, Japanese or Korean text is left out: its font needs a character map that this reader lacks. Read it with code.]';

/** Stands in for the character maps that one PDF asks for. */
class CharacterMaps {
  /** Whether a font needed a map that cannot be made up. PDF.js then skips its text silently. */
  anyMissing = false;
  private readonly inverses = new Set<string | undefined>();

  get(name: string): Uint8Array | undefined {
    const collection = FROM_UNICODE.exec(name)?.[1];
    if (collection) {
      this.inverses.add(TO_UNICODE.get(collection));
      return new TextEncoder().encode(TO_GLYPHS);
    }
    if (this.inverses.has(name)) return new TextEncoder().encode(FROM_GLYPHS);
    this.anyMissing = true;
    return undefined;
  }
}

/** A font draws a radical and its character alike, so a PDF from Chromium often names the radical. */
function withoutRadicals(text: string): string {
  return text.replace(RADICAL, (radical) => {
    const index = PAIRS.indexOf(radical);
    return index < 0 ? radical.normalize('NFKC') : PAIRS.charAt(index + 1);
  });
}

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
