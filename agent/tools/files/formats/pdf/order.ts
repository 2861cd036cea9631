// Some text is drawn long after its line: a power that a style sheet moved, or a sign from another
// font. Left where it was drawn, 10⁶ would read as 10.
import { Bands, type Box, type Glyph } from './geometry.js';
import { SCRIPT_SIZE, WORD_GAP } from './words.js';

// Distances are in units of the font's size.
const MAX_SPACE = 0.6;
const SAME_BASELINE = 0.1;
const MAX_SCRIPT_RISE = 0.6;

/** Room in a line: between two glyphs, or at one of its ends. */
interface Opening {
  before?: Glyph;
  after?: Glyph;
  pieces: Glyph[][];
}

/** The glyphs in the order drawn, but with each late piece in the room that was left for it. */
export function withLatePiecesPlaced(glyphs: Glyph[], page: Box): Glyph[] {
  const openings = new Bands<Opening>(page);
  const order: (Glyph | Opening)[] = [];
  const open = (before: Glyph | undefined, after: Glyph | undefined): void => {
    const opening = { before, after, pieces: [] };
    openings.add(opening, ((before ?? after) as Glyph).baseline);
    order.push(opening);
  };

  let last: Glyph | undefined;
  for (const piece of piecesOf(glyphs)) {
    const { baseline, size } = piece[0] as Glyph;
    const home = openings.near(baseline - size, baseline + size).find((each) => fits(piece, each));
    if (home) {
      home.pieces.push(piece);
      continue;
    }
    for (const glyph of piece) {
      if (!last || !goesOn(last, glyph)) {
        if (last) open(last, undefined);
        open(undefined, glyph);
      } else if (distance(last, glyph) > WORD_GAP) open(last, glyph);
      order.push((last = glyph));
    }
    // The page's last line has an end too, and the next piece may belong there.
    open(last, undefined);
  }

  const placed: Glyph[] = [];
  for (const item of order) {
    if (!('pieces' in item)) placed.push(item);
    else for (const glyph of item.pieces.sort(byStart).flat()) placed.push(glyph);
  }
  return placed;
}

function byStart([a]: Glyph[], [b]: Glyph[]): number {
  return (a as Glyph).left - (b as Glyph).left;
}

/** The stretches that were drawn without a jump. */
function piecesOf(glyphs: Glyph[]): Glyph[][] {
  const pieces: Glyph[][] = [];
  let last: Glyph | undefined;
  for (const glyph of glyphs) {
    if (last && goesOn(last, glyph) && distance(last, glyph) < MAX_SPACE) {
      pieces.at(-1)?.push(glyph);
    } else pieces.push([glyph]);
    last = glyph;
  }
  return pieces;
}

function distance(before: Glyph, after: Glyph): number {
  return (after.left - before.right) / Math.max(before.size, after.size);
}

function riseBetween(a: Glyph, b: Glyph): number {
  if (a.angle !== b.angle) return Infinity;
  return Math.abs(a.baseline - b.baseline) / Math.max(a.size, b.size);
}

function goesOn(before: Glyph, after: Glyph): boolean {
  return riseBetween(before, after) < MAX_SCRIPT_RISE && distance(before, after) > -MAX_SPACE;
}

function fits(piece: Glyph[], { before, after }: Opening): boolean {
  const [first, last] = [piece[0] as Glyph, piece.at(-1) as Glyph];
  const left = before ? distance(before, first) : Infinity;
  const right = after ? distance(last, after) : Infinity;
  const gap = Math.min(left, right);
  if (gap < -WORD_GAP || gap > MAX_SPACE) return false;

  const neighbour = (left < right ? before : after) as Glyph;
  const rise = riseBetween(neighbour, first);
  // Level text beyond a line's end is the next column.
  if (rise < SAME_BASELINE) return before !== undefined && after !== undefined;
  return rise < MAX_SCRIPT_RISE && first.size < SCRIPT_SIZE.max * neighbour.size;
}
