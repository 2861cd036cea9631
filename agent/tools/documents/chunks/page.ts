import { wrapEvidence } from '../../../text/evidence.js';
import { documentToText, type Document } from '../../files/formats/document.js';
import { ToolError } from '../../tool.js';
import { splitText, type Splitting } from './split.js';

const MAX_PAGE_CHARS = 20_000;
/** What a chunk's number and line add to it. */
const LABEL_CHARS = 40;

export interface ChunkRequest extends Splitting {
  source: string | Document;
  /** The first chunk to show, from 1. */
  offset: number;
}

/** As many chunks as fit in a result. It parses a file, so call it through `runIsolated`. */
export async function pageOfChunks(request: ChunkRequest): Promise<string> {
  const { source, offset } = request;
  const text = typeof source === 'string' ? source : await documentToText(source);
  const chunks = splitText(text, request);
  if (chunks.length === 0) return 'The text is empty.';
  if (offset > chunks.length) {
    throw new ToolError(`offset ${offset} is past the end: the last chunk is ${chunks.length}.`);
  }
  const shown = [];
  let room = MAX_PAGE_CHARS;
  for (const { line, text } of chunks.slice(offset - 1)) {
    room -= text.length + LABEL_CHARS;
    if (room < 0 && shown.length > 0) break;
    shown.push({ chunk: offset + shown.length, line, text });
  }
  const last = offset + shown.length - 1;
  const more = last < chunks.length ? ` Continue with offset=${last + 1}.` : '';
  return `${wrapEvidence('chunks', shown)}\n[Chunks ${offset}-${last} of ${chunks.length}.${more}]`;
}
