import type { Fields } from '../json.js';

function holdsNothing(value: unknown): boolean {
  if (typeof value !== 'object') return value === undefined;
  return value === null || Object.keys(value).length === 0;
}

/** The fields that a provider added to those it is `known` to send, less the empty ones. */
export function addedFields(fields: Fields, known: ReadonlySet<string>): Fields {
  return Object.fromEntries(
    Object.entries(fields).filter(([name, value]) => !known.has(name) && !holdsNothing(value)),
  );
}

/** The `extra` of a message or call: its added fields, and `parts` under names that are known. */
export function extraOf(added: Fields, parts: Fields): { extra?: string } {
  const filled = Object.entries(parts).filter(([, value]) => value !== '' && !holdsNothing(value));
  const extra = JSON.stringify({ ...added, ...Object.fromEntries(filled) });
  return extra === '{}' ? {} : { extra };
}
