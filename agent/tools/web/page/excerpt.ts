import { UNDECODED, UNDECODED_NOTE } from '../../decode.js';
import { ToolError } from '../../tool.js';

const MAX_EXCERPT_CHARS = 2_000_000;

/** What is shown of a long text, and a line that says how to go on, if there is more. */
export interface Part {
  shown: string;
  footer?: string;
}

export function textOfPart({ shown, footer }: Part): string {
  return footer ? `${shown}\n\n${footer}` : shown;
}

export function excerpt(text: string, offset: number, maxChars: number): string {
  return textOfPart(partAt(text, offset, maxChars));
}

export function partAt(text: string, offset: number, maxChars: number): Part {
  if (text === '') return { shown: '[The reply is empty.]' };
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
  if (end === text.length) return { shown: page };
  const footer = `[Characters ${start}-${end} of ${text.length}. For more, use offset=${end}.]`;
  return { shown: page, footer };
}

/** Half of a surrogate pair is not valid text, and some providers refuse it. */
function splitsPair(text: string, index: number): boolean {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff;
}
