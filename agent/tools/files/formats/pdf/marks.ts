// A PDF has no bold, struck or ticked text. It has letters drawn twice, lines across them, and
// shapes in squares.
import type { Drawing, Shape } from './drawing.js';
import { Bands, covers, heightOf, widthOf, type Box, type Glyph } from './geometry.js';
import { withLatePiecesPlaced } from './order.js';

// Distances are in units of the font's size, unless they say otherwise.
const OVERPRINT = { ofSize: 0.15, ofWidth: 0.45, bandPoints: 8 };
const STRIKE_HEIGHT = { min: 0.17, max: 0.52 };
const BAR_HEIGHT = { min: 0.6, max: 1.4 };
/** A longer line belongs to a table or a chart. */
const MAX_OVERHANG = 0.8;
const MAX_FONT_POINTS = 40;
const TICK_BOX_POINTS = { min: 6, max: 22, slack: 1.5 };
const BOX_SIDE_POINTS = 1;
const MAX_LABEL_POINTS = 150;
/** A page with more squares is a chart or a map. */
const MAX_TICK_BOXES = 500;

/** A page's glyphs, with what the rest of its drawing says of them. */
export class PageText {
  private readonly kept: Glyph[];
  private readonly upright: Bands<Glyph>;
  private readonly beside = new Map<Glyph, Glyph[]>();

  constructor(drawing: Drawing) {
    this.upright = new Bands(drawing.page);
    revealOnBackgrounds(drawing);
    this.kept = withLatePiecesPlaced(withoutOverprint(drawing.glyphs), drawing.page);
    for (const glyph of this.kept) if (glyph.angle === 0) this.upright.add(glyph, glyph.baseline);
    for (const rule of drawing.rules) if (widthOf(rule) > heightOf(rule)) this.markAlong(rule);
    for (const [box, mark] of tickBoxes(drawing.shapes)) {
      if (this.within(box).length === 0) this.place(box, mark);
    }
  }

  get glyphs(): Glyph[] {
    if (this.beside.size === 0) return this.kept;
    return this.kept.flatMap((glyph) => this.beside.get(glyph) ?? glyph);
  }

  within(box: Box): Glyph[] {
    const near = this.upright.near(box.bottom - MAX_FONT_POINTS / 3, box.top);
    return near.filter((glyph) => covers(box, glyph)).sort(inReadingOrder);
  }

  /** Puts text beside the nearest glyph on the box's line, which is its label. False if there is none. */
  place(box: Box, text: string): boolean {
    const distanceTo = (glyph: Glyph): number =>
      Math.max(box.left - glyph.right, glyph.left - box.right);
    const reach = {
      ...box,
      left: box.left - MAX_LABEL_POINTS,
      right: box.right + MAX_LABEL_POINTS,
    };
    // A blank to write on is not a label.
    const [label] = this.within(reach)
      .filter((glyph) => !covers(box, glyph))
      .sort((a, b) => distanceTo(a) - distanceTo(b));
    if (!label) return false;

    const { baseline, size } = label;
    // Past the box's own sides, which would pass for a table's lines.
    const [left, right] = [box.left - BOX_SIDE_POINTS, box.right + BOX_SIDE_POINTS];
    const placed = { text, left, right, baseline, size, angle: 0, followsSpace: true };
    const group = [...(this.beside.get(label) ?? [label]), placed].sort((a, b) => a.left - b.left);
    if (label.left > left) label.followsSpace = true;
    this.beside.set(label, group);
    return true;
  }

  private markAlong(rule: Box): void {
    const y = (rule.bottom + rule.top) / 2;
    const near = this.upright.near(y - MAX_FONT_POINTS / 2, y);
    const below = ({ min, max }: typeof STRIKE_HEIGHT): Glyph[] => {
      const found = near.filter(({ left, right, baseline, size }) => {
        const [middle, height] = [(left + right) / 2, (y - baseline) / size];
        return height > min && height < max && middle > rule.left && middle < rule.right;
      });
      const fits =
        found.some(({ left, size }) => left - rule.left < MAX_OVERHANG * size) &&
        found.some(({ right, size }) => rule.right - right < MAX_OVERHANG * size);
      return fits ? found : [];
    };
    for (const glyph of below(STRIKE_HEIGHT)) glyph.isStruck = true;
    for (const glyph of below(BAR_HEIGHT)) glyph.isUnderBar = true;
  }
}

function inReadingOrder(a: Glyph, b: Glyph): number {
  return Math.abs(a.baseline - b.baseline) > a.size / 2 ? b.baseline - a.baseline : a.left - b.left;
}

/** White text shows on colour, and invisible text on a picture is what OCR made of it. */
function revealOnBackgrounds({ glyphs, shapes, pictures, page }: Drawing): void {
  const faint = glyphs.filter(({ isHidden }) => isHidden);
  if (faint.length === 0) return;
  const backgrounds = new Bands<Box>(page);
  for (const box of [
    ...pictures,
    ...shapes.filter((shape) => shape.isColoured || shape.isStroked),
  ]) {
    backgrounds.add(box, box.bottom, box.top);
  }
  for (const glyph of faint) {
    const isOnNothing = !backgrounds
      .near(glyph.baseline + glyph.size / 3)
      .some((box) => covers(box, glyph));
    glyph.isHidden = isOnNothing && glyph.angle === 0 && faint.length < glyphs.length;
  }
}

/** Fake bold and shadows draw each letter again, a little to one side. */
function withoutOverprint(glyphs: Glyph[]): Glyph[] {
  const seen = new Map<number, Glyph[]>();
  const keyOf = (glyph: Glyph, shift: number): number =>
    Math.floor((glyph.baseline + shift) / OVERPRINT.bandPoints) * 0x10000 +
    glyph.text.charCodeAt(0);

  return glyphs.filter((glyph) => {
    const reach = OVERPRINT.ofSize * glyph.size;
    const sideways = Math.min(reach, OVERPRINT.ofWidth * (glyph.right - glyph.left));
    const isTwin = (other: Glyph): boolean =>
      Math.abs(other.left - glyph.left) <= sideways &&
      Math.abs(other.baseline - glyph.baseline) <= reach &&
      other.text === glyph.text &&
      other.angle === glyph.angle;
    const [low, high] = [keyOf(glyph, -reach), keyOf(glyph, reach)];
    const twin =
      seen.get(low)?.find(isTwin) ?? (low === high ? undefined : seen.get(high)?.find(isTwin));
    if (twin) {
      twin.isHidden &&= glyph.isHidden;
      return false;
    }
    const key = keyOf(glyph, 0);
    if (!seen.get(key)?.push(glyph)) seen.set(key, [glyph]);
    return true;
  });
}

/** Small squares and circles, if any has a mark in it: empty ones alone may be bullets. */
function tickBoxes(shapes: Shape[]): [Box, string][] {
  const { min, max, slack } = TICK_BOX_POINTS;
  const small = shapes.filter((shape) => Math.max(widthOf(shape), heightOf(shape)) <= max);
  const squares = small.filter(
    (shape) =>
      !shape.isSlanted &&
      widthOf(shape) >= min &&
      Math.abs(widthOf(shape) - heightOf(shape)) < slack,
  );
  if (squares.length > MAX_TICK_BOXES) return [];
  const holds = (outer: Box, inner: Box): boolean =>
    inner.left > outer.left - slack &&
    inner.right < outer.right + slack &&
    inner.bottom > outer.bottom - slack &&
    inner.top < outer.top + slack;

  const boxes: [Box, string][] = [];
  for (const square of squares.sort((a, b) => widthOf(b) - widthOf(a))) {
    if (boxes.some(([box]) => holds(box, square))) continue;
    const parts = small.filter((shape) => holds(square, shape));
    const isTicked = parts.some(
      (part) => part.isSlanted || (part.isColoured && widthOf(part) < widthOf(square) - 2 * slack),
    );
    const isEmpty = parts.some((part) => part.isStroked) && !parts.some((part) => part.isColoured);
    if (isTicked || isEmpty) boxes.push([square, isTicked ? '[x]' : '[ ]']);
  }
  return boxes.some(([, mark]) => mark === '[x]') ? boxes : [];
}
