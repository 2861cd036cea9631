import { createRequire } from 'node:module';
import type * as SheetJS from '@e965/xlsx';
import type { CellObject } from '@e965/xlsx';
import { describeFill, fillsOf } from './fills.js';
import { tableRow } from './format.js';
import { OfficeFile } from './office.js';
import type { Archive } from './zip.js';

/** The digits that Excel itself keeps. More would show rounding noise as if it were data. */
const SIGNIFICANT_DIGITS = 15;
/** The pieces of a number format that are not codes: quoted, bracketed or escaped text. */
const FORMAT_LITERALS = /"[^"]*"|\[[^\]]*\]|\\./g;

/** A cell's value, then whatever else is known of it in brackets. Empty if there is nothing. */
function cellToText(cell: CellObject, fill: string | undefined): string {
  const notes = [
    cell.f && `=${cell.f}`,
    cell.f && cell.t === 'z' && 'not calculated',
    showsMoreThanValue(cell) && `shown as ${cell.w?.trim()}`,
    fill && `fill ${fill}`,
    cell.l?.Target && `link ${cell.l.Target}`,
    ...(cell.c ?? []).map((comment) => `comment: ${comment.t.trim()}`),
  ];
  const bracketed = notes.filter(Boolean).map((note) => `[${note}]`);
  return [valueOf(cell), ...bracketed].filter(Boolean).join(' ');
}

function valueOf(cell: CellObject): string {
  const { t: type, v: value, w: shown } = cell;
  if (type === 'e') return shown ?? '#ERROR';
  if (type === 'z' || value === undefined) return '';
  if (value instanceof Date) return dateToText(value, String(cell.z ?? 'yyyy'), shown);
  if (typeof value === 'boolean') return value ? 'TRUE' : 'FALSE';
  if (typeof value === 'string' || Number.isInteger(value)) return String(value);
  return String(Number(value.toPrecision(SIGNIFICANT_DIGITS)));
}

function dateToText(date: Date, format: string, shown = ''): string {
  const isDuration = /\[(h+|m+|s+)\]/i.test(format);
  if (isDuration || Number.isNaN(date.getTime())) return shown;

  const codes = format.replace(FORMAT_LITERALS, '');
  const stepMs = /s\.0/i.test(codes) ? 1 : 1000;
  const iso = new Date(Math.round(date.getTime() / stepMs) * stepMs).toISOString();
  const [day = '', time = ''] = iso.replace(/(\.000)?Z$/, '').split('T');
  const isTimeOfDay = /[hs]/i.test(codes) && !/[dy]/i.test(codes);
  if (isTimeOfDay) return time;
  return time === '00:00:00' ? day : `${day} ${time}`;
}

/** A unit, a percentage or leading zeros tell the reader something; mere rounding does not. */
function showsMoreThanValue({ t: type, z: format, w: shown = '' }: CellObject): boolean {
  if (type !== 'n' || format === 'General') return false;
  return /[^\d\s.,()E+-]|^0\d/.test(shown);
}

// Only the CommonJS build loads the code pages that old workbooks need.
const { read, utils, CFB } = createRequire(import.meta.url)('@e965/xlsx') as Omit<
  typeof SheetJS,
  'CFB'
> & { CFB: { parse(bytes: Buffer): { FileIndex: { name: string }[] } } };

const READ_OPTIONS = { cellStyles: true, cellDates: true, UTC: true, cellHTML: false };
const GRADIENT = /<((?:\w+:)?gradientFill)\b(?:[^>]*\/>|.*?<\/\1>)/gs;
const UNTYPED_FORMULA_CELL = /<((?:\w+:)?c)\b(?![^>]*\st=)([^>]*>\s*<(?:\w+:)?f\b)/g;

interface Style {
  patternType?: string | null;
  fgColor?: { rgb?: string };
  bgColor?: { rgb?: string };
}
type FillOf = (style: Style | undefined) => string | undefined;

export function xlsxToText(archive: Archive): string {
  const file = new OfficeFile(archive);
  const fills = fillsOf(file);
  // SheetJS counts a gradient as several fills, which gives later cells the wrong one.
  file.rewrite(/^xl\/styles\.xml$/, (xml) => xml.replace(GRADIENT, ''));
  // It also gives the value 0 to a formula that was never calculated, unless the cell has a type.
  file.rewrite(/^xl\/worksheets\/[^/]+\.xml$/, (xml) =>
    xml.replace(UNTYPED_FORMULA_CELL, '<$1 t="n"$2'),
  );

  const workbook = read(file.toZip(), READ_OPTIONS);
  // A cell's style is the very object in this list, so its place there is the fill's number.
  const styles = (workbook as { Styles?: { Fills?: Style[] } }).Styles?.Fills ?? [];
  const fillByStyle = new Map(styles.map((style, index) => [style, fills[index]]));
  return workbookToText(workbook, (style) => style && fillByStyle.get(style));
}

export function xlsToText(bytes: Buffer): string {
  const streams = CFB.parse(bytes).FileIndex.map(({ name }) => name.toLowerCase());
  if (streams.includes('encryptedpackage')) throw new Error('It is protected by a password.');
  if (!streams.includes('workbook') && !streams.includes('book')) {
    throw new Error('Of the old Office formats only .xls is supported. Convert it first.');
  }
  return workbookToText(read(bytes, READ_OPTIONS), (style) =>
    describeFill(style?.patternType, style?.fgColor?.rgb, style?.bgColor?.rgb),
  );
}

function workbookToText(workbook: SheetJS.WorkBook, fillOf: FillOf): string {
  const names = workbook.SheetNames;
  const sheets = names.map((name, index) => {
    const sheet = workbook.Sheets[name];
    const hidden = workbook.Workbook?.Sheets?.[index]?.Hidden ? ', hidden' : '';
    const heading = `[Sheet ${index + 1} of ${names.length}: ${name}${hidden}]`;
    return [heading, ...(sheet ? sheetLines(sheet, fillOf) : ['[Could not be read.]'])].join('\n');
  });
  // The first page may end inside the first sheet, and must still tell of the others.
  const contents = names.length > 1 ? [`[Sheets: ${tableRow(names)}]`] : [];
  return [...contents, ...sheets].join('\n\n');
}

/** Visits the cells that exist, never the range, which can span billions. */
function sheetLines(sheet: SheetJS.WorkSheet, fillOf: FillOf): string[] {
  const cells = Object.keys(sheet)
    .filter((key) => !key.startsWith('!'))
    .map((address) => ({ address, ...utils.decode_cell(address) }))
    .sort((a, b) => a.r - b.r || a.c - b.c);

  const rows = new Map<number, string[]>();
  for (const { address, r: rowIndex } of cells) {
    const cell = sheet[address] as SheetJS.CellObject;
    const text = cellToText(cell, fillOf(cell.s as Style | undefined));
    if (text === '') continue;
    const row = rows.get(rowIndex) ?? [];
    row.push(`${address}: ${text}`);
    rows.set(rowIndex, row);
  }
  if (rows.size === 0) return ['[No cells.]'];

  const merges = (sheet['!merges'] ?? []).map((range) => utils.encode_range(range));
  const lines = [...rows].map(([index, row]) => {
    return tableRow(row) + (sheet['!rows']?.[index]?.hidden ? ' [hidden row]' : '');
  });
  return merges.length > 0 ? [`[Merged: ${merges.join(', ')}]`, ...lines] : lines;
}
