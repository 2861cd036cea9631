// A page of a large text file. It is read only as far as that page, and only the page is kept.
import { readPart } from './disk.js';
import { plainTextPieces } from './formats/text.js';
import { bytesNeededFor, Lines, MAX_BYTES_PER_CHAR, NEWLINE, pageOf, pastLineEnd } from './page.js';
import type { PageRequest } from './page.js';
import { formatSize, MEGABYTE } from './sizes.js';

export interface OpenText {
  fd: number;
  name: string;
  size: number;
  encoding?: string | undefined;
  chunkBytes?: number;
}

export async function pageOfLargeText(
  file: OpenText,
  request: PageRequest,
  signal: AbortSignal,
): Promise<string> {
  // The column may point into a character, whose first bytes are then needed too.
  const bytesBefore = Math.max(0, request.column - 1 - MAX_BYTES_PER_CHAR);
  const kept: Buffer[] = [];
  let room = bytesNeededFor(request) + MAX_BYTES_PER_CHAR;
  let bytesToSkip = bytesBefore;
  let linesBefore = 0;
  let isInLine = false;

  for await (const piece of plainTextPieces(chunksOf(file, signal), file)) {
    let start = 0;
    while (linesBefore < request.offset - 1 && start < piece.length) {
      const end = piece.indexOf('\n', start);
      isInLine = end < 0;
      start = isInLine ? piece.length : end + 1;
      if (!isInLine) linesBefore++;
    }
    const bytes = Buffer.from(piece.slice(start));
    const skipped = bytes.subarray(0, bytesToSkip);
    if (skipped.includes(NEWLINE)) throw pastLineEnd();
    bytesToSkip -= skipped.length;
    if (skipped.length < bytes.length) kept.push(bytes.subarray(skipped.length));
    room -= bytes.length - skipped.length;
    if (room < 0) break;
  }
  if (kept.length === 0 && bytesToSkip < bytesBefore) throw pastLineEnd();

  const total = room < 0 ? `a ${formatSize(file.size)} file` : undefined;
  const excerpt = { linesBefore: linesBefore + Number(isInLine), bytesBefore, total };
  return pageOf(new Lines(Buffer.concat(kept)), request, excerpt);
}

async function* chunksOf(file: OpenText, signal: AbortSignal): AsyncGenerator<Buffer> {
  const { fd, size, chunkBytes = MEGABYTE } = file;
  for (let position = 0; position < size; position += chunkBytes) {
    signal.throwIfAborted();
    yield await readPart(fd, position, Math.min(chunkBytes, size - position));
  }
}
