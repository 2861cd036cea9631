import { isDeepStrictEqual } from 'node:util';
import type { z } from 'zod';
import { fieldsOf, isFields } from '../model/json.js';
import { clip, someOf } from '../text/clip.js';

const MAX_CHECKED = 30;
const MAX_NAME_CHARS = 60;

type Fields = Record<string, unknown>;
type Path = (string | number)[];

/** A line that names the arguments that mean nothing to a tool. Empty if there are none. */
export function noteOnUnknown(
  args: Fields,
  tool: { name: string; schema: Fields; parse: (args: Fields) => z.ZodSafeParseResult<unknown> },
): string {
  const { name, schema, parse } = tool;
  const unlisted = unlistedIn(args, schema, []);
  if (unlisted.length === 0) return '';

  const outcomeOf = (given: Fields): unknown => {
    const { data, error } = parse(given);
    return error ? error.issues.filter(({ code }) => code !== 'unrecognized_keys') : data;
  };
  const outcome = outcomeOf(args);
  // A tool may take an argument under a second name, which its schema does not show.
  const isAlias = (path: Path): boolean =>
    valueAt(outcome, path) === undefined &&
    !isDeepStrictEqual(outcome, outcomeOf(without(args, path)));
  const names = unlisted
    .filter((path, index) => index >= MAX_CHECKED || !isAlias(path))
    .map((path) => JSON.stringify(clip(path.join('.'), MAX_NAME_CHARS)));
  if (names.length === 0) return '';
  const known = someOf(Object.keys(fieldsOf(schema.properties)));
  return `[Unknown ${names.length === 1 ? 'argument' : 'arguments'}: ${someOf(names)}. ${name} takes ${known}.]`;
}

/** The places in `value` for which a JSON Schema lists no property and allows no other. */
function unlistedIn(value: unknown, schema: Fields, path: Path): Path[] {
  const choices = schema.anyOf ?? schema.oneOf;
  if (Array.isArray(choices) && !schema.properties) {
    const type = Array.isArray(value) ? 'array' : 'object';
    const fitting = choices.map(fieldsOf).filter((choice) => (choice.type ?? type) === type);
    const found = fitting.map((choice) => unlistedIn(value, choice, path));
    return found.sort((left, right) => left.length - right.length)[0] ?? [];
  }
  if (Array.isArray(value)) {
    const { items } = schema;
    if (!isFields(items)) return [];
    return value.flatMap((item, index) => unlistedIn(item, items, [...path, index]));
  }
  const { properties, additionalProperties, patternProperties, allOf, $ref } = schema;
  if (!isFields(value) || !isFields(properties)) return [];
  const takesOthers = additionalProperties || patternProperties || allOf || $ref || choices;
  return Object.entries(value).flatMap(([key, inner]) => {
    if (!Object.hasOwn(properties, key)) return takesOthers ? [] : [[...path, key]];
    return unlistedIn(inner, fieldsOf(properties[key]), [...path, key]);
  });
}

function valueAt(root: unknown, path: Path): unknown {
  return path.reduce((value, key) => (value as Fields | undefined)?.[key], root);
}

function without(args: Fields, path: Path): Fields {
  const copy = structuredClone(args);
  delete (valueAt(copy, path.slice(0, -1)) as Fields)[String(path.at(-1))];
  return copy;
}
