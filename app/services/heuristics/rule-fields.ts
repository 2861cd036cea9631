import { z } from 'zod';
import { asOneLine } from '../../../actors/heuristics/rule.js';
import { InputError } from '../../../protocol/errors.js';
import { GivenRule } from '../../../protocol/heuristics.js';

type Field = keyof GivenRule;

const FIELDS = Object.keys(GivenRule.shape) as Field[];

/** By their spelling without case, spaces or punctuation. */
const FIELD_NAMES = new Map<string, Field>([
  ...FIELDS.map((field) => [field.replaceAll('_', ''), field] as const),
  ['text', 'rule'],
  ['heuristic', 'rule'],
  ['keyword', 'keywords'],
  ['tags', 'keywords'],
  ['sourcetask', 'source_task_id'],
  ['applied', 'times_applied'],
  ['helped', 'times_helped'],
  ['hurt', 'times_hurt'],
  ['created', 'created_at'],
  ['retired', 'retired_at'],
]);

const ISO_DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/;

/** Each turns what a person may write into its field's form, and leaves the rest to the schema. */
const READERS: Partial<Record<Field, (value: unknown) => unknown>> = {
  id: toText,
  rule: toText,
  source_task_id: toText,
  keywords: toKeywords,
  origin: (value) => (typeof value === 'string' ? value.trim().toLowerCase() : value),
  success: toBoolean,
  times_applied: toNumber,
  times_helped: toNumber,
  times_hurt: toNumber,
  confidence: toNumber,
  evidence: toNumber,
  created_at: toTime,
  retired_at: toRetirement,
};

/** One entry of a file: a text, or an object whose unknown fields are ignored. */
export function readEntry(entry: unknown, place: string): GivenRule {
  const fields = typeof entry === 'object' && entry !== null ? entry : { rule: entry };
  const given: Partial<Record<Field, unknown>> = {};
  for (const [name, value] of Object.entries(fields)) {
    const field = FIELD_NAMES.get(name.toLowerCase().replace(/[\s_-]/g, ''));
    // Null says nothing, except that a rule is not retired.
    const isBlank = value === '' || (value === null && field !== 'retired_at');
    if (!field || isBlank) continue;
    given[field] = READERS[field] ? READERS[field](value) : value;
  }
  if (typeof entry === 'number' || !given.rule) {
    throw new InputError(`${place} has no rule. Give a text, or an object with "rule".`);
  }
  const rule = GivenRule.safeParse(given);
  if (rule.success) return rule.data;
  throw new InputError(`${place} cannot be used:\n${z.prettifyError(rule.error)}`);
}

function toText(value: unknown): unknown {
  return typeof value === 'string' || typeof value === 'number' ? asOneLine(String(value)) : value;
}

function toKeywords(value: unknown): unknown {
  const list: unknown = typeof value === 'string' ? value.split(/[,;|，；、]/) : value;
  return Array.isArray(list) ? list.map(toText).filter((keyword) => keyword !== '') : list;
}

function toNumber(value: unknown): unknown {
  return typeof value === 'string' && /^[\d.]+$/.test(value.trim()) ? Number(value) : value;
}

function toBoolean(value: unknown): unknown {
  return z.stringbool().safeParse(String(value).trim()).data ?? value;
}

/** A time with no zone is in UTC. Anything but year, month and day in that order is refused. */
function toTime(value: unknown): unknown {
  const [, date, time = '00:00', zone = 'Z'] = ISO_DATE.exec(String(value).trim()) ?? [];
  const parsed = new Date(date ? `${date}T${time}${zone}` : NaN);
  return Number.isNaN(parsed.getTime()) ? value : parsed.toISOString();
}

function toRetirement(value: unknown): unknown {
  const isRetired = toBoolean(value);
  if (typeof isRetired !== 'boolean') return toTime(value);
  return isRetired ? new Date().toISOString() : null;
}
