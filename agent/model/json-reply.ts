import JSON5 from 'json5';
import { tryParse } from './json.js';

/** JSON5 is slow, and no output limit lets a model write this much. */
const MAX_LOOSE_CHARS = 1_000_000;

const STRING_OR_PYTHON =
  /"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'|\b(?:True|False|None)\b|=/gs;
const FROM_PYTHON: Record<string, string> = {
  True: 'true',
  False: 'false',
  None: 'null',
  '=': ':',
};

const ESCAPE_OR_BREAK = /\\(?:u[\da-fA-F]{4}|["'\\/bfnrt])|[\\\n\r\u2028\u2029]/g;
const ESCAPED: Record<string, string> = {
  // JSON5 would drop the backslash of `\d`, and so change a regular expression or a path.
  '\\': '\\\\',
  '\n': '\\n',
  '\r': '\\r',
  '\u2028': '\\u2028',
  '\u2029': '\\u2029',
};
/** Only the first few braces are tried, which keeps the work linear. */
const MAX_TRIES = 8;

/** The index just past the bracket that closes the one at `start`, if there is one. */
export function endOfBrackets(text: string, start: number): number | undefined {
  let depth = 0;
  let quote = '';
  for (let index = start; index < text.length; index++) {
    const character = text.charAt(index);
    if (quote) {
      if (character === '\\') index++;
      else if (character === quote) quote = '';
    } else if (character === '"' || character === "'") quote = character;
    else if ('{[('.includes(character)) depth++;
    else if ('}])'.includes(character) && --depth === 0) return index + 1;
  }
  return undefined;
}

function toJson5(token: string): string {
  return FROM_PYTHON[token] ?? token.replace(ESCAPE_OR_BREAK, (found) => ESCAPED[found] ?? found);
}

/** Reads JSON as models write it, Python's literals included. It never completes what was cut. */
export function parseLoosely(text: string): unknown {
  const strict = tryParse(text);
  if (strict !== undefined || text.length > MAX_LOOSE_CHARS) return strict;
  // With every string closed, the replacement below takes linear time.
  if (endOfBrackets(`[${text}]`, 0) !== text.length + 2) return undefined;
  return tryParse(text, () => JSON5.parse(text.replace(STRING_OR_PYTHON, toJson5)));
}

/** The first JSON object in a reply that fits the schema, whatever prose or fences stand around it. */
export function objectIn<Value>(
  reply: string,
  schema: { safeParse(value: unknown): { data?: Value } },
): Value | undefined {
  let start = reply.indexOf('{');
  for (let tries = 0; start >= 0 && tries < MAX_TRIES; tries++) {
    const end = endOfBrackets(reply, start);
    const { data } = schema.safeParse(end && parseLoosely(reply.slice(start, end)));
    if (data !== undefined) return data;
    start = reply.indexOf('{', start + 1);
  }
  return undefined;
}
