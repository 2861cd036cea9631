// Finds the grids that a page's lines make, and the cells in them.
import { heightOf, widthOf, type Box } from './geometry.js';

/** In points. Lines this close touch. */
const REACH = 3;
/** In points. Lines this close are one double line. */
const DOUBLE_LINE = 6;
/** A page with more separate lines is a map or a chart. */
const MAX_STROKES = 600;
const MAX_PLACES = 10_000;

/** A level line at the height `at`, or an upright one at that distance from the left. */
interface Stroke {
  at: number;
  from: number;
  to: number;
}

/** One cell, which covers several places of the grid if it is merged. */
export interface Area extends Box {
  row: number;
  column: number;
  rows: number;
  columns: number;
}

export interface Grid extends Box {
  /** The cell at each place, by row from the top and then by column. */
  places: Area[][];
}

export function gridsOf(rules: Box[]): Grid[] {
  const upright = strokesOf(
    rules
      .filter((rule) => heightOf(rule) > widthOf(rule))
      .map(({ left, right, bottom, top }) => ({ at: (left + right) / 2, from: bottom, to: top })),
  );
  if (upright.length === 0) return [];
  const level = strokesOf(
    rules
      .filter((rule) => heightOf(rule) <= widthOf(rule))
      .map(({ left, right, bottom, top }) => ({ at: (bottom + top) / 2, from: left, to: right })),
  );
  if (level.length + upright.length > MAX_STROKES) return [];

  const grids: Grid[] = [];
  const unused = new Set(upright);
  for (const first of unused) {
    const [across, down] = [new Set<Stroke>(), new Set([first])];
    for (const stroke of down) {
      unused.delete(stroke);
      for (const crossing of level.filter((each) => !across.has(each) && meet(each, stroke))) {
        across.add(crossing);
        for (const other of unused) if (meet(crossing, other)) down.add(other);
      }
    }
    const grid = gridOf([...across], [...down]);
    if (grid) grids.push(grid);
  }
  return grids;
}

/** Most programs draw a table's line a cell at a time. */
function strokesOf(parts: Stroke[]): Stroke[] {
  let at = -Infinity;
  for (const part of parts.sort((a, b) => a.at - b.at)) {
    if (part.at - at > REACH) at = part.at;
    part.at = at;
  }
  const strokes: Stroke[] = [];
  for (const part of parts.sort((a, b) => a.at - b.at || a.from - b.from)) {
    const last = strokes.at(-1);
    if (last?.at === part.at && reaches(last, part.from)) last.to = Math.max(last.to, part.to);
    else strokes.push(part);
  }
  return strokes;
}

function reaches({ from, to }: Stroke, point: number): boolean {
  return point >= from - REACH && point <= to + REACH;
}

function meet(a: Stroke, b: Stroke): boolean {
  return reaches(a, b.at) && reaches(b, a.at);
}

/** Where the lines lie, in rising order. A table with no frame ends where the crossing lines do. */
function edgesOf(strokes: Stroke[], crossing: Stroke[]): number[] {
  const edges: number[] = [];
  for (const at of strokes.map((each) => each.at).sort((a, b) => a - b)) {
    if (at - (edges.at(-1) ?? -Infinity) > DOUBLE_LINE) edges.push(at);
  }
  const start = Math.min(...crossing.map(({ from }) => from));
  const end = Math.max(...crossing.map(({ to }) => to));
  if (start < Math.min(...edges) - DOUBLE_LINE) edges.unshift(start);
  if (end > Math.max(...edges) + DOUBLE_LINE) edges.push(end);
  return edges;
}

/** Undefined unless the lines make two rows and two columns, of cells that are all rectangles. */
function gridOf(level: Stroke[], upright: Stroke[]): Grid | undefined {
  const [xs, ys] = [edgesOf(upright, level), edgesOf(level, upright).reverse()];
  if (xs.length < 3 || ys.length < 3 || xs.length * ys.length > MAX_PLACES) return undefined;
  const isDrawn = (strokes: Stroke[], edge: number, middle: number): boolean =>
    strokes.some(
      ({ at, from, to }) => at >= edge && at <= edge + DOUBLE_LINE && from < middle && to > middle,
    );

  const places: Area[][] = [];
  for (let row = 0; row + 1 < ys.length; row++) {
    const areas: Area[] = [];
    for (let column = 0; column + 1 < xs.length; column++) {
      const [left, right] = xs.slice(column, column + 2) as [number, number];
      const [top, bottom] = ys.slice(row, row + 2) as [number, number];
      const beside = isDrawn(upright, left, (top + bottom) / 2) ? undefined : areas.at(-1);
      const above = isDrawn(level, top, (left + right) / 2) ? undefined : places.at(-1)?.[column];
      const area = above ??
        beside ?? { left, right, top, bottom, row, column, rows: 1, columns: 1 };
      area.rows = row - area.row + 1;
      area.columns = Math.max(area.columns, column - area.column + 1);
      Object.assign(area, { bottom, right: Math.max(area.right, right) });
      if (beside && beside !== area) return undefined;
      areas.push(area);
    }
    places.push(areas);
  }
  const covered = [...new Set(places.flat())].reduce((sum, at) => sum + at.rows * at.columns, 0);
  if (covered !== places.flat().length) return undefined;
  const [left, right, top, bottom] = [xs[0], xs.at(-1), ys[0], ys.at(-1)];
  return { left, right, top, bottom, places } as Grid;
}
