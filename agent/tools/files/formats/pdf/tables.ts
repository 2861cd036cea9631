// A table with lines around its cells is read by those lines, so a cell that wraps stays one cell,
// and an empty or merged one keeps the others in their columns.
import { table } from '../blocks.js';
import type { Drawing } from './drawing.js';
import { gapBetween, widthOf, type Box, type Glyph } from './geometry.js';
import { gridsOf, type Area, type Grid } from './grid.js';
import { layOut, textLines, type TextLine } from './layout.js';
import { MIN_SPACE } from './words.js';

/** More lines than this are a column of the page. */
const MAX_CELL_LINES = 20;
/** A cell's two margins and a space, in units of the font's size. */
const WRAP_SLACK = 2;
/** With more cells that have columns of their own, the grid lacks some of the table's lines. */
const MAX_INNER_TABLES = 1;
const BREAKS_WITHOUT_SPACE = /(\p{L}-|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])$/u;
const NUMBER = /^\P{L}+$/u;

/** A page's lines of text. Each ruled table stands where its middle was drawn. */
export function pageLines(glyphs: Glyph[], drawing: Drawing): string[] {
  const tables = new Map<Glyph, string[]>();
  for (const grid of gridsOf(drawing.rules)) {
    const inside = glyphs.filter((glyph) => holds(grid, middleOf(glyph)));
    const rows = inside.some((glyph) => tables.has(glyph)) ? undefined : rowsOf(grid, inside);
    if (rows) {
      inside.forEach((glyph, index) => tables.set(glyph, index === inside.length >> 1 ? rows : []));
    }
  }

  const parts: string[][] = [];
  let loose: Glyph[] = [];
  for (const glyph of glyphs) {
    const rows = tables.get(glyph);
    if (!rows) loose.push(glyph);
    else if (rows.length > 0) {
      parts.push(layOut(loose, drawing), rows);
      loose = [];
    }
  }
  return [...parts.flat(), ...layOut(loose, drawing)];
}

/** On the page, since headings may be turned. */
function middleOf({ left, right, baseline, size, angle }: Glyph): [x: number, y: number] {
  const [along, up] = [(left + right) / 2, baseline + size / 3];
  const [cos, sin] = [Math.cos((angle * Math.PI) / 180), Math.sin((angle * Math.PI) / 180)];
  return [along * cos - up * sin, along * sin + up * cos];
}

function holds({ left, right, bottom, top }: Box, [x, y]: [number, number]): boolean {
  return x >= left && x < right && y >= bottom && y < top;
}

/** Undefined for a chart, and for a table whose lines do not part all its rows and columns. */
function rowsOf({ places }: Grid, glyphs: Glyph[]): string[] | undefined {
  const contents = contentsOf(places, glyphs);
  if (!contents) return undefined;
  const lines = new Map([...contents].map(([area, own]) => [area, textLines(own)]));
  const filled = places.filter((row) => row.some((area) => lines.has(area)));
  const isTable =
    filled.some(
      (row) => new Set(row.filter((area) => lines.has(area))).size * 2 > new Set(row).size,
    ) &&
    [...lines.values()].every((own) => own.length <= MAX_CELL_LINES) &&
    [...lines.values()].filter((own) => own.some(hasColumns)).length <= MAX_INNER_TABLES &&
    !places.some((row) => holdsSeveralRows(row, lines));
  if (!isTable) return undefined;

  const cells = places.map((areas, row) =>
    areas.map((area, column) => {
      if (area.row !== row || area.column !== column) return { lines: [] };
      return {
        lines: unwrapped(lines.get(area) ?? [], area),
        rows: area.rows,
        columns: area.columns,
      };
    }),
  );
  return table(cells);
}

/** Undefined if a line of the grid runs through a word. */
function contentsOf(places: Area[][], glyphs: Glyph[]): Map<Area, Glyph[]> | undefined {
  const areas = [...new Set(places.flat())];
  const contents = new Map<Area, Glyph[]>();
  let area: Area | undefined;
  for (const [index, glyph] of glyphs.entries()) {
    const middle = middleOf(glyph);
    if (!area || !holds(area, middle)) {
      const before = glyphs[index - 1];
      if (before?.baseline === glyph.baseline && gapBetween(before, glyph) < MIN_SPACE) {
        return undefined;
      }
      area = areas.find((each) => holds(each, middle));
      if (!area) return undefined;
    }
    if (!contents.get(area)?.push(glyph)) contents.set(area, [glyph]);
  }
  return contents;
}

/** A bullet or a currency sign may stand apart from its text. */
function hasColumns({ parts }: TextLine): boolean {
  return parts.filter((part) => /[\p{L}\d]/u.test(part)).length > 1;
}

/** Whether `next` starts with a word for which `line` had no room. */
function wraps(line: TextLine, next: TextLine, area: Area): boolean {
  const text = next.parts.join(' ');
  if (hasColumns(line) || hasColumns(next)) return false;
  if (NUMBER.test(text) && NUMBER.test(line.parts.join(''))) return false;
  const word = ((next.right - next.left) * `${text} `.indexOf(' ')) / text.length;
  return line.right - line.left + word + WRAP_SLACK * line.size > widthOf(area);
}

/** Two cells have several lines, and in one of them no line goes on from the one above. */
function holdsSeveralRows(row: Area[], lines: Map<Area, TextLine[]>): boolean {
  const tall = [...new Set(row)].filter((area) => (lines.get(area)?.length ?? 0) > 1);
  const isList = (area: Area): boolean =>
    unwrapped(lines.get(area) ?? [], area).length === lines.get(area)?.length;
  return tall.length > 1 && tall.some(isList);
}

function unwrapped(lines: TextLine[], area: Area): string[] {
  const texts: string[] = [];
  for (const [index, line] of lines.entries()) {
    const above = lines[index - 1];
    const start = above && wraps(above, line, area) ? (texts.pop() ?? '') : '';
    const space = start === '' || BREAKS_WITHOUT_SPACE.test(start) ? '' : ' ';
    texts.push(start + space + line.parts.join(hasColumns(line) ? ' | ' : ' '));
  }
  return texts;
}
