import { UNDECODED, UNDECODED_NOTE } from '../../decode.js';
import { ToolError } from '../../tool.js';

const MAX_EXCERPT_CHARS = 2_000_000;

/** One page of a long text, with a last line that says how to go on. */
export function excerpt(text: string, offset: number, maxChars: number): string {
  if (text === '') return '[The reply is empty.]';
  if (offset >= text.length) {
    throw new ToolError(
      `Offset ${offset} is past the end: the text has ${text.length} characters.`,
    );
  }
  const start = splitsPair(text, offset) ? offset - 1 : offset;
  let end = Math.min(offset + Math.min(maxChars, MAX_EXCERPT_CHARS), text.length);
  if (splitsPair(text, end)) end++;

  const shown = text.slice(start, end);
  const page = shown.includes(UNDECODED) ? `${shown}\n\n${UNDECODED_NOTE}` : shown;
  if (end === text.length) return page;
  return `${page}\n\n[Characters ${start}-${end} of ${text.length}. For more, use offset=${end}.]`;
}

/** Half of a surrogate pair is not valid text, and some providers refuse it. */
function splitsPair(text: string, index: number): boolean {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff;
}
