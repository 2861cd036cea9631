// Reads a PDF: each page's text with what lies over it, and the files attached to it.
import { messageOf } from '../../../../../protocol/errors.js';
import { someOf } from '../../../../text/clip.js';
import { ToolError } from '../../../tool.js';
import { formatSize } from '../../sizes.js';
import { annotate, type Annotation, type AttachedFile } from './annotations.js';
import { UNKNOWN_CHARACTER } from './characters.js';
import { Face, fontsSetBy, Pen, type Drawing, type Font } from './drawing.js';
import { heightOf, multiply, widthOf, type Matrix } from './geometry.js';
import { PageText } from './marks.js';
import { withPdf, type Pdf } from './open.js';
import { pageLines } from './tables.js';

const WITHOUT_ANNOTATIONS = { annotationMode: 0 };
/** In square points. Anything smaller is an icon or a logo. */
const MIN_PICTURE_AREA = 3000;
/** Fewer curves and slants than this are ornaments. */
const MIN_FIGURE_SHAPES = 25;
const NO_TEXT = '[No text layer on this page.]';
const SCANNED = '[No text layer on this page. If it is a scan, read it with inspect_image.]';
const UNMAPPED = `[${UNKNOWN_CHARACTER} marks a character that its font does not name. See the page with inspect_image.]`;
const MISSING_MAP =
  '[Some Chinese, Japanese or Korean text is left out: its font needs a character map that this reader lacks. Read it with code.]';
const CUT_SHORT = '[This page is damaged: some of its text may be wrong or missing.]';
const XFA_FORM = '[This PDF has an XFA form. What is kept only in that form is not shown.]';

type PdfPage = Awaited<ReturnType<Pdf['getPage']>>;

interface Page {
  text: string;
  hasText: boolean;
  files: AttachedFile[];
}

/** `address` is what to write before `/NAME` to read an attached file. */
export function pdfToText(bytes: Uint8Array, address: string): Promise<string> {
  return withPdf(bytes, async (pdf, maps) => {
    const pages = await pagesOf(pdf);
    const files = await filesOf(pdf, pages);
    const listed = files.map(
      ({ filename, content }) => `${filename} (${formatSize(content?.length ?? 0)})`,
    );
    const { info } = (await pdf.getMetadata()) as { info: { IsXFAPresent?: boolean } };
    const notes = [
      maps.anyMissing && MISSING_MAP,
      info.IsXFAPresent && XFA_FORM,
      files.length > 0 && `[Attached files: ${listed.join(', ')}. Read one as ${address}/NAME.]`,
    ].filter((note) => typeof note === 'string');

    if (!maps.anyMissing && !pages.some(({ hasText }) => hasText)) {
      const count = pages.length === 1 ? '1 page' : `${pages.length} pages`;
      const scan = `[This PDF has ${count} and no text layer. It is probably a scan, and needs OCR: read each page with inspect_image.]`;
      return [scan, ...notes].join('\n');
    }
    const marked = pages.map(
      ({ text }, index) => `[Page ${index + 1} of ${pages.length}]\n${text}`,
    );
    return [...notes, ...marked].join('\n\n');
  });
}

/** The attached file that `wanted` names or passes through, and the rest of that path. */
export function openAttached(
  bytes: Uint8Array,
  name: string,
  wanted: string,
): Promise<{ bytes: Uint8Array; name: string; member: string }> {
  return withPdf(bytes, async (pdf) => {
    const files = await filesOf(pdf, await pagesOf(pdf));
    const found = files.find(({ filename }) => `${wanted}/`.startsWith(`${filename.normalize()}/`));
    if (!found?.content) {
      const held = someOf(files.map(({ filename }) => filename));
      throw new ToolError(`${name} has no attached file ${wanted}. It holds ${held}.`);
    }
    const member = wanted.slice(found.filename.normalize().length + 1);
    return { bytes: found.content, name: `${name}/${found.filename}`, member };
  });
}

async function filesOf(pdf: Pdf, pages: Page[]): Promise<AttachedFile[]> {
  const own = (await pdf.getAttachments()) as Record<string, AttachedFile> | null;
  return [...Object.values(own ?? {}), ...pages.flatMap(({ files }) => files)];
}

async function pagesOf(pdf: Pdf): Promise<Page[]> {
  const faces = new Map<string, Face>();
  const pages: Page[] = [];
  for (let number = 1; number <= pdf.numPages; number++) {
    try {
      pages.push(await readPage(await pdf.getPage(number), faces));
    } catch (error) {
      const text = `[This page could not be read: ${messageOf(error)}]`;
      pages.push({ text, hasText: true, files: [] });
    }
  }
  return pages;
}

async function readPage(page: PdfPage, faces: Map<string, Face>): Promise<Page> {
  const { fnArray: operators, argsArray: operands } =
    await page.getOperatorList(WITHOUT_ANNOTATIONS);
  const annotations = (await page.getAnnotations()) as Annotation[];
  for (const [id] of operators.flatMap((operator, at) => fontsSetBy(operator, operands[at]))) {
    if (faces.has(id)) continue;
    faces.set(
      id,
      new Face(await new Promise<Font>((resolve) => void page.commonObjs.get(id, resolve))),
    );
  }
  const { width, height, transform } = page.getViewport({ scale: 1 });
  const matrix = multiply([1, 0, 0, -1, 0, height], transform as unknown as Matrix);
  const pen = new Pen({ left: 0, bottom: 0, right: width, top: height }, matrix, faces);
  const drawing = pen.follow(operators, operands);
  page.cleanup();

  const text = new PageText(drawing);
  const notes = new Set(annotations.flatMap((annotation) => annotate(text, annotation, matrix)));
  const lines = [...pageLines(text.glyphs, drawing), ...notes];
  if (drawing.endsInText) lines.push(CUT_SHORT);
  const isBlank = drawing.shapes.length + picturesIn(drawing) === 0;
  return {
    text:
      lines.length > 0 ? [...lines, ...notShown(drawing)].join('\n') : isBlank ? NO_TEXT : SCANNED,
    hasText: lines.length > 0,
    files: annotations.flatMap(({ file }) => file ?? []),
  };
}

function picturesIn({ pictures }: Drawing): number {
  return pictures.filter((box) => widthOf(box) * heightOf(box) >= MIN_PICTURE_AREA).length;
}

function notShown(drawing: Drawing): string[] {
  const pictures = picturesIn(drawing);
  const shapes = drawing.shapes.filter(({ isCurved, isSlanted }) => isCurved || isSlanted);
  const parts = [
    pictures > 0 && (pictures === 1 ? 'a picture' : `${pictures} pictures`),
    shapes.length >= MIN_FIGURE_SHAPES && 'drawings',
  ].filter(Boolean);
  const notes =
    parts.length > 0
      ? [`[Not shown: ${parts.join(' and ')}. See the page with inspect_image.]`]
      : [];
  return drawing.glyphs.some(({ text }) => text === UNKNOWN_CHARACTER)
    ? [...notes, UNMAPPED]
    : notes;
}
