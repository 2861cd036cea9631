import type { CellObject } from '@e965/xlsx';

/** The digits that Excel itself keeps. More would show rounding noise as if it were data. */
const SIGNIFICANT_DIGITS = 15;
/** The pieces of a number format that are not codes: quoted, bracketed or escaped text. */
const FORMAT_LITERALS = /"[^"]*"|\[[^\]]*\]|\\./g;

/** A cell's value, then whatever else is known of it in brackets. Empty if there is nothing. */
export function cellToText(cell: CellObject, fill: string | undefined): string {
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
