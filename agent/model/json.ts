export type Fields = Record<string, unknown>;

/** Deeper values are refused, since `JSON.stringify` would overflow the stack on them. */
const MAX_DEPTH = 100;

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Lets a reader walk into a value that may have any shape. */
export function fieldsOf(value: unknown): Fields {
  return isFields(value) ? value : {};
}

/** Treats a lone value as a list of one, and a missing value as an empty list. */
export function listOf(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  return value === undefined || value === null ? [] : [value];
}

export function stringOf(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

function fitsDepth(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return true;
  return depth > 0 && Object.values(value).every((child) => fitsDepth(child, depth - 1));
}

/** Gives undefined for text that does not parse or is nested too deeply. */
export function tryParse(text: string, parse: (text: string) => unknown = JSON.parse): unknown {
  try {
    const value = parse(text);
    return fitsDepth(value, MAX_DEPTH) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function without(fields: Fields, names: readonly string[]): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => !names.includes(name)));
}
