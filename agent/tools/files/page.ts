import { UNDECODED, UNDECODED_NOTE } from '../decode.js';
import { ToolError } from '../tool.js';
import type { Lines } from './lines.js';

/** A line of this length or less is never split between pages. */
const WHOLE_LINE_CHARS = 2000;
const MAX_BYTES_PER_CHAR = 4;

export interface PageRequest {
  /** The first line, from 1. */
  offset: number;
  /** The byte of the first line to start at, from 1. */
  column: number;
  limit: number;
  maxChars: number;
  /** Whether each line follows its number and a tab. */
  isNumbered?: boolean;
}

/** The text of a page, followed by how to go on if there is more. */
export function pageOf(lines: Lines, request: PageRequest): string {
  const { offset } = request;
  if (lines.count === 0) return '[The file is empty.]';
  if (offset > lines.count) {
    throw new ToolError(`offset ${offset} is past the end: the last line is ${lines.count}.`);
  }
  const { shown: texts, nextColumn } = fill(lines, request);
  const shown = request.isNumbered ? texts.map((text, at) => `${offset + at}\t${text}`) : texts;
  const last = offset + shown.length - 1;
  const range = `Lines ${offset}-${last} of ${lines.count}`;

  if (shown.some((line) => line.includes(UNDECODED))) shown.push(UNDECODED_NOTE);
  if (nextColumn !== undefined) {
    shown.push(`[${range}, the last in part. Continue with offset=${last}, column=${nextColumn}.]`);
  } else if (last < lines.count) {
    shown.push(`[${range}. Continue with offset=${last + 1}.]`);
  }
  return shown.join('\n');
}

function fill(lines: Lines, request: PageRequest): { shown: string[]; nextColumn?: number } {
  const { offset, column, limit, maxChars } = request;
  const last = Math.min(offset + limit - 1, lines.count);
  const shown: string[] = [];
  let room = maxChars;

  for (let number = offset; number <= last && room > 0; number++) {
    const line = lines.at(number);
    const start = number === offset ? startOfCharacter(line, column - 1) : 0;
    // Enough of the line to tell whether it fits, and no more: it may be many megabytes long.
    const enough = (Math.max(room, WHOLE_LINE_CHARS) + 1) * MAX_BYTES_PER_CHAR;
    const text = line.toString('utf8', start, start + enough);

    if (text.length > room) {
      if (shown.length > 0) break;
      if ([...text].length > Math.max(room, WHOLE_LINE_CHARS)) {
        const part = [...text].slice(0, room).join('');
        return { shown: [part], nextColumn: start + Buffer.byteLength(part) + 1 };
      }
    }
    shown.push(text);
    room -= text.length + 1;
  }
  return { shown };
}

function startOfCharacter(line: Buffer, index: number): number {
  if (index > 0 && index >= line.length) {
    throw new ToolError(
      `column ${index + 1} is past the line's end, at ${line.length}. Call again without it.`,
    );
  }
  const continuesCharacter = ((line[index] ?? 0) & 0b1100_0000) === 0b1000_0000;
  return continuesCharacter ? startOfCharacter(line, index - 1) : index;
}
