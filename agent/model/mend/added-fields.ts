import type { Fields } from '../json.js';

function holdsNothing(value: unknown): boolean {
  if (typeof value !== 'object') return value === undefined;
  return value === null || Object.keys(value).length === 0;
}

/** The fields that a provider added to those it is `known` to send, less the empty ones. */
export function addedFields(fields: Fields, known: ReadonlySet<string>): Fields {
  const names = Object.keys(fields).filter(
    (name) => !known.has(name) && !holdsNothing(fields[name]),
  );
  return Object.fromEntries(names.map((name) => [name, fields[name]]));
}

/** The `extra` of a message or call: its added fields, and `parts` under names that are known. */
export function extraOf(added: Fields, parts: Fields): { extra?: string } {
  const filled = Object.entries(parts).filter(([, value]) => value !== '' && !holdsNothing(value));
  if (filled.length === 0 && holdsNothing(added)) return {};
  return { extra: JSON.stringify({ ...added, ...Object.fromEntries(filled) }) };
}
