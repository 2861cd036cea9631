// The paragraphs, lists, tables and notes of every kind of document, as lines of text.
import { hidden, numeral, runsToText, type Run } from '../../../text/notation.js';
import { tableRow } from './format.js';

const MAX_LEVEL = 9;
const MAX_HEADING = 6;
/** Word allows 63 columns, and LibreOffice a few hundred. */
const MAX_COLUMNS = 1000;
/** Cells' edges this close, in twentieths of a point, are one line of the grid. */
export const SAME_EDGE_TWIPS = 120;
const TICK_OR_BOX = /^[✓✔✗✘☐☑☒◻□❑❒]$/;

export interface Layout {
  /** From 1. */
  heading?: number;
  /** How deep in a list, from 0. */
  level?: number;
  /** A bullet, or a number as it is printed. */
  marker?: string;
}

/** One line, or none for a paragraph without text. */
export function paragraph(runs: Run[], { heading, level = 0, marker }: Layout = {}): string[] {
  const text = runsToText(runs);
  if (text.trim() === '') return [];
  const indent = marker ? '  '.repeat(listLevel(level)) : '';
  const start = heading && heading > 0 ? `${'#'.repeat(Math.min(heading, MAX_HEADING))} ` : indent;
  return [start + (marker ? `${marker} ` : '') + text];
}

/** A formula, kept from joining the digits before it: 5 and 3/8 are not 53/8. */
export function apart(before: Run[], formula: string): string {
  return /^\d/.test(formula) && /\d$/.test(before.at(-1)?.text ?? '') ? ` ${formula}` : formula;
}

export function listLevel(level: string | number | undefined): number {
  return Math.min(Math.max(Math.trunc(Number(level)) || 0, 0), MAX_LEVEL);
}

/** A tick or a box says something about its item. Other bullets are decoration. */
export function bullet(sign: string): string {
  return TICK_OR_BOX.test(sign) ? sign : '-';
}

/** The current number at each level of one list. */
export class ListCounter {
  private readonly counts: (number | undefined)[] = [];

  /** Deeper levels start again, unless `goesOn` says otherwise. */
  advance(level: number, start: number, goesOn?: (deeper: number) => boolean): number {
    const count = (this.counts[level] ?? start - 1) + 1;
    this.counts[level] = count;
    for (let deeper = level + 1; deeper < this.counts.length; deeper++) {
      if (!goesOn?.(deeper)) this.restart(deeper);
    }
    return count;
  }

  /** A level that was skipped counts as begun: 1.1.1 is followed by 1.2. */
  current(level: number, start: number): number {
    return (this.counts[level] ??= start);
  }

  restart(level: number): void {
    this.counts[level] = undefined;
  }
}

/** Word processors go on from z to aa and bb. */
export function repeatedLetter(count: number, style: 'a' | 'A'): string {
  if (!(count >= 1 && count <= 26 * 30)) return String(count);
  return numeral(((count - 1) % 26) + 1, style).repeat(Math.ceil(count / 26));
}

/** One place in a table's grid. A place that a merged cell covers has no lines of its own. */
export interface Cell {
  lines: string[];
  columns?: number;
  rows?: number;
  /** For formats that mark the lower parts of a merged cell, and do not give its height. */
  continuesAbove?: boolean;
}

export function emptyCells(count: number): Cell[] {
  if (count > MAX_COLUMNS) throw new Error(`A table has over ${MAX_COLUMNS} columns.`);
  return Array.from({ length: count || 0 }, () => ({ lines: [] }));
}

/** Covered places are left empty, so later cells keep their columns. A last line lists merges. */
export function table(grid: Cell[][]): string[] {
  const areas: { row: number; column: number; rows: number; columns: number }[] = [];
  const latest: typeof areas = [];
  grid.forEach((cells, row) =>
    cells.forEach(({ rows = 1, columns = 1, continuesAbove }, column) => {
      const above = latest[column];
      if (continuesAbove && above) above.rows = row - above.row + 1;
      else areas.push((latest[column] = { row, column, rows, columns }));
    }),
  );
  const merges = areas
    .filter(({ rows, columns }) => rows > 1 || columns > 1)
    .map(
      (area) => `${span('row', area.row, area.rows)}, ${span('column', area.column, area.columns)}`,
    );
  const rows = grid.map((cells) => tableRow(cells.map(({ lines }) => lines.join('\n').trim())));
  return merges.length > 0 ? [...rows, `[Merged: ${merges.join('; ')}]`] : rows;
}

function span(unit: string, index: number, count: number): string {
  return count > 1 ? `${unit}s ${index + 1}-${index + count}` : `${unit} ${index + 1}`;
}

export function checkbox(isChecked: boolean): string {
  return isChecked ? '[x]' : '[ ]';
}

/** A word with its pronunciation, which is printed above it. */
export function ruby(base: string, reading: string): string {
  return reading.trim() === '' ? base : `${base}(${reading})`;
}

/** What text cannot show, such as `[Image: A cat](word/media/image1.png)`. */
export function named(kind: string, description?: string, path?: string): string {
  const words = description?.replace(/\s+/g, ' ').trim();
  return `[${kind}${words ? `: ${words}` : ''}]${path ? `(${path})` : ''}`;
}

/** Lines from outside the main flow, each saying where it is from. */
export function tagged(tag: string, lines: string[]): string[] {
  return lines.filter((line) => line !== '').map((line) => `[${tag}] ${line}`);
}

export function hiddenLines(lines: string[]): string[] {
  return lines.map((line) => hidden(line));
}

export function slideHeading(index: number, count: number, isHidden: boolean): string {
  return `[Slide ${index + 1} of ${count}${isHidden ? ', hidden' : ''}]`;
}

export function comment(lines: string[], author?: string, id?: string): string {
  const title = ['Comment', id, author && `by ${author}`].filter(Boolean).join(' ');
  return `[${title}] ${lines.join(' ').trim()}`;
}

/** Collects what follows a document's body: notes, comments, headers and footers. */
export class Appendix {
  private readonly notes: string[] = [];
  private readonly comments: string[] = [];
  private readonly margins = new Set<string>();

  /** Returns the mark to leave in the text. */
  addNote(label: string, lines: string[]): string {
    this.notes.push(`[^${label}]: ${lines.join(' ').trim()}`);
    return `[^${label}]`;
  }

  /** Returns the mark to leave in the text. */
  addComment(lines: string[], author?: string, id = String(this.comments.length)): string {
    this.comments.push(comment(lines, author, id));
    return `[Comment ${id}]`;
  }

  addMargin(kind: 'Header' | 'Footer', lines: string[]): void {
    for (const line of tagged(kind, lines)) this.margins.add(line);
  }

  after(body: string[]): string {
    const text = [...body, ...this.notes, ...this.comments, ...this.margins].join('\n');
    return text.trim() === '' ? '[The document has no text.]' : text;
  }
}
