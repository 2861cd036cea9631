import { UNDECODED, UNDECODED_NOTE } from '../decode.js';
import { ToolError } from '../tool.js';

export const NEWLINE = 0x0a;
const SHORT_LINE_BYTES = 64;
/** A line of this length or less is never split between pages. */
const WHOLE_LINE_CHARS = 2000;
export const MAX_BYTES_PER_CHAR = 4;

/** UTF-8 text, addressed by line from 1. As bytes, a large file stays off the thread's heap. */
export class Lines {
  readonly count: number = 0;
  // Paging moves forward, so the last place found is the best place to search from.
  private bookmark = { line: 1, start: 0 };

  constructor(readonly bytes: Buffer) {
    for (let start = 0; start < bytes.length; start = this.endOf(start) + 1) this.count++;
  }

  /** The line's bytes, without its line break. */
  at(wanted: number): Buffer {
    let { line, start } = wanted >= this.bookmark.line ? this.bookmark : { line: 1, start: 0 };
    for (; line < wanted; line++) start = this.endOf(start) + 1;
    const end = this.endOf(start);
    this.bookmark = { line: line + 1, start: end + 1 };
    return this.bytes.subarray(start, end);
  }

  /** `indexOf` is left for long lines: its cost per call would take seconds over millions of short ones. */
  private endOf(start: number): number {
    const { bytes } = this;
    const near = Math.min(start + SHORT_LINE_BYTES, bytes.length);
    for (let end = start; end < near; end++) if (bytes[end] === NEWLINE) return end;
    const end = bytes.indexOf(NEWLINE, near);
    return end < 0 ? bytes.length : end;
  }
}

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

/** Where some lines lie in a file that was not read whole. */
export interface Excerpt {
  linesBefore: number;
  /** Of the first line. */
  bytesBefore: number;
  /** Stands for the number of lines, if the excerpt does not reach the end. */
  total?: string;
}

/** The most bytes that a page looks at, from where it starts. */
export function bytesNeededFor({ maxChars }: PageRequest): number {
  return (maxChars + WHOLE_LINE_CHARS + 2) * MAX_BYTES_PER_CHAR;
}

/** The text of a page, followed by how to go on if there is more. */
export function pageOf(lines: Lines, request: PageRequest, excerpt?: Excerpt): string {
  const { offset } = request;
  const { linesBefore = 0, bytesBefore = 0, total } = excerpt ?? {};
  const count = linesBefore + lines.count;
  if (count === 0) return '[The file is empty.]';
  if (offset > count) {
    throw new ToolError(`offset ${offset} is past the end: the last line is ${count}.`);
  }
  const within = { ...request, offset: offset - linesBefore, column: request.column - bytesBefore };
  const { shown: texts, nextColumn } = fill(lines, within);
  const shown = request.isNumbered ? texts.map((text, at) => `${offset + at}\t${text}`) : texts;
  const last = offset + shown.length - 1;
  const range = `Lines ${offset}-${last} of ${total ?? count}`;

  if (shown.some((line) => line.includes(UNDECODED))) shown.push(UNDECODED_NOTE);
  if (nextColumn !== undefined) {
    const column = nextColumn + (last === offset ? bytesBefore : 0);
    shown.push(`[${range}, the last in part. Continue with offset=${last}, column=${column}.]`);
  } else if (last < count) {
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
      // A long line starts a new page, unless that would leave this one nearly empty.
      if (room < maxChars / 2) break;
      const characters = [...text];
      if (characters.length > Math.max(room, WHOLE_LINE_CHARS)) {
        const part = characters.slice(0, room).join('');
        return { shown: [...shown, part], nextColumn: start + Buffer.byteLength(part) + 1 };
      }
      if (shown.length > 0) break;
    }
    shown.push(text);
    room -= text.length + 1;
  }
  return { shown };
}

export function pastLineEnd(): ToolError {
  return new ToolError("column is past the line's end. Call again without it.");
}

function startOfCharacter(line: Buffer, index: number): number {
  if (index > 0 && index >= line.length) throw pastLineEnd();
  const continuesCharacter = ((line[index] ?? 0) & 0b1100_0000) === 0b1000_0000;
  return continuesCharacter ? startOfCharacter(line, index - 1) : index;
}
