import { isFields, tryParse } from '../json.js';
import { endOfBrackets, parseLoosely } from './loose-json.js';

export const NO_ARGUMENTS = '{}';

const MAX_ENCODINGS = 4;
const MAX_OBJECTS = 1000;
const BLANK = /^(null|none|undefined)?$/i;
/** What may stand around objects: fences, a template's tokens, separators and surplus closers. */
const PADDING = /(?:[\s,;}\]]|```[a-z]*|<[^<>{}]{1,40}>){0,1000}/iy;

export function isBlank(raw: unknown): boolean {
  return raw === undefined || raw === null || (typeof raw === 'string' && BLANK.test(raw.trim()));
}

function skipPadding(text: string, start: number): number {
  PADDING.lastIndex = start;
  PADDING.test(text);
  return PADDING.lastIndex;
}

function splitValues(text: string): unknown[] | undefined {
  const values: unknown[] = [];
  for (let start = skipPadding(text, 0); start < text.length;) {
    const end = endOfBrackets(text, start);
    const value = end === undefined ? undefined : parseLoosely(text.slice(start, end));
    if (end === undefined || value === undefined) return undefined;
    if (values.push(value) > MAX_OBJECTS) return undefined;
    start = skipPadding(text, end);
  }
  return values.length > 0 ? values.flat() : undefined;
}

function objectsIn(raw: unknown, encodings: number): string[] | undefined {
  if (isBlank(raw)) return [];
  if (isFields(raw)) return [JSON.stringify(raw)];
  if (encodings > MAX_ENCODINGS) return undefined;
  if (Array.isArray(raw)) {
    const objects: string[] = [];
    for (const item of raw) {
      const found = objectsIn(item, encodings + 1);
      if (!found || objects.push(...found) > MAX_OBJECTS) return undefined;
    }
    return objects;
  }
  if (typeof raw !== 'string') return undefined;

  const strict = tryParse(raw);
  // Sound text is kept as it is, with its long numbers and the provider's cached prefix.
  if (isFields(strict)) return [raw.toWellFormed()];
  const value = strict ?? splitValues(raw) ?? parseLoosely(raw) ?? tryParse(`"${raw}"`);
  return value === undefined || value === raw ? undefined : objectsIn(value, encodings + 1);
}

/** The JSON text of each different object in a call's arguments, or undefined if unreadable. */
export function readArguments(raw: unknown): string[] | undefined {
  const objects = objectsIn(raw, 0);
  if (!objects) return undefined;
  // Gateways that join streamed pieces often put an empty object first.
  const filled = new Set(objects.filter((text) => text !== NO_ARGUMENTS));
  return filled.size > 0 ? [...filled] : [NO_ARGUMENTS];
}
