import {
  Comparison,
  type Changes,
  type Check,
  type Guard,
  type Limits,
  type Recall,
} from '../../../protocol/skill-controls.js';
import type { YamlValue } from '../../settings/yaml-file.js';
import type { Declaration } from './declarations.js';

const MAX_CHARS = 1000;
const MAX_DEPTH = 20;

const TOKEN = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\d+(?:\.\d+)?|\w+|[<>=!]=|\S/gu;
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', '\\': '\\', "'": "'", '"': '"' };
const MIRRORED = { '<': '>', '<=': '>=', '==': '==', '!=': '!=', '>=': '<=', '>': '<' } as const;

const ALWAYS: Check = { kind: 'all', checks: [] };

type Size = { kind: 'characters' | 'words' | 'lines'; changes: Changes };

export class UnsupportedValidator extends Error {}

/** Reads a condition on `x`, written as in Python, into data. Nothing of it is ever run. */
export function parseValidator(source: string): Check {
  if (source.length > MAX_CHARS) throw new UnsupportedValidator(`is over ${MAX_CHARS} characters`);
  return new Parser(source.match(TOKEN) ?? []).whole();
}

function not(check: Check): Check {
  return { kind: 'none', checks: [check] };
}

class Parser {
  private position = 0;
  private depth = 0;

  constructor(private readonly tokens: string[]) {}

  whole(): Check {
    this.take('lambda', 'x', ':');
    const check = this.either();
    return this.next === '' ? check : this.refuse();
  }

  private either(): Check {
    return this.joined('any', 'or', () => this.joined('all', 'and', () => this.negated()));
  }

  private joined(kind: 'any' | 'all', word: string, read: () => Check): Check {
    const first = read();
    const checks = [first];
    while (this.take(word)) checks.push(read());
    return checks.length === 1 ? first : { kind, checks };
  }

  private negated(): Check {
    if (++this.depth > MAX_DEPTH) throw new UnsupportedValidator(`nests over ${MAX_DEPTH} deep`);
    const check = this.take('not') ? not(this.negated()) : this.condition();
    this.depth--;
    return check;
  }

  private condition(): Check {
    if (this.take('(') || this.take('bool', '(')) return this.closed(this.either());
    if (this.take('True') || this.take('true')) return ALWAYS;
    if (this.take('False') || this.take('false')) return not(ALWAYS);
    if (this.take('x', 'is', 'not', 'None')) return ALWAYS;
    if (this.take('isinstance', '(', 'x', ',', 'str', ')')) return ALWAYS;
    if (this.take('any', '(')) return this.closed({ kind: 'any', checks: this.forEachText() });
    if (this.take('all', '(')) return this.closed({ kind: 'all', checks: this.forEachText() });
    if (/^(\d|len$)/.test(this.next)) return this.aboutSize();
    return /^["']./.test(this.next) ? this.membership()(undefined) : this.aboutText();
  }

  /** `'a' in x`, or with a variable in place of the text. */
  private membership(variable?: string): (value: string | undefined) => Check {
    const own = variable && this.take(variable) ? undefined : this.text();
    const isNegated = this.take('not');
    this.expect('in');
    const changes = this.reply();
    return (value) => {
      const check: Check = { kind: 'contains', changes, text: own ?? value ?? '' };
      return isNegated ? not(check) : check;
    };
  }

  /** `word in x for word in ['a', 'b']` */
  private forEachText(): Check[] {
    const variable = /^(?!x$)[a-z_]\w*$/i.test(this.next) ? this.next : this.refuse();
    const checkOf = this.membership(variable);
    this.expect('for', variable, 'in');
    return this.texts().map(checkOf);
  }

  private aboutText(): Check {
    const changes = this.reply();
    const isAny = (kind: 'starts' | 'ends' | 'equals', texts: string[]): Check => ({
      kind: 'any',
      checks: texts.map((text) => ({ kind, changes, text })),
    });
    const argument = (): string[] => this.closed(this.next === '(' ? this.texts() : [this.text()]);
    if (this.take('.', 'startswith', '(')) return isAny('starts', argument());
    if (this.take('.', 'endswith', '(')) return isAny('ends', argument());
    if (this.take('==')) return isAny('equals', [this.text()]);
    if (this.take('!=')) return not(isAny('equals', [this.text()]));
    if (this.take('in')) return isAny('equals', this.texts());
    if (this.take('not', 'in')) return not(isAny('equals', this.texts()));
    return not(isAny('equals', ['']));
  }

  /** `len(x) > 10`, `10 < len(x)` or `10 < len(x) <= 500` */
  private aboutSize(): Check {
    const left = this.next === 'len' ? undefined : this.number();
    const before = left === undefined ? undefined : (this.comparison() ?? this.refuse());
    const size = this.size();
    const after = this.comparison();
    const checks: Check[] = [];
    if (before) checks.push({ ...size, comparison: MIRRORED[before], size: left ?? 0 });
    if (after) checks.push({ ...size, comparison: after, size: this.number() });
    return checks.length > 0 ? { kind: 'all', checks } : { ...size, comparison: '>', size: 0 };
  }

  private size(): Size {
    this.expect('len', '(');
    const changes = this.reply();
    if (this.take('.', 'split', '(', ')')) return this.closed({ kind: 'words', changes });
    if (this.take('.', 'splitlines', '(', ')')) return this.closed({ kind: 'lines', changes });
    return this.closed({ kind: 'characters', changes });
  }

  /** `x`, with any `.strip()`, `.lower()` and `.upper()` after it. */
  private reply(): Changes {
    if (!this.take('str', '(', 'x', ')')) this.expect('x');
    const changes: Changes = [];
    for (;;) {
      const names = ['strip', 'lower', 'upper'] as const;
      const change = names.find((name) => this.take('.', name, '(', ')'));
      if (!change) return changes;
      changes.push(change);
    }
  }

  /** A list, a set or a tuple. */
  private texts(): string[] {
    const opening = ['[', '{', '('].findIndex((bracket) => this.take(bracket));
    const closing = [']', '}', ')'][opening] ?? this.refuse();
    const texts = [this.text()];
    while (this.take(',') && this.next !== closing) texts.push(this.text());
    // In Python, `('a')` is a text and no tuple.
    if (closing === ')' && texts.length === 1 && this.tokens[this.position - 1] !== ',') {
      this.refuse();
    }
    this.expect(closing);
    return texts;
  }

  private text(): string {
    const quoted = this.matching(/^["']./s).slice(1, -1);
    return quoted.replace(/\\(.)/g, (escape, letter: string) => {
      if (!ESCAPES[letter]) throw new UnsupportedValidator(`does not support ${escape}`);
      return ESCAPES[letter];
    });
  }

  private number(): number {
    return Number(this.matching(/^\d/));
  }

  private comparison(): Comparison | undefined {
    return Comparison.options.find((sign) => this.take(sign));
  }

  private get next(): string {
    return this.tokens[this.position] ?? '';
  }

  private matching(pattern: RegExp): string {
    const token = this.next;
    return pattern.test(token) && this.take(token) ? token : this.refuse();
  }

  private take(...tokens: string[]): boolean {
    const isNext = tokens.every((token, index) => this.tokens[this.position + index] === token);
    if (isNext) this.position += tokens.length;
    return isNext;
  }

  private expect(...tokens: string[]): void {
    for (const token of tokens) if (!this.take(token)) this.refuse();
  }

  private closed<const Value>(value: Value): Value {
    this.expect(')');
    return value;
  }

  private refuse(): never {
    const rest = this.tokens.slice(this.position, this.position + 2).join('');
    throw new UnsupportedValidator(rest ? `does not support "${rest}" here` : 'ends too soon');
  }
}

const DEFAULT_RECALL = { size: 20, seconds: 3600 };

/** What any type of agent may have. A cost budget is added once every model in it is known. */
export function controlsOf(agent: Declaration): {
  guard?: Guard;
  recall?: Recall;
  limits?: Limits;
} {
  return { guard: guardOf(agent), recall: recallOf(agent), limits: limitsOf(agent) };
}

function guardOf({ config: { guard }, yaml }: Declaration): Guard | undefined {
  const source = String(guard?.validator ?? '').trim();
  if (!guard || (!source && !guard.maxOutputLength)) return undefined;
  return {
    validator: source ? validatorOf(source, yaml.at('guard', 'validator')) : undefined,
    retries: guard.retry ?? 0,
    fallback: guard.fallback ?? 'error',
    maxChars: guard.maxOutputLength || undefined,
  };
}

function validatorOf(source: string, yaml: YamlValue): Guard['validator'] {
  try {
    return { source, check: parseValidator(source) };
  } catch (error) {
    if (!(error instanceof UnsupportedValidator)) throw error;
    return yaml.fail(
      `${error.message}. A validator is never run as code. ` +
        "It may join conditions such as len(x) > 10 and 'a' in x with and, or and not.",
    );
  }
}

function recallOf({ config: { memory } }: Declaration): Recall | undefined {
  if (!memory?.enabled) return undefined;
  const { size = DEFAULT_RECALL.size, ttl: seconds = DEFAULT_RECALL.seconds } = memory;
  return { size, seconds };
}

function limitsOf({ config: { runtime, guard } }: Declaration): Limits | undefined {
  if (!runtime?.maxSteps && !guard?.dangerousCommandBlock) return undefined;
  return { modelCalls: runtime?.maxSteps, blocksDangerousCommands: guard?.dangerousCommandBlock };
}
