import { named, type Element } from './dom.js';

const MAX_COLUMNS = 1_000;
const MAX_CELLS = 1_000_000;
const MAX_REPEATED_CHARS = 500;
// A cell with more text than this holds an article, unless the table has headers.
const MAX_VALUE_CHARS = 1_000;
// Tables within tables are mostly layout.
const MAX_NESTING_VALUE_CHARS = 200;

/** Tells a table of values from one that only lays out the page. */
export function isDataTable(table: Element): boolean {
  if (table.get('role') === 'presentation') return false;
  const rows = rowsOf(table).map(cellsOf);
  if (!rows.some((cells) => cells.length > 1)) return false;

  const cells = rows.flat();
  if (cells.some((cell) => cell.name === 'th')) return true;
  if (rows.length < 2 || table.find(named('h1', 'h2', 'h3', 'pre'))) return false;
  const maxChars = table.find(named('table')) ? MAX_NESTING_VALUE_CHARS : MAX_VALUE_CHARS;
  return cells.every((cell) => cell.text.length <= maxChars);
}

/** One line a row. A cell that spans rows or columns is repeated, so each line stands alone. */
export function tableToMarkdown(table: Element, contentOf: (cell: Element) => string): string {
  const grid = layOut(rowsOf(table));
  const width = grid.reduce((widest, row) => Math.max(widest, row.length), 0);
  checkSize(width * grid.length);

  const printed = new Set<Element>();
  const print = (cell: Element | undefined): string => {
    if (!cell) return '';
    const content = contentOf(cell);
    const isLongRepeat = printed.has(cell) && content.length > MAX_REPEATED_CHARS;
    printed.add(cell);
    return isLongRepeat ? '(same)' : content.replaceAll('|', '\\|');
  };
  const line = (values: string[]): string =>
    `| ${Array.from({ length: width }, (_, column) => values[column] ?? '').join(' | ')} |`;

  const rows = grid.filter((row) => row.some((cell) => cell && contentOf(cell)));
  const lines = rows.map((row) => {
    const isBanner = row.every((cell) => cell === row[0]) && row.length === width;
    return line((isBanner ? row.slice(0, 1) : row).map(print));
  });
  if (lines.length === 0) return '';

  const hasHeader = rows[0]?.every((cell) => !cell || isHeader(cell) || !contentOf(cell));
  const header = hasHeader ? lines.shift() : line([]);
  return [header, line(Array<string>(width).fill('---')), ...lines].join('\n');
}

/** Markdown has no table within a table. */
export function tableToLine(table: Element, contentOf: (cell: Element) => string): string {
  const rows = rowsOf(table).map((row) => cellsOf(row).map(contentOf));
  // An empty cell keeps its place, unless its whole column is only a spacer.
  const used = new Set(rows.flatMap((cells) => cells.flatMap((cell, at) => (cell ? [at] : []))));
  return rows
    .map((cells) => cells.slice(0, cells.findLastIndex(Boolean) + 1))
    .filter((cells) => cells.length > 0)
    .map((cells) => cells.filter((_, at) => used.has(at)).join(', '))
    .join('; ');
}

function layOut(rows: Element[]): (Element | undefined)[][] {
  const grid = rows.map((): (Element | undefined)[] => []);
  const width = rows[0] ? widthOf(cellsOf(rows[0])) : 0;
  let filled = 0;

  for (const [top, row] of rows.entries()) {
    let left = 0;
    for (const cell of inColumnOrder(cellsOf(row), width)) {
      while (grid[top]?.[left]) left++;
      const columns = Math.min(spanOf(cell, 'colspan') || 1, MAX_COLUMNS);
      // A span of 0 means all the rows that remain, and no span leaves its group of rows.
      const bottom = Math.min(top + (spanOf(cell, 'rowspan') || Infinity), rows.length);
      for (let y = top; y < bottom && rows[y]?.parent === row.parent; y++) {
        filled += columns;
        checkSize(filled);
        const covered = grid[y] ?? [];
        for (let x = left; x < left + columns; x++) covered[x] = cell;
      }
      left += columns;
    }
  }
  return withoutIdleColumns(grid);
}

function widthOf(cells: Element[]): number {
  return cells.reduce((sum, cell) => sum + (spanOf(cell, 'colspan') || 1), 0);
}

/** A hidden cell that the first row has no column for goes last, or it would shift the others. */
function inColumnOrder(cells: Element[], width: number): Element[] {
  if (!cells.some(({ isHidden }) => isHidden) || widthOf(cells) <= width) return cells;
  return cells.sort((a, b) => Number(a.isHidden) - Number(b.isHidden));
}

/** Authors write colspan="100" for "the whole width". A column where no cell starts is dropped. */
function withoutIdleColumns(grid: (Element | undefined)[][]): (Element | undefined)[][] {
  const used = new Set<number>();
  for (const row of grid) {
    row.forEach((cell, column) => {
      if (cell !== row[column - 1]) used.add(column);
    });
  }
  return grid.map((row) => Array.from(row).filter((_, column) => used.has(column)));
}

function checkSize(cells: number): void {
  if (cells > MAX_CELLS) throw new Error(`A table on the page has over ${MAX_CELLS} cells.`);
}

function spanOf(cell: Element, name: string): number {
  const span = Number.parseInt(cell.get(name) ?? '', 10);
  return span >= 0 ? span : 1;
}

function isHeader(cell: Element): boolean {
  return cell.name === 'th' || cell.parent?.parent?.name === 'thead';
}

/** In the order shown: old pages write the foot before the body. */
function rowsOf(table: Element): Element[] {
  const rank = ({ name }: Element): number => Number(name === 'tfoot') - Number(name === 'thead');
  const groups = table.elements.sort((a, b) => rank(a) - rank(b));
  return groups.flatMap((group) => within(group, 'tr'));
}

function cellsOf(row: Element): Element[] {
  return within(row, 'td', 'th');
}

/** A table that is built from ARIA roles may wrap its rows and cells. */
function within(element: Element, ...tags: string[]): Element[] {
  if (tags.includes(element.name)) return [element];
  if (element.name === 'table') return [];
  return element.elements.flatMap((child) => within(child, ...tags));
}
