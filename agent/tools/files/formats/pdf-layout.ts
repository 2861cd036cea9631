// A PDF holds placed pieces of text, not lines. They are taken in the order drawn, which keeps
// columns of prose apart, and their positions decide only where lines and table cells begin.
import { tableRow } from './format.js';

// Distances are in units of the font's size.
const SAME_LINE_RISE = 0.6;
const WORD_GAP = 0.15;
const CELL_GAP = 1;
const JUSTIFIED_GAP = 2;
const SAME_COLUMN_INDENT = 3;
const SUPERSCRIPT = { rise: 0.2, size: 0.85 };
const MIN_PROSE_WORDS = 5;
/** For scripts that put no spaces between words. */
const MIN_PROSE_IDEOGRAPHS = 12;

interface Item {
  str: string;
  width: number;
  transform: number[];
}

/** Measured along and across the text's own direction, so that turned pages read the same. */
interface Piece {
  text: string;
  left: number;
  right: number;
  baseline: number;
  size: number;
  angle: number;
}

/** The cells of one line; prose has only one. */
type Line = [Piece, ...Piece[]];

export function layOut(items: Item[]): string[] {
  let columns: Piece[] = [];
  return joinRows(linesOf(items.map(toPiece))).map((line) => {
    if (line.length === 1) return line[0].text.trim();
    const aligned = alignTo(columns, line);
    if (!aligned) columns = line;
    return tableRow(aligned ?? line.map(({ text }) => text.trim()));
  });
}

/** An empty cell draws nothing, so a short row is placed under the last full row, if it fits. */
function alignTo(columns: Piece[], line: Line): string[] | undefined {
  if (line.length >= columns.length) return undefined;
  const cells = columns.map(() => '');
  for (const cell of line) {
    const [column, another] = columns.filter((above) => gapBetween(above, cell) < 0);
    if (!column || another || cells[columns.indexOf(column)] !== '') return undefined;
    cells[columns.indexOf(column)] = cell.text.trim();
  }
  return cells;
}

function toPiece({ str, width, transform }: Item): Piece {
  const [a = 1, b = 0, c = 0, d = 1, x = 0, y = 0] = transform;
  const angle = Math.atan2(b, a);
  const left = x * Math.cos(angle) + y * Math.sin(angle);
  const baseline = y * Math.cos(angle) - x * Math.sin(angle);
  return { text: str, left, right: left + width, baseline, size: Math.hypot(c, d), angle };
}

function linesOf(pieces: Piece[]): Line[] {
  const lines: Line[] = [];
  for (const piece of pieces) {
    const line = lines.at(-1);
    const cell = line?.at(-1);
    if (piece.text.trim() === '') {
      if (cell && piece.text !== '' && !cell.text.endsWith(' ')) cell.text += ' ';
    } else if (!line || !cell || !onOneLine(cell, piece)) {
      lines.push([piece]);
    } else if (gapBetween(cell, piece) > CELL_GAP) {
      line.push(piece);
    } else {
      extend(cell, piece);
    }
  }
  return lines;
}

function onOneLine(a: Piece, b: Piece): boolean {
  const rise = Math.abs(a.baseline - b.baseline) / Math.max(a.size, b.size);
  return rise < SAME_LINE_RISE && Math.round(a.angle - b.angle) === 0;
}

/** In either order, since right-to-left text and some tables are drawn backwards. */
function gapBetween(a: Piece, b: Piece): number {
  return Math.max(b.left - a.right, a.left - b.right) / Math.max(a.size, b.size);
}

function extend(cell: Piece, piece: Piece): void {
  const isRaised = piece.baseline - cell.baseline > SUPERSCRIPT.rise * cell.size;
  const isSuperscript = isRaised && piece.size < SUPERSCRIPT.size * cell.size;
  // A power or a footnote's mark must not become one more digit of a number.
  if (isSuperscript && /^\d\d$/.test(cell.text.slice(-1) + piece.text[0])) cell.text += '^';
  else if (gapBetween(cell, piece) > WORD_GAP && !cell.text.endsWith(' ')) cell.text += ' ';

  cell.text += piece.text;
  cell.left = Math.min(cell.left, piece.left);
  cell.right = Math.max(cell.right, piece.right);
  if (piece.size > cell.size) Object.assign(cell, { size: piece.size, baseline: piece.baseline });
}

/** Brings together the cells of a table that was drawn a column at a time. */
function joinRows(lines: Line[]): Line[] {
  const joined: Line[] = [];
  const rowsByBaseline = new Map<number, Line>();
  for (const [index, line] of lines.entries()) {
    if (isInProse(lines, index)) {
      joined.push(closeUp(line));
      continue;
    }
    const baseline = Math.round(line[0].baseline);
    const row = rowsByBaseline.get(baseline);
    if (row && line.every((cell) => fitsInto(row, cell))) {
      row.push(...line);
      row.sort((a, b) => a.left - b.left);
    } else {
      joined.push(line);
      rowsByBaseline.set(baseline, line);
    }
  }
  return joined;
}

/** Justified prose can stretch a space as wide as the gap between two cells. */
function closeUp([first, ...rest]: Line): Line {
  const line: Line = [first];
  for (const piece of rest) {
    const cell = line.at(-1) ?? first;
    if (gapBetween(cell, piece) < JUSTIFIED_GAP) extend(cell, piece);
    else line.push(piece);
  }
  return line;
}

function fitsInto(row: Line, cell: Piece): boolean {
  return row.every((other) => onOneLine(other, cell) && gapBetween(other, cell) > 0);
}

/** True where two of the nearby lines of a column are long: a lone title does not make prose. */
function isInProse(lines: Line[], index: number): boolean {
  const [start] = lines[index] as Line;
  const nearby = lines.slice(Math.max(0, index - 2), index + 3);
  const long = nearby.filter(([first, second]) => {
    const inColumn = Math.abs(first.left - start.left) < SAME_COLUMN_INDENT * start.size;
    return inColumn && !second && isLong(first.text);
  });
  return long.length >= 2;
}

function isLong(text: string): boolean {
  const ideographs = text.match(/\p{Ideographic}/gu)?.length ?? 0;
  return text.split(' ').length >= MIN_PROSE_WORDS || ideographs >= MIN_PROSE_IDEOGRAPHS;
}
