import { fieldsOf, isFields, listOf, stringOf, type Fields } from '../json.js';
import type { ToolSpec } from '../model.js';
import { getOrCreate } from '../../get-or-create.js';

/** Every provider takes these. The tool checks its input against its whole schema in any case. */
const COMMON_KEYWORDS = new Set([
  ...['type', 'description', 'default', 'enum', 'anyOf', 'properties', 'required', 'items'],
  ...['minimum', 'maximum', 'minLength', 'maxLength', 'minItems', 'maxItems'],
]);
/** The model should still know of these, so they join the description. */
const TOLD_IN_WORDS = [
  ...['format', 'pattern', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf', 'uniqueItems'],
  'additionalProperties',
];
/** References are written out, and a few that name each other could fill any prompt. */
const MAX_REFERENCES = 200;

type WireTool = (tool: ToolSpec) => Fields;

const written = new WeakMap<ToolSpec, Map<WireTool, Fields>>();

/** Tools as any provider takes them, in one API's form. They never change, so each is written once. */
export function portableTools(tools: readonly ToolSpec[] = [], wire: WireTool): Fields[] {
  return tools.map((tool) => {
    const { name, description, parameters } = tool;
    const forms = getOrCreate(written, tool, () => new Map<WireTool, Fields>());
    return getOrCreate(forms, wire, () =>
      wire({ name, description, parameters: portableSchema(parameters) }),
    );
  });
}

export function portableSchema(root: Fields): Fields {
  let references = 0;

  /** `within` has the references that are being written out, so that a recursive type ends. */
  function rewrite(given: unknown, within: string[]): Fields {
    const { $ref, allOf, oneOf, ...own } = fieldsOf(given);
    const ref = stringOf($ref);
    const isFollowed = ref !== '' && !within.includes(ref) && ++references <= MAX_REFERENCES;
    const bases = listOf(allOf).map((base) => rewrite(base, within));
    if (isFollowed) bases.push(rewrite(target(root, ref), [...within, ref]));

    const inner = (schema: unknown): Fields => rewrite(schema, within);
    const schema = withCommonKeywords({ ...own, anyOf: own.anyOf ?? oneOf });
    if (schema.anyOf) schema.anyOf = listOf(schema.anyOf).map(inner);
    if (schema.items || (schema.type === 'array' && bases.length === 0)) {
      const items = listOf(own.prefixItems ?? own.items).map(inner);
      schema.items = items.length > 1 ? { anyOf: items } : (items[0] ?? {});
    }
    if (schema.properties) {
      const entries = Object.entries(fieldsOf(schema.properties));
      schema.properties = Object.fromEntries(entries.map(([name, each]) => [name, inner(each)]));
    }
    return merged([...bases, schema]);
  }

  // No provider takes alternatives at the top, so their properties are all offered.
  const { anyOf, ...top } = rewrite(root, ['#']);
  const choices = listOf(anyOf).map((choice) => ({ properties: fieldsOf(choice).properties }));
  return { ...merged([{ type: 'object', properties: {} }, ...choices, top]), type: 'object' };
}

function target(root: Fields, ref: string): unknown {
  const path = ref.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
  return path.slice(1).reduce<unknown>((node, key) => (node as Fields | undefined)?.[key], root);
}

function withCommonKeywords(given: Fields): Fields {
  const schema = { ...given };
  if ('const' in schema) schema.enum = [schema.const];
  if (Array.isArray(schema.type)) schema.anyOf ??= schema.type.map((type: unknown) => ({ type }));
  if (Array.isArray(schema.type)) delete schema.type;
  for (const [open, closed, step] of [
    ['exclusiveMinimum', 'minimum', 1],
    ['exclusiveMaximum', 'maximum', -1],
  ] as const) {
    if (schema.type !== 'integer' || !Number.isInteger(schema[open])) continue;
    schema[closed] = Number(schema[open]) + step;
    delete schema[open];
  }
  const told = TOLD_IN_WORDS.filter((name) => schema[name] !== undefined && schema[name] !== false);
  if (told.length > 0) {
    const rules = JSON.stringify(Object.fromEntries(told.map((name) => [name, schema[name]])));
    schema.description = `${stringOf(schema.description)} ${rules}`.trim();
  }
  const kept = Object.entries(schema).filter(([name]) => COMMON_KEYWORDS.has(name));
  return Object.fromEntries(kept.filter(([, value]) => value !== undefined));
}

function merged(schemas: Fields[]): Fields {
  const whole = Object.assign({}, ...schemas) as Fields;
  const properties = schemas.map((schema) => schema.properties).filter(isFields);
  if (properties.length > 0) whole.properties = Object.assign({}, ...properties) as Fields;
  if (whole.required) {
    whole.required = [...new Set(schemas.flatMap(({ required }) => listOf(required)))];
  }
  return whole;
}
