import { z } from 'zod';
import { bundled } from '../../bundle.js';
import { defineTool, type ToolContext } from '../tool.js';
import { readBytes, requireRegularFile } from './disk.js';
import { documentToUtf8, type Document } from './formats/document.js';
import { formatOf } from './formats/format.js';
import { inChild } from './in-child.js';
import { Lines } from './lines.js';
import { missing } from './missing.js';
import { pageOf, type PageRequest } from './page.js';
import { MEGABYTE } from './sizes.js';
import { TextCache } from './text-cache.js';

const DEFAULT_PAGE_CHARS = 20_000;
const MAX_PAGE_CHARS = 500_000;
const MAX_IN_PROCESS_BYTES = 8 * MEGABYTE;
const CACHE_BYTES = 32 * MEGABYTE;
const DOCUMENT_MODULE = bundled('read-document');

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
export type ReadInput = z.infer<typeof ReadInput>;

export const readFile = defineTool({
  name: 'read_file',
  description:
    'Read text, CSV, Excel, PDF, Word, PowerPoint, Parquet or zip (a member is archive.zip/name).',
  effect: 'read',
  input: ReadInput,
  run: async (input, context) => pageOf(await linesOf(input, context), requestOf(input)),
});

export async function linesOf(
  input: ReadInput,
  { workspace, signal }: Pick<ToolContext, 'workspace' | 'signal'>,
): Promise<Lines> {
  signal.throwIfAborted();
  const { names, stats, inside } = workspace.locate(input.path);
  if (!stats) throw await missing(workspace, names);
  requireRegularFile(names, stats);

  const file = { name: names.join('/'), member: inside.join('/'), encoding: input.encoding };
  const key = [workspace.root, file.name, file.member, file.encoding].join('\0');
  return cache.get(key, stats, {
    read: () => readBytes(workspace, names),
    async parse(bytes) {
      const text = await toUtf8({ bytes, ...file }, signal);
      // Most files are their own text, and the cache may hold both.
      return new Lines(text.equals(bytes) ? bytes : text);
    },
  });
}

/** Models write 0 for "from the start" and for "no limit". */
export function requestOf(input: ReadInput): PageRequest {
  return {
    offset: input.offset || 1,
    column: input.column || 1,
    limit: input.limit || Infinity,
    maxChars: Math.min(input.max_chars || DEFAULT_PAGE_CHARS, MAX_PAGE_CHARS),
  };
}

function toUtf8(file: Document, signal: AbortSignal): Promise<Buffer> {
  const needsNoParser = formatOf(file) === 'text' && file.bytes.length <= MAX_IN_PROCESS_BYTES;
  if (needsNoParser) return documentToUtf8(file);
  return inChild({ module: DOCUMENT_MODULE, name: 'documentToUtf8', input: file }, signal);
}
