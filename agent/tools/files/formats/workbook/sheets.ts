// Workbooks: how the sheets of any format are shown. The files beside this one read each format.
import { utils, type CellObject, type WorkSheet } from '@e965/xlsx';
import { runsToText, type Style } from '../../../../text/notation.js';
import { inFont, isSymbolFont } from '../../../../text/symbols.js';
import { tableRow } from '../format.js';

export const READ_OPTIONS = { cellStyles: true, cellDates: true, UTC: true, cellHTML: false };

/** What SheetJS keeps of a cell's style. */
export interface Fill {
  patternType?: string | null;
  fgColor?: { rgb?: string };
  bgColor?: { rgb?: string };
}

export interface Font extends Pick<Style, 'script' | 'isStruck'> {
  name?: string;
}

export interface Cell extends CellObject {
  fill?: string;
  font?: Font;
  /** Its text, where that is not all in the cell's font. */
  runs?: { text: string; font?: Font }[];
}

export interface Sheet {
  name: string;
  isHidden: boolean;
  cells: WorkSheet | undefined;
  /** What lies over and around the cells, such as text boxes, charts and page headers. */
  extras: string[];
}

export function changesMeaning(font: Font | undefined): boolean {
  return Boolean(font?.script ?? (font?.isStruck || isSymbolFont(font?.name)));
}

export function* cellsOf(sheet: WorkSheet | undefined): Generator<[string, Cell]> {
  for (const key in sheet) if (!key.startsWith('!')) yield [key, sheet[key] as Cell];
}

/** A page header or footer, without its codes for fonts, positions and page numbers. */
export function marginLines(kind: 'Header' | 'Footer', source: string): string[] {
  const text = source
    .replace(/&(?:"[^"]*"|K[\w+-]{6}|\d+|.)/g, (code) => (code === '&&' ? '&' : ' '))
    .replace(/\s+/g, ' ')
    .trim();
  return /[\p{L}\d]/u.test(text.replace(/^Page( of)?/, '')) ? [`[${kind}] ${text}`] : [];
}

export function workbookToText(sheets: Sheet[]): string {
  const names = sheets.map(({ name }) => name);
  const texts = sheets.map((sheet, index) => {
    const hidden = sheet.isHidden ? ', hidden' : '';
    const heading = `[Sheet ${index + 1} of ${names.length}: ${sheet.name}${hidden}]`;
    return [heading, ...sheetLines(sheet)].join('\n');
  });
  // The first page may end inside the first sheet, and must still tell of the others.
  const contents = names.length > 1 ? [`[Sheets: ${tableRow(names)}]`] : [];
  return [...contents, ...texts].join('\n\n');
}

function sheetLines({ cells, extras }: Sheet): string[] {
  if (!cells) return ['[Could not be read.]', ...extras];
  const rows = rowLines(cells);
  if (rows.length === 0) return ['[No cells.]', ...extras];

  const merges = (cells['!merges'] ?? []).map((range) => utils.encode_range(range));
  const hidden = hiddenColumns(cells);
  const notes = [
    merges.length > 0 && `[Merged: ${merges.join(', ')}]`,
    hidden.length > 0 && `[Columns that are hidden: ${hidden.join(', ')}]`,
  ].filter((note) => note !== false);
  // A note such as "in thousands" must not wait behind many pages of rows.
  return rows.length > extras.length
    ? [...notes, ...extras, ...rows]
    : [...notes, ...rows, ...extras];
}

/** Visits the cells that exist, never the range, which can span billions. */
function rowLines(sheet: WorkSheet): string[] {
  const rows = new Map<number, [column: number, text: string][]>();
  for (const [address, cell] of cellsOf(sheet)) {
    const text = cellToText(cell);
    if (text === '') continue;
    const { r: row, c: column } = utils.decode_cell(address);
    const entry: [number, string] = [column, `${address}: ${text}`];
    if (!rows.get(row)?.push(entry)) rows.set(row, [entry]);
  }
  return [...rows].sort(byPlace).map(([index, row]) => {
    const line = tableRow(row.sort(byPlace).map(([, text]) => text));
    return sheet['!rows']?.[index]?.hidden ? `${line} [hidden row]` : line;
  });
}

function byPlace(a: [number, unknown], b: [number, unknown]): number {
  return a[0] - b[0];
}

/** Such as B and D:F. */
function hiddenColumns(sheet: WorkSheet): string[] {
  const flags = Array.from(sheet['!cols'] ?? [], (column?: { hidden?: boolean }) =>
    column?.hidden ? 'h' : ' ',
  );
  return [...flags.join('').matchAll(/h+/g)].map(({ index, 0: { length } }) =>
    [...new Set([index, index + length - 1])].map((column) => utils.encode_col(column)).join(':'),
  );
}

/** The digits that Excel itself keeps. More would show rounding noise as if it were data. */
const SIGNIFICANT_DIGITS = 15;
/** The pieces of a number format that are not codes: quoted, bracketed or escaped text. */
const FORMAT_LITERALS = /"[^"]*"|\[[^\]]*\]|\\./g;

/** A cell's value, then whatever else is known of it in brackets. Empty if there is nothing. */
function cellToText(cell: Cell): string {
  const notes = [
    cell.f && `=${cell.f}`,
    cell.f && cell.t === 'z' && 'not calculated',
    showsMoreThanValue(cell) && `shown as ${cell.w?.trim()}`,
    cell.fill && `fill ${cell.fill}`,
    cell.l?.Target && `link ${cell.l.Target}`,
    ...(cell.c ?? []).map((comment) => `comment: ${comment.t.trim()}`),
  ];
  const bracketed = notes.filter(Boolean).map((note) => `[${note}]`);
  return [styledValueOf(cell), ...bracketed].filter(Boolean).join(' ');
}

function styledValueOf(cell: Cell): string {
  if (!cell.runs && !cell.font) return valueOf(cell);
  const runs = cell.runs ?? [{ text: valueOf(cell) }];
  return runsToText(
    runs.map(({ text, font = cell.font }) => ({ ...font, text: inFont(text, font?.name) })),
  );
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
