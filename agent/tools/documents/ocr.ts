import { readdir } from 'node:fs/promises';
import { z } from 'zod';
import type { AssistantContext, Machine } from '../assistant-context.js';
import { defineTool, ToolError, type Tool } from '../tool.js';
import { clip } from '../../text/clip.js';
import { asBuffer } from '../files/formats/format.js';
import { runConfined } from '../media/confine.js';
import { programOf } from '../media/find.js';
import { readMedia } from '../media/read.js';
import { INPUT, withInput, type Run } from '../media/program.js';
import type { Program } from '../media/settings.js';
import { optionalCount, optionalText } from '../schemas.js';
import {
  DEFAULT_LANGUAGES,
  findTesseract,
  HOW_TO_GET_TESSERACT,
  languagesOf,
} from './tesseract.js';

const MAX_PAGES = 5;
const MAX_TEXT_CHARS = 100_000;
/** About 260 dots an inch on A4, and a bound on a page of any size. */
const PAGE_SIDE_PIXELS = 3000;
const HEAD_BYTES = 1024;
/** The data by which Tesseract turns a page upright. */
const ORIENTATION = 'osd';
const NO_TEXT = '[No text was found.]';

/** Tesseract takes any other file for a list of files to read. */
const IMAGE_START = /^(\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP|II\*\0|MM\0\*|BM.{4}\0{4})/s;

type Read = (image: string, run: Run) => Promise<string>;

export function ocr({ environment }: Machine): Tool {
  // Kept, since each program is tried once to learn what can confine it.
  let tesseract: Program | undefined;
  let pdftoppm: Program | undefined;

  return defineTool({
    name: 'ocr',
    description: 'Read the text in an image or a scanned PDF.',
    effect: 'read',
    input: z.object({
      file_path: z.string(),
      language: optionalText.describe(`Tesseract's codes. Default ${DEFAULT_LANGUAGES.join('+')}`),
      page: optionalCount.describe('First page of a PDF'),
    }),
    needs: ({ file_path }) => ({ reads: [file_path] }),

    async run({ file_path, language, page }, context: AssistantContext): Promise<string> {
      const { signal } = context;
      tesseract ??= findTesseract(environment);
      if (!tesseract) throw new ToolError(`Tesseract is not installed. ${HOW_TO_GET_TESSERACT}`);
      const { workspace, path } = context.resolvePath(file_path);
      const bytes = await readMedia(path, { ...context, workspace });
      const head = asBuffer(bytes).toString('latin1', 0, HEAD_BYTES);
      const isImage = IMAGE_START.test(head);
      if (!isImage && !head.includes('%PDF-')) {
        throw new ToolError(`${file_path} is not a PNG, JPEG, TIFF, BMP, GIF, WebP or PDF file.`);
      }
      pdftoppm ??= programOf('pdftoppm', environment);
      const { read, notes } = await readerOf(tesseract, language, signal);
      const text = await withInput(bytes, (folder) =>
        isImage
          ? read(INPUT, { folder, signal })
          : readScan(pdftoppm, read, page || 1, { folder, signal }),
      );
      return [text, ...notes].join('\n\n');
    },
  });
}

async function readerOf(
  tesseract: Program,
  language: string | undefined,
  signal: AbortSignal,
): Promise<{ read: Read; notes: string[] }> {
  const installed = await languagesOf(tesseract, signal);
  const wanted = language?.match(/[^\s+,]+/g) ?? DEFAULT_LANGUAGES;
  const usable = wanted.filter((code) => installed.includes(code));
  const lacking = wanted.filter((code) => !installed.includes(code));
  const lack =
    `Tesseract lacks the language ${lacking.join(', ')}. It has: ${installed.join(', ') || 'none'}. ` +
    'The user can add one with `apt install tesseract-ocr-CODE` or `brew install tesseract-lang`.';
  if (lacking.length > 0 && (language || usable.length === 0)) throw new ToolError(lack);

  const options = [
    ...['-l', usable.join('+')],
    ...(installed.includes(ORIENTATION) ? ['--psm', '1'] : []),
    // Or it puts a space between every two Chinese words.
    ...['-c', 'preserve_interword_spaces=1'],
  ];
  const read: Read = async (image, run) => {
    const { bytes } = await runConfined(tesseract, [image, 'stdout', ...options], run);
    return clip(bytes.toString().replaceAll('\f', '\n').trim(), MAX_TEXT_CHARS) || NO_TEXT;
  };
  return { read, notes: lacking.length > 0 ? [`[${lack}]`] : [] };
}

async function readScan(
  pdftoppm: Program | undefined,
  read: Read,
  first: number,
  run: Run,
): Promise<string> {
  if (!pdftoppm) {
    throw new ToolError(
      'A PDF needs Poppler: `apt install poppler-utils` or `brew install poppler`.',
    );
  }
  // One page more shows whether the file goes on.
  const next = first + MAX_PAGES;
  const range = ['-f', String(first), '-l', String(next)];
  const format = ['-gray', '-scale-to', String(PAGE_SIDE_PIXELS)];
  await runConfined(pdftoppm, [...range, ...format, INPUT, 'page'], run);

  const images = (await readdir(run.folder)).filter((name) => name !== INPUT).sort();
  const pages: string[] = [];
  for (const image of images.slice(0, MAX_PAGES)) {
    pages.push(`[Page ${first + pages.length}]\n${await read(image, run)}`);
  }
  if (images.length > MAX_PAGES) pages.push(`[There is more. Continue with page=${next}.]`);
  return pages.join('\n\n');
}
