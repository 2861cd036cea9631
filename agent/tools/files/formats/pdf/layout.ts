// A PDF holds placed glyphs, not lines. They are taken in the order drawn, which keeps columns of
// prose apart, and their positions decide only where lines and table cells begin.
import { tableRow } from '../format.js';
import type { Drawing } from './drawing.js';
import { Bands, gapBetween, heightOf, widthOf } from './geometry.js';
import type { Box, Glyph, Span } from './geometry.js';
import { hasRightToLeft, isWordBreak, SCRIPT_SIZE, textOf, WORD_GAP } from './words.js';

// Distances are in units of the font's size.
const SAME_LINE_RISE = 0.6;
const HIGH_SCRIPT_RISE = 1;
const MAX_ROW_PITCH = 2.5;
const CELL_GAP = 1;
const NARROW_CELL_GAP = 0.2;
/** In a table's row, a gap this wide with no space in it needs no other row to confirm it. */
const BARE_CELL_GAP = 0.4;
const JUSTIFIED_GAP = 2;
const SAME_EDGE = 0.02;
const SCRIPT_REACH = 4;
const SAME_COLUMN_INDENT = 3;
const NEARBY_ROWS = 3;
const MIN_PROSE_WORDS = 5;
/** For scripts that put no spaces between words. */
const MIN_PROSE_IDEOGRAPHS = 12;
const LIST_MARK = /^([•◦▪■●○–-]|\(?\w{1,3}[.)])$/u;

/** Where a word ends and the next one starts. */
interface Gap {
  before: Glyph;
  after: Glyph;
  width: number;
  isRuled: boolean;
  /** Whether it parts two cells. */
  isBorder: boolean;
}

interface DrawnLine {
  glyphs: Glyph[];
  gaps: Gap[];
}

interface Cell extends Span {
  text: string;
  /** Whether a line is drawn between it and the cell before. */
  isRuled: boolean;
}

/** The cells of one line; prose has only one. */
type Line = [Cell, ...Cell[]];

export function layOut(glyphs: Glyph[], { rules, page }: Drawing): string[] {
  const upright = new Bands<Box>(page);
  for (const rule of rules) {
    if (heightOf(rule) > widthOf(rule)) upright.add(rule, rule.bottom, rule.top);
  }
  const lines = linesOf(glyphs).map((line) => withGaps(line, upright));
  findNarrowBorders(lines);

  let columns: Cell[] = [];
  let rowAbove: Cell | undefined;
  return joinRows(lines.map(cellsOf)).map((drawn) => {
    const line = withRuledBlanks(drawn, upright);
    const aligned = alignTo(columns, line);
    const [first] = line;
    const goesOn = aligned !== undefined && isRightUnder(rowAbove, first);
    // Under two columns, a lone text is more often an indented line than a cell.
    const isLoneCell =
      goesOn && aligned[0] === '' && (columns.length > 2 || !/\p{L}/u.test(first.text));
    const isRow = line.length > 1 || (isLoneCell && !isLong(first.text));
    if (isRow || goesOn) rowAbove = first;
    if (!isRow) return first.text;
    if (!aligned) columns = widened(columns, line);
    return tableRow(aligned ?? line.map(({ text }) => text));
  });
}

/** One line of a cell. Its parts lie far from each other. */
export interface TextLine extends Span {
  parts: string[];
}

export function textLines(glyphs: Glyph[]): TextLine[] {
  const lines = linesOf(glyphs).map((line) => withGaps(line));
  findNarrowBorders(lines);
  return lines.map(cellsOf).map((cells) => {
    const right = Math.max(...cells.map((cell) => cell.right));
    return { ...cells[0], right, parts: cells.map(({ text }) => text) };
  });
}

function isRightUnder(above: Cell | undefined, cell: Cell): boolean {
  const drop = above ? above.baseline - cell.baseline : 0;
  return drop > 0 && drop < MAX_ROW_PITCH * cell.size;
}

/** In a row that upright lines divide, two lines with nothing between them hold an empty cell. */
function withRuledBlanks(line: Line, rules: Bands<Box>): Line {
  const [first] = line;
  const { baseline, size } = first;
  if (line.length === 1 || first.angle !== 0) return line;
  const edges = rules
    .near(baseline)
    .filter(({ bottom, top }) => bottom < baseline && top > baseline + size / 2)
    .map(({ left }) => left)
    .sort((a, b) => a - b);
  const isEnclosed = line.every(({ left }) => left > (edges[0] ?? Infinity));
  if (!isEnclosed && !line.some(({ isRuled }) => isRuled)) return line;
  const blanks = edges
    .slice(1)
    .map((right, index) => ({ ...first, text: '', left: edges[index] as number, right }))
    .filter((blank) => blank.right - blank.left > size)
    .filter((blank) => line.every((cell) => gapBetween(blank, cell) > -WORD_GAP));
  if (blanks.length === 0) return line;
  return [...line, ...blanks].sort((a, b) => a.left - b.left) as Line;
}

function linesOf(glyphs: Glyph[]): Glyph[][] {
  const lines: Glyph[][] = [];
  let line: Glyph[] = [];
  let base: Glyph | undefined;
  for (const glyph of glyphs) {
    if (base && (onOneLine(base, glyph) || isHighScript(base, line.at(-1) ?? base, glyph))) {
      line.push(glyph);
      base = nextBase(base, glyph);
    } else {
      lines.push((line = [glyph]));
      base = glyph;
    }
  }
  return lines.map((each) => (hasRightToLeft(each) ? each.sort((a, b) => a.left - b.left) : each));
}

/** A power of a power, or one in a formula, may stand higher than the rest of its line. */
function isHighScript(base: Glyph, before: Glyph, glyph: Glyph): boolean {
  const rise = (glyph.baseline - base.baseline) / base.size;
  return (
    glyph.size < SCRIPT_SIZE.max * base.size &&
    rise > 0 &&
    rise < HIGH_SCRIPT_RISE &&
    Math.abs(glyph.left - before.right) < WORD_GAP * base.size
  );
}

/** The last glyph that is no power or subscript. */
function nextBase(base: Glyph, glyph: Glyph): Glyph {
  const isScript =
    glyph.size < SCRIPT_SIZE.max * base.size && gapBetween(base, glyph) < SCRIPT_REACH;
  return isScript ? base : glyph;
}

function withGaps(glyphs: Glyph[], rules?: Bands<Box>): DrawnLine {
  const gaps: Gap[] = [];
  let before = glyphs[0] as Glyph;
  let base = before;
  for (const after of glyphs) {
    if (isWordBreak(before, after)) {
      // From the base too, since a subscript may start back under a long power.
      const width = Math.min(gapBetween(before, after), gapBetween(base, after));
      const isRuled = rules !== undefined && hasRuleBetween(before, after, rules);
      gaps.push({ before, after, width, isRuled, isBorder: isRuled || width > CELL_GAP });
    }
    base = nextBase(base, after);
    before = after;
  }
  return { glyphs, gaps };
}

function onOneLine(a: Span, b: Span): boolean {
  const [small, large] = [Math.min(a.size, b.size), Math.max(a.size, b.size)];
  const rise =
    Math.abs(a.baseline - b.baseline) / (small < SCRIPT_SIZE.min * large ? small : large);
  return rise < SAME_LINE_RISE && Math.abs(a.angle - b.angle) < 10;
}

function hasRuleBetween(before: Glyph, after: Glyph, rules: Bands<Box>): boolean {
  const { baseline, size, angle } = after;
  if (angle !== 0) return false;
  const isBetween = ({ left, right, bottom, top }: Box): boolean =>
    right >= before.right && left <= after.left && bottom < baseline && top > baseline + size / 2;
  return rules.near(baseline).some(isBetween);
}

/** Two columns may be no further apart than two words. The rows nearby tell them apart. */
function findNarrowBorders(lines: DrawnLine[]): void {
  const all = lines.flatMap(({ gaps }) => gaps);
  // Where spaces are drawn, a gap without one was left by placing two texts side by side.
  const drawsSpaces = all.some(({ after }) => after.followsSpace) && !lines.some(isUnspacedProse);
  const isBare = ({ after, width }: Gap): boolean => !after.followsSpace && width > NARROW_CELL_GAP;

  for (const [index, { gaps }] of lines.entries()) {
    const borders = bordersIn(gaps);
    const doubtful =
      drawsSpaces || borders > 0 ? gaps.filter((gap) => !gap.isBorder && isBare(gap)) : [];
    if (doubtful.length === 0) continue;
    const nearby = lines
      .slice(Math.max(0, index - NEARBY_ROWS), index + NEARBY_ROWS + 1)
      .filter((line) => (drawsSpaces ? line.gaps !== gaps : bordersIn(line.gaps) > borders))
      .flatMap((line) => line.gaps);
    for (const gap of doubtful) {
      const isWide = drawsSpaces && borders > 0 && gap.width > BARE_CELL_GAP;
      gap.isBorder =
        isWide ||
        nearby.some((other) =>
          drawsSpaces
            ? (other.isBorder || isBare(other)) && overlap(gap, other)
            : other.isBorder && shareEdge(gap, other),
        );
    }
  }
}

function bordersIn(gaps: Gap[]): number {
  return gaps.filter(({ isBorder }) => isBorder).length;
}

function isUnspacedProse({ gaps }: DrawnLine): boolean {
  const isWordGap = ({ before, after, width }: Gap): boolean =>
    !after.followsSpace && width < CELL_GAP / 2 && /^\p{Ll}+$/u.test(before.text + after.text);
  return gaps.length >= MIN_PROSE_WORDS && gaps.filter(isWordGap).length >= MIN_PROSE_WORDS;
}

function overlap(a: Gap, b: Gap): boolean {
  return a.before.right < b.after.left && b.before.right < a.after.left;
}

function shareEdge(a: Gap, b: Gap): boolean {
  const apart = [a.after.left - b.after.left, a.before.right - b.before.right];
  return apart.some((distance) => Math.abs(distance) < SAME_EDGE * a.after.size);
}

function cellsOf({ glyphs, gaps }: DrawnLine): Line {
  const cells: Cell[] = [];
  let start = 0;
  let isRuled = false;
  for (const gap of gaps.filter(({ isBorder }) => isBorder)) {
    cells.push(cellOf(glyphs.slice(start, (start = glyphs.indexOf(gap.after, start))), isRuled));
    isRuled = gap.isRuled;
  }
  cells.push(cellOf(glyphs.slice(start), isRuled));
  const line = cells as Line;
  const isListItem = line.length === 2 && !isRuled && LIST_MARK.test(line[0].text);
  return isListItem ? closeUp(line) : line;
}

function cellOf(glyphs: Glyph[], isRuled: boolean): Cell {
  let largest = glyphs[0] as Glyph;
  let { left, right } = largest;
  for (const glyph of glyphs) {
    left = Math.min(left, glyph.left);
    right = Math.max(right, glyph.right);
    if (glyph.size > largest.size) largest = glyph;
  }
  const { baseline, size, angle } = largest;
  return { text: textOf(glyphs), left, right, baseline, size, angle, isRuled };
}

/** An empty cell draws nothing, so a short row is placed under the last full rows, if it fits. */
function alignTo(columns: Cell[], line: Line): string[] | undefined {
  if (line.length >= columns.length) return undefined;
  const cells = columns.map(() => '');
  for (const cell of line) {
    const [column, another] = columns.filter((above) => gapBetween(above, cell) < 0);
    if (!column || another || cells[columns.indexOf(column)] !== '') return undefined;
    cells[columns.indexOf(column)] = cell.text;
  }
  return cells;
}

/** A column spans all its cells so far, since a heading and its numbers may keep to opposite sides. */
function widened(columns: Cell[], line: Line): Cell[] {
  if (columns.length !== line.length) return line;
  const wider = line.map((cell, index) => {
    const { left, right } = columns[index] as Cell;
    return { ...cell, left: Math.min(left, cell.left), right: Math.max(right, cell.right) };
  });
  const areApart = wider.every((cell, index) => cell.left > (wider[index - 1]?.right ?? -Infinity));
  return areApart ? wider : line;
}

/** Brings together the cells of a table that was drawn a column at a time. */
function joinRows(lines: Line[]): Line[] {
  const joined: Line[] = [];
  const rowsByBaseline = new Map<number, Line>();
  for (const [index, line] of lines.entries()) {
    if (isInProse(lines, index)) {
      joined.push(line.length > 1 && isInTable(lines, index) ? line : closeUp(line));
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
    if (piece.isRuled || gapBetween(cell, piece) >= JUSTIFIED_GAP) {
      line.push(piece);
    } else {
      cell.text += ` ${piece.text}`;
      cell.left = Math.min(cell.left, piece.left);
      cell.right = Math.max(cell.right, piece.right);
    }
  }
  return line;
}

function fitsInto(row: Line, cell: Cell): boolean {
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
  if (text.split(' ', MIN_PROSE_WORDS).length === MIN_PROSE_WORDS) return true;
  return (text.match(/\p{Ideographic}/gu)?.length ?? 0) >= MIN_PROSE_IDEOGRAPHS;
}

/** A table's first and last rows may have prose right beside them. */
function isInTable(lines: Line[], index: number): boolean {
  return [lines[index - 1], lines[index + 1]].some((line) => line?.length === lines[index]?.length);
}
