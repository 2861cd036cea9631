import { InputError } from '../../../protocol/errors.js';
import { quote } from './problems.js';

const MAX_COLUMNS_SHOWN = 12;

/** One record of a user's file. Columns are found whatever their case and spacing. */
export class Row {
  private readonly columns: { name: string; key: string; value: unknown }[];

  constructor(
    /** `file:line`, or `file:row` in Parquet. */
    readonly where: string,
    record: object,
  ) {
    this.columns = Object.entries(record).map(([name, value]: [string, unknown]) => ({
      name,
      key: keyOf(name),
      value,
    }));
  }

  /** The column's text. Null if it holds null, and undefined if there is no such column. */
  optional(name: string): string | null | undefined {
    const key = keyOf(name);
    const [column, ...twins] = this.columns.filter((candidate) => candidate.key === key);
    if (column === undefined) return undefined;

    const rival = twins.find((twin) => twin.value !== column.value);
    if (rival) {
      throw new InputError(`the columns ${quote(column.name)} and ${quote(rival.name)} disagree.`);
    }
    return toText(name, column.value);
  }

  /** The text of a column that must be there, though it may be empty. */
  present(name: string, advice = ''): string | null {
    const text = this.optional(name);
    if (text !== undefined) return text;

    const found = this.columns.slice(0, MAX_COLUMNS_SHOWN).map((column) => quote(column.name));
    const problem = `the column "${name}" is missing (found ${found.join(', ') || 'none'}).`;
    throw new InputError(`${problem} ${advice}`.trimEnd());
  }

  filled(name: string): string {
    const text = this.present(name);
    if (!text?.trim()) throw new InputError(`"${name}" is empty.`);
    return text;
  }
}

function keyOf(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, '');
}

function toText(name: string, value: unknown): string | null {
  if (value === null || value === undefined || Number.isNaN(value)) return null;
  switch (typeof value) {
    case 'string':
    case 'number':
    case 'bigint':
    case 'boolean':
      return String(value);
    default:
      throw new InputError(`"${name}" must be text or a number. Write a list as text: "a, b".`);
  }
}
