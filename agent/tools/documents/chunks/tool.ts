// The chunk_split tool, which cuts a long document into pieces.
import { z } from 'zod';
import { bundled } from '../../../bundle.js';
import type { AssistantContext } from '../../assistant-context.js';
import { loadDocument } from '../../files/disk.js';
import { inChild } from '../../files/in-child.js';
import { optionalCount } from '../../schemas.js';
import { defineTool, ToolError } from '../../tool.js';
import type { ChunkRequest } from './page.js';
import { STRATEGIES } from './split.js';

const PAGE_MODULE = bundled('chunk-page');
const DEFAULT_SIZE = 500;
const DEFAULT_OVERLAP = 50;

export const chunkSplit = defineTool({
  name: 'chunk_split',
  description: 'Split a text, or any document at file_path, into chunks.',
  effect: 'read',
  input: z.object({
    text: z.string().optional(),
    file_path: z.string().optional(),
    strategy: z.enum(STRATEGIES).default('paragraph'),
    chunk_size: z.int().min(10).max(100_000).default(DEFAULT_SIZE).describe('Characters'),
    overlap: optionalCount.describe(`Default ${DEFAULT_OVERLAP}`),
    offset: optionalCount.describe('First chunk to show'),
  }),
  needs: ({ file_path }) => ({ reads: file_path ? [file_path] : [] }),

  async run(input, { resolvePath, signal }: AssistantContext): Promise<string> {
    const { text, file_path, strategy, chunk_size: size } = input;
    if (file_path ? text : text === undefined) {
      throw new ToolError('Give either text or file_path.');
    }
    const overlap = input.overlap ?? Math.min(DEFAULT_OVERLAP, Math.floor(size / 4));
    if (overlap > size / 2) throw new ToolError('overlap can be at most half of chunk_size.');

    const source = file_path ? await loadDocument(resolvePath(file_path)) : (text ?? '');
    const request: ChunkRequest = { source, strategy, size, overlap, offset: input.offset || 1 };
    return inChild({ module: PAGE_MODULE, name: 'pageOfChunks', input: request }, signal);
  },
});
