import type { Stats } from 'node:fs';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { bundled } from '../../bundle.js';
import { defineTool, ToolError, type Tool, type ToolContext } from '../tool.js';
import type { Workspace } from '../workspace.js';
import { missing, readBytes, readPart, requireRegularFile, withOpenFile } from './disk.js';
import { documentToUtf8, mayBeHtml, type Document } from './formats/document.js';
import { formatOf } from './formats/format.js';
import { inChild } from './in-child.js';
import { pageOfLargeText } from './large-text.js';
import { Lines, pageOf, type PageRequest } from './page.js';
import { MEGABYTE } from './sizes.js';

/** What an entry costs beyond its bytes, so that tiny files cannot pile up without bound. */
const ENTRY_BYTES = 4096;
// File times move in ticks: a few milliseconds, or on old file systems up to two whole seconds.
const TICK_MS = 50;
const COARSE_TICK_MS = 2000;
const DEFAULT_PAGE_CHARS = 20_000;
const MAX_PAGE_CHARS = 500_000;
const MAX_IN_PROCESS_BYTES = 8 * MEGABYTE;
const HEAD_BYTES = 8192;
const CACHE_BYTES = 32 * MEGABYTE;
const DOCUMENT_MODULE = bundled('read-document');
const PAGE_RANGE = /^(\d+)(?: *[-–] *(\d+))?$/;
const PAGE_MARK = /^\[(?:Page|Slide) (\d+)\b/;
const MARK_BYTES = 20;

interface Entry {
  stamp: string;
  lines: Lines;
  /** Kept while the file is so new that it could change again under the same stamp. */
  source?: Buffer;
}

interface Reader {
  read(): Promise<Buffer>;
  parse(source: Buffer): Promise<Lines>;
}

/** The text of the files read last, so that paging neither reads nor parses a file again. */
export class TextCache {
  private readonly entries: LRUCache<string, Entry>;

  /** The newest entry is kept even if it alone is over `maxBytes`. */
  constructor(maxBytes: number) {
    this.entries = new LRUCache({
      maxSize: maxBytes,
      sizeCalculation: (entry) => Math.min(sizeOf(entry), maxBytes),
    });
  }

  async get(key: string, stats: Stats, reader: Reader): Promise<Lines> {
    const stamp = `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
    const known = this.entries.get(key);
    if (known?.stamp === stamp && !known.source) return known.lines;

    const tickMs = stats.ctimeMs % 1000 === 0 ? COARSE_TICK_MS : TICK_MS;
    const settled = Date.now() - stats.ctimeMs > tickMs;
    const source = await reader.read();
    const lines = known?.source?.equals(source) ? known.lines : await reader.parse(source);
    this.entries.set(key, { stamp, lines, source: settled ? undefined : source });
    return lines;
  }
}

function sizeOf({ lines, source }: Entry): number {
  return ENTRY_BYTES + lines.bytes.length + (source?.length ?? 0);
}

const cache = new TextCache(CACHE_BYTES);

const count = z.number().min(0).refine(Number.isInteger, 'Expected a whole number').optional();

export const ReadInput = z.object({
  path: z.string(),
  offset: count.describe('First line, from 1'),
  limit: count.describe('Lines'),
  column: count.describe('Only to go on in a line that was cut'),
  max_chars: count,
  encoding: z.string().optional(),
});
type ReadInput = z.infer<typeof ReadInput>;

/** One caller's way to turn a model's path into a file that the call may touch. */
export type ResolveFile = (
  path: string,
  context: ToolContext,
) => { workspace: Workspace; path: string };

export const inWorkspace: ResolveFile = (path, { workspace }) => ({ workspace, path });

interface ReadOptions {
  description: string;
  input: z.ZodType<ReadInput & { pages?: string }>;
  resolve: ResolveFile;
  /** How many lines a call gets if it names no limit. */
  defaultLines: number;
  isNumbered: boolean;
}

export function readFileTool(options: ReadOptions): Tool {
  const { description, input, resolve, defaultLines, isNumbered } = options;
  return defineTool({
    name: 'read_file',
    description,
    effect: 'read',
    input,
    needs: ({ path }) => ({ reads: [path] }),

    async run(input, context): Promise<string> {
      const { workspace, path } = resolve(input.path, context);
      // Models write 0 for "from the start" and for "no limit".
      const request = {
        offset: input.offset || 1,
        column: input.column || 1,
        limit: input.limit || defaultLines,
        maxChars: Math.min(input.max_chars || DEFAULT_PAGE_CHARS, MAX_PAGE_CHARS),
        isNumbered,
      };
      // Numbered lines are for editing, which needs the source.
      const rendersHtml = !isNumbered && mayBeHtml(path);
      const large =
        !input.pages &&
        !rendersHtml &&
        (await largeTextPage(workspace, { ...input, path }, request, context.signal));
      if (large !== false) return large;
      const lines = await linesOf(workspace, { ...input, path, rendersHtml }, context.signal);
      return input.pages ? pagesOf(lines, input.pages, request) : pageOf(lines, request);
    },
  });
}

export const readFile = readFileTool({
  description:
    'Read text, CSV, Excel, PDF, Word, PowerPoint, OpenDocument, epub, rtf, Parquet or zip (a member is archive.zip/name).',
  input: ReadInput,
  resolve: inWorkspace,
  defaultLines: Infinity,
  isNumbered: false,
});

/** False for any other kind of file. */
async function largeTextPage(
  workspace: Workspace,
  { path, encoding }: ReadInput,
  request: PageRequest,
  signal: AbortSignal,
): Promise<string | false> {
  const { names, stats, inside } = workspace.locate(path);
  if (!stats || stats.size <= MAX_IN_PROCESS_BYTES || inside.length > 0) return false;
  const name = names.join('/');
  return withOpenFile(workspace, names, async (fd, size) => {
    if (formatOf({ bytes: await readPart(fd, 0, HEAD_BYTES), name }) !== 'text') return false;
    return pageOfLargeText({ fd, name, size, encoding }, request, signal);
  });
}

async function linesOf(
  workspace: Workspace,
  input: ReadInput & { rendersHtml: boolean },
  signal: AbortSignal,
): Promise<Lines> {
  signal.throwIfAborted();
  const { names, stats, inside } = workspace.locate(input.path);
  if (!stats) throw await missing(workspace, names);
  requireRegularFile(names, stats);

  const { encoding, rendersHtml } = input;
  const file = { name: names.join('/'), member: inside.join('/'), encoding, rendersHtml };
  const key = [workspace.root, file.name, file.member, encoding, rendersHtml].join('\0');
  return cache.get(key, stats, {
    read: () => readBytes(workspace, names),
    async parse(bytes) {
      const text = await toUtf8({ bytes, ...file }, signal);
      // Most files are their own text, and the cache may hold both.
      return new Lines(text.equals(bytes) ? bytes : text);
    },
  });
}

function toUtf8(file: Document, signal: AbortSignal): Promise<Buffer> {
  const needsNoParser = formatOf(file) === 'text' && file.bytes.length <= MAX_IN_PROCESS_BYTES;
  if (needsNoParser && !file.rendersHtml) return documentToUtf8(file);
  return inChild({ module: DOCUMENT_MODULE, name: 'documentToUtf8', input: file }, signal);
}

/** Lines keep their numbers in the whole file, so `offset` goes on from where a result ends. */
function pagesOf(lines: Lines, pages: string, request: PageRequest): string {
  const starts = pageStarts(lines);
  const ranges = pages.split(',').map((range) => {
    const [, first, last = first] = PAGE_RANGE.exec(range.trim()) ?? [];
    const start = starts[Number(first) - 1];
    if (start === undefined || Number(last) < Number(first)) {
      throw new ToolError(`Give pages from 1 to ${starts.length}, such as "1" or "1-3".`);
    }
    return { offset: Math.max(start, request.offset), end: starts[Number(last)] ?? Infinity };
  });
  const maxChars = Math.ceil(request.maxChars / ranges.length);
  const shown = ranges
    .filter(({ offset, end }) => offset < end)
    .map(({ offset, end }) => {
      const limit = Math.min(request.limit, end - offset);
      return pageOf(lines, { ...request, offset, limit, maxChars });
    });
  return shown.join('\n') || `[Line ${request.offset} is past these pages. Leave out pages.]`;
}

function pageStarts(lines: Lines): number[] {
  const starts: number[] = [];
  for (let number = 1; number <= lines.count; number++) {
    const [, page] = PAGE_MARK.exec(lines.at(number).toString('utf8', 0, MARK_BYTES)) ?? [];
    if (Number(page) === starts.length + 1) starts.push(number);
  }
  if (starts.length > 0) return starts;
  throw new ToolError('This file has no pages of text. Leave out pages, and use offset and limit.');
}
