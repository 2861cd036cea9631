import { isUtf8 } from 'node:buffer';
import { parquetMetadata, parquetReadObjects, parquetSchema, type SchemaTree } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { tableRow } from './format.js';

const MAX_CELLS = 1_000_000;
const FLOAT_DIGITS = 15;
const UNITS_PER_MS = { MILLIS: 1, MICROS: 1000, NANOS: 1_000_000 };
/** A `Date` would drop what is finer than a millisecond. */
const TIMESTAMPS = {
  timestampFromMicroseconds: (count: bigint) => new Timestamp(count * 1000n),
  timestampFromNanoseconds: (count: bigint) => new Timestamp(count),
};
const NANOS_PER_MS = 1_000_000n;

class Timestamp {
  constructor(private readonly nanos: bigint) {}

  toJSON(): string {
    const rest = ((this.nanos % NANOS_PER_MS) + NANOS_PER_MS) % NANOS_PER_MS;
    const finer = String(rest)
      .padStart(6, '0')
      .replace(/(000)+$/, '');
    return new Date(Number((this.nanos - rest) / NANOS_PER_MS))
      .toISOString()
      .replace('Z', `${finer}Z`);
  }
}

export async function parquetToText(bytes: Buffer): Promise<string> {
  const file = new Uint8Array(bytes).buffer;
  const metadata = parquetMetadata(file);
  const columns = parquetSchema(metadata).children;
  const names = columns.map(({ element }) => element.name);
  // Some writers leave the file's own count at 0.
  const total = metadata.row_groups.reduce((sum, group) => sum + Number(group.num_rows), 0);
  const rowEnd = Math.min(total, Math.ceil(MAX_CELLS / names.length));
  // Without `utf8: false`, bytes that are not text would be decoded as if they were.
  const options = { compressors, rowEnd, utf8: false, parsers: TIMESTAMPS };
  const rows = await parquetReadObjects({ file, metadata, ...options });

  const cut = rowEnd < total ? `, of which the first ${rowEnd} are shown` : '';
  return [
    `[Parquet table of ${total} rows${cut}. Types: ${columns.map(typeOf).join(', ')}]`,
    tableRow(names),
    ...rows.map((row) =>
      tableRow(columns.map((column) => valueToText(row[column.element.name], column))),
    ),
  ].join('\n');
}

function typeOf({ element }: SchemaTree): string {
  return element.logical_type?.type ?? element.converted_type ?? element.type ?? 'STRUCT';
}

/** Decimals arrive as the nearest float, which cannot hold every digit of a long one. */
function decimalToText(value: number, scale: number): string {
  const isExact = Math.abs(value) * 10 ** scale < 10 ** FLOAT_DIGITS;
  return isExact ? value.toFixed(scale) : `~${Number(value.toPrecision(FLOAT_DIGITS))}`;
}

/** JSON would refuse 64-bit integers, and turn NaN into null. */
function valueToText(value: unknown, field: SchemaTree, nested = false): string {
  if (value === null || value === undefined) return 'null';
  if (typeof value === 'string') return nested ? JSON.stringify(value) : value;
  if (value instanceof Date || value instanceof Timestamp) {
    return typeOf(field) === 'DATE' ? value.toJSON().slice(0, 10) : value.toJSON();
  }
  if (value instanceof Uint8Array) {
    const raw = Buffer.from(value);
    const isText = isUtf8(raw) && !raw.includes(0);
    return isText ? valueToText(raw.toString(), field, nested) : `0x${raw.toString('hex')}`;
  }
  if (Array.isArray(value)) {
    return `[${value.map((item) => valueToText(item, itemOf(field), true)).join(', ')}]`;
  }
  if (typeof value !== 'object') return scalarToText(value as number | bigint | boolean, field);
  const fields = Object.entries(value).map(
    ([key, item]) => `${key}: ${valueToText(item, memberOf(field, key), true)}`,
  );
  return `{${fields.join(', ')}}`;
}

function scalarToText(value: number | bigint | boolean, field: SchemaTree): string {
  const { logical_type: type, scale = 0 } = field.element;
  if (typeof value === 'number' && typeOf(field) === 'DECIMAL') return decimalToText(value, scale);
  if (type?.type !== 'TIME') return value.toString();
  return new Date(Number(value) / UNITS_PER_MS[type.unit]).toISOString().slice(11, -1);
}

/** A list wraps its items in a repeated group. In older files the repeated field is the item. */
function itemOf(list: SchemaTree): SchemaTree {
  const repeated = (typeOf(list) === 'LIST' && list.children[0]) || list;
  return (repeated !== list && repeated.children.length === 1 && repeated.children[0]) || repeated;
}

function memberOf(group: SchemaTree, key: string): SchemaTree {
  if (typeOf(group).startsWith('MAP')) return group.children[0]?.children[1] ?? group;
  return group.children.find(({ element }) => element.name === key) ?? group;
}
