import type { Run } from '../../../../text/notation.js';

export type Matrix = readonly [a: number, b: number, c: number, d: number, x: number, y: number];

/** In points from the lower left corner of the page as it is shown. */
export interface Box {
  left: number;
  bottom: number;
  right: number;
  top: number;
}

/** Measured along and across the text's own direction, so that turned text reads the same. */
export interface Span {
  left: number;
  right: number;
  baseline: number;
  size: number;
  /** In whole degrees. */
  angle: number;
}

export interface Glyph extends Span, Run {
  /** Whether a space was drawn before it. A gap alone may part words or columns. */
  followsSpace: boolean;
  /** Whether a short line lies just above it, as in a fraction. */
  isUnderBar?: boolean;
}

export const IDENTITY: Matrix = [1, 0, 0, 1, 0, 0];

/** The matrix that applies `inner`, then `outer`. */
export function multiply(outer: Matrix, inner: Matrix): Matrix {
  return [
    outer[0] * inner[0] + outer[2] * inner[1],
    outer[1] * inner[0] + outer[3] * inner[1],
    outer[0] * inner[2] + outer[2] * inner[3],
    outer[1] * inner[2] + outer[3] * inner[3],
    outer[0] * inner[4] + outer[2] * inner[5] + outer[4],
    outer[1] * inner[4] + outer[3] * inner[5] + outer[5],
  ];
}

/** The box around some points, given as x, y, x, y and so on. */
export function boxAround(points: ArrayLike<number>, matrix: Matrix): Box {
  const box = { left: Infinity, bottom: Infinity, right: -Infinity, top: -Infinity };
  for (let at = 0; at + 1 < points.length; at += 2) {
    const x = points[at] as number;
    const y = points[at + 1] as number;
    const across = matrix[0] * x + matrix[2] * y + matrix[4];
    const up = matrix[1] * x + matrix[3] * y + matrix[5];
    box.left = Math.min(box.left, across);
    box.right = Math.max(box.right, across);
    box.bottom = Math.min(box.bottom, up);
    box.top = Math.max(box.top, up);
  }
  return box;
}

export const widthOf = (box: Box): number => box.right - box.left;
export const heightOf = (box: Box): number => box.top - box.bottom;

/** In units of the font's size, and in either order, since some text is drawn backwards. */
export function gapBetween(a: Span, b: Span): number {
  return Math.max(b.left - a.right, a.left - b.right) / Math.max(a.size, b.size);
}

/** Whether the middle of an upright glyph is in the box. */
export function covers(box: Box, { left, right, baseline, size }: Span): boolean {
  const x = (left + right) / 2;
  const y = baseline + size / 3;
  return x >= box.left && x <= box.right && y >= box.bottom && y <= box.top;
}

const BAND_POINTS = 16;

/** Finds a page's things by their height on it, so that no search passes over all of them. */
export class Bands<Item> {
  private readonly bands = new Map<number, Item[]>();

  constructor(private readonly page: Box) {}

  add(item: Item, bottom: number, top = bottom): void {
    for (let band = this.bandOf(bottom); band <= this.bandOf(top); band++) {
      const items = this.bands.get(band);
      if (items) items.push(item);
      else this.bands.set(band, [item]);
    }
  }

  /** All that is between these heights, and some that is near. */
  near(bottom: number, top = bottom): readonly Item[] {
    const first = this.bandOf(bottom);
    let items = this.bands.get(first) ?? [];
    for (let band = first + 1; band <= this.bandOf(top); band++) {
      items = items.concat(this.bands.get(band) ?? []);
    }
    return items;
  }

  private bandOf(height: number): number {
    return Math.floor(Math.min(Math.max(height, 0), this.page.top) / BAND_POINTS);
  }
}
