import { isUtf8 } from 'node:buffer';
import { parquetMetadata, parquetReadObjects, parquetSchema, type SchemaTree } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { tableRow } from './format.js';

const MAX_CELLS = 1_000_000;
const FLOAT_DIGITS = 15;
const UNITS_PER_MS = { MILLIS: 1, MICROS: 1000, NANOS: 1_000_000 };

export async function parquetToText(bytes: Buffer): Promise<string> {
  const file = new Uint8Array(bytes).buffer;
  const metadata = parquetMetadata(file);
  const columns = parquetSchema(metadata).children;
  const names = columns.map(({ element }) => element.name);
  const total = Number(metadata.num_rows);
  const rowEnd = Math.min(total, Math.ceil(MAX_CELLS / names.length));
  // Without `utf8: false`, bytes that are not text would be decoded as if they were.
  const rows = await parquetReadObjects({ file, metadata, compressors, rowEnd, utf8: false });

  const cut = rowEnd < total ? `, of which the first ${rowEnd} are shown` : '';
  return [
    `[Parquet table of ${total} rows${cut}. Types: ${columns.map(typeOf).join(', ')}]`,
    tableRow(names),
    ...rows.map((row) => tableRow(columns.map((column) => cellToText(row, column)))),
  ].join('\n');
}

function typeOf({ element }: SchemaTree): string {
  return element.logical_type?.type ?? element.converted_type ?? element.type ?? 'STRUCT';
}

function cellToText(row: Record<string, unknown>, column: SchemaTree): string {
  const value = row[column.element.name];
  if (value instanceof Date && typeOf(column) === 'DATE') return value.toISOString().slice(0, 10);
  if (typeof value === 'number' && typeOf(column) === 'DECIMAL') {
    return decimalToText(value, column.element.scale ?? 0);
  }
  const type = column.element.logical_type;
  if (type?.type === 'TIME' && value !== null && value !== undefined) {
    return new Date(Number(value) / UNITS_PER_MS[type.unit]).toISOString().slice(11, -1);
  }
  return valueToText(value);
}

/** Decimals arrive as the nearest float, which cannot hold every digit of a long one. */
function decimalToText(value: number, scale: number): string {
  const isExact = Math.abs(value) * 10 ** scale < 10 ** FLOAT_DIGITS;
  return isExact ? value.toFixed(scale) : `~${Number(value.toPrecision(FLOAT_DIGITS))}`;
}

/** JSON would refuse 64-bit integers, and turn NaN into null. */
function valueToText(value: unknown, nested = false): string {
  if (value === null || value === undefined) return 'null';
  if (typeof value === 'string') return nested ? JSON.stringify(value) : value;
  if (value instanceof Date) return value.toJSON();
  if (value instanceof Uint8Array) {
    const raw = Buffer.from(value);
    const isText = isUtf8(raw) && !raw.includes(0);
    return isText ? valueToText(raw.toString(), nested) : `0x${raw.toString('hex')}`;
  }
  if (Array.isArray(value)) return `[${value.map((item) => valueToText(item, true)).join(', ')}]`;
  if (typeof value !== 'object') return (value as number | bigint | boolean).toString();
  const fields = Object.entries(value).map(([key, item]) => `${key}: ${valueToText(item, true)}`);
  return `{${fields.join(', ')}}`;
}
