import { z } from 'zod';
import type { AssistantContext } from '../assistant-context.js';
import { defineTool, ToolError } from '../tool.js';
import type { Lines } from '../files/lines.js';
import { pageOf, type PageRequest } from '../files/page.js';
import { linesOf, ReadInput, requestOf } from '../files/read-file.js';
import { withFilePath } from './arguments.js';

const DEFAULT_LINES = 2000;
const PAGE_RANGE = /^(\d+)(?: *[-–] *(\d+))?$/;
const PAGE_MARK = /^\[(?:Page|Slide) (\d+)\b/;
const MARK_BYTES = 20;

export const read = defineTool({
  name: 'read_file',
  description: 'Read numbered lines of text, or of a PDF, Office, Parquet or zip file.',
  effect: 'read',
  input: withFilePath(
    ReadInput.extend({ pages: z.string().optional().describe('Of a PDF, such as 2-5 or 1,3') }),
  ),
  needs: ({ path }) => ({ reads: [path] }),

  async run(input, { resolvePath, signal }: AssistantContext): Promise<string> {
    const { workspace, path } = resolvePath(input.path);
    const lines = await linesOf({ ...input, path }, { workspace, signal });
    const limit = input.limit || DEFAULT_LINES;
    const request = { ...requestOf({ ...input, limit }), isNumbered: true };
    return input.pages ? pagesOf(lines, input.pages, request) : pageOf(lines, request);
  },
});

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
