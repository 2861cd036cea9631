import { z } from 'zod';
import { InputError, messageOf } from '../../protocol/errors.js';

const MAX_CHARS = 1_000_000;

interface Source {
  path: string;
  lineOf(keys: PropertyKey[]): number;
}

/** A value in a YAML file, which knows its own line. */
export class YamlValue {
  constructor(
    private readonly source: Source,
    readonly value: unknown,
    private readonly keys: PropertyKey[] = [],
  ) {}

  get path(): string {
    return this.source.path;
  }

  /** The file, line and key, with which a message about the value begins. */
  get place(): string {
    const key = z.core.toDotPath(this.keys) || 'the file';
    return `${this.path}:${this.source.lineOf(this.keys)}: ${key}`;
  }

  at(...keys: PropertyKey[]): YamlValue {
    const inner = keys.reduce(
      (value, key) => (value as Record<PropertyKey, unknown> | undefined)?.[key],
      this.value,
    );
    return new YamlValue(this.source, inner, [...this.keys, ...keys]);
  }

  fail(problem: string): never {
    throw new InputError(`${this.place}: ${problem}`);
  }

  /** The error has a line for each fault, and then `advice`. */
  parse<Parsed>(schema: z.ZodType<Parsed>, advice: string): Parsed {
    const parsed = schema.safeParse(this.value ?? {});
    if (parsed.success) return parsed.data;
    const lines = parsed.error.issues.map((issue) => {
      const unknownKey = issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [];
      return `${this.at(...issue.path, ...unknownKey).place}: ${issue.message}`;
    });
    throw new InputError([...lines, advice].join('\n'));
  }
}

export async function parseYaml(text: string, path: string): Promise<YamlValue> {
  if (text.length > MAX_CHARS) throw new InputError(`${path} is over ${MAX_CHARS} characters.`);
  const { parseDocument, LineCounter, isMap, isNode, isScalar, visit } = (await import('yaml'))
    .default;
  const lineCounter = new LineCounter();
  // A pretty error quotes its line, which may hold a secret.
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const lineAt = (offset = 0): number => lineCounter.linePos(offset).line;
  const errorAt = (offset: number | undefined, problem: string): InputError =>
    new InputError(`${path}:${lineAt(offset)}: ${problem}`);

  // Else `!include prompt.txt` would be read as the text `prompt.txt`.
  const unknownTags = document.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED');
  const [syntaxError] = [...document.errors, ...unknownTags];
  if (syntaxError) {
    const hint = /(:|^ *)\u00a0/m.test(text) ? '. The file has no-break spaces for spaces.' : '';
    throw errorAt(syntaxError.pos[0], syntaxError.message + hint);
  }

  /** Where the deepest key of `keys` that the file has begins. */
  function offsetOf(keys: PropertyKey[]): number | undefined {
    if (keys.length === 0) return undefined;
    const parent = document.getIn(keys.slice(0, -1), true);
    const pairs = isMap(parent) ? parent.items : [];
    const key = pairs.find((pair) => isScalar(pair.key) && pair.key.value === keys.at(-1))?.key;
    const node = key ?? document.getIn(keys, true);
    return isNode(node) ? node.range?.[0] : offsetOf(keys.slice(0, -1));
  }

  const anchors = new Map<string, unknown>();
  let lastAlias: number | undefined;
  visit(document, {
    Value: (_, node) => void (node.anchor && anchors.set(node.anchor, node)),
    Alias(_, { source, range }, ancestors) {
      lastAlias = range?.[0];
      const anchor = anchors.get(source);
      if (!anchor) throw errorAt(lastAlias, `No anchor &${source} comes before this alias.`);
      if (ancestors.some((node) => node === anchor)) {
        throw errorAt(lastAlias, `*${source} is inside its own anchor, which is a cycle.`);
      }
    },
  });

  try {
    // A key with nothing after it, as when its lines are commented out, is not set.
    const content: unknown = document.toJS({ reviver: (_, value: unknown) => value ?? undefined });
    return new YamlValue({ path, lineOf: (keys) => lineAt(offsetOf(keys)) }, content);
  } catch (cause) {
    // Aliases that expand too far end here.
    throw errorAt(lastAlias, messageOf(cause));
  }
}
