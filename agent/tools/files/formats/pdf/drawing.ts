// Follows the drawing operators that PDF.js parses. Its own text extraction joins whatever lies
// close together, and knows nothing of lines, colours or pictures.
import { OPS } from 'unpdf/pdfjs';
import { characterOf } from './characters.js';
import { boxAround, heightOf, IDENTITY, multiply, widthOf } from './geometry.js';
import type { Box, Glyph, Matrix } from './geometry.js';

const WHITE = '#ffffff';
const FILL_ONLY = 0;
const INVISIBLE = 3;
const GLYPH_UNITS = 1000;
const MAX_RULE_POINTS = 3.2;
/** In PDF.js's paths each code is followed by this many numbers: move, line, two curves, close. */
const PATH_NUMBERS = [2, 2, 6, 4, 0];
const LINE_TO = 1;
const CLOSE_PATH = 4;
const STROKES = new Set<unknown>([OPS.stroke, OPS.closeStroke]);
const FILLS = new Set<unknown>([OPS.fill, OPS.eoFill]);

export interface Font {
  name?: string;
  fontMatrix?: Matrix;
  bbox?: [number, number, number, number];
  isType3Font?: boolean;
  vertical?: boolean;
}

export interface Shape extends Box {
  isStroked: boolean;
  /** Whether it is filled with anything but white. */
  isColoured: boolean;
  isCurved: boolean;
  isSlanted: boolean;
}

export interface Drawing {
  page: Box;
  /** In the order drawn. `isHidden` is set on those that would not show on white paper. */
  glyphs: Glyph[];
  /** Thin lines, level or upright. */
  rules: Box[];
  shapes: Shape[];
  pictures: Box[];
  /** PDF.js stops at damage without a word. A text that was begun and never ended shows it. */
  endsInText?: boolean;
}

/** A number moves the pen back, in thousandths of the font's size. */
type Shown = number | { unicode: string; width: number; isSpace: boolean };

/** What is needed of a font, read once: PDF.js decodes each property whenever it is asked. */
export class Face {
  readonly isVertical: boolean;
  /** From a glyph's width to the font's size. */
  readonly unit: number;
  /** The height of the letters at size 1. Bitmap fonts may choose any. */
  readonly height: number;
  private readonly name: string;
  private readonly characters = new Map<string, string>();

  constructor({ name = '', fontMatrix, bbox, isType3Font, vertical }: Font = {}) {
    this.name = name.replace(/^[A-Z]{6}\+|[,-](Bold|Italic|Identity).*/g, '');
    this.isVertical = vertical === true;
    this.unit = fontMatrix?.[0] ?? 1 / GLYPH_UNITS;
    const height = isType3Font && bbox ? Math.abs((bbox[3] - bbox[1]) * this.unit) : 1;
    this.height = height > 3 || (height > 0 && height < 1 / 3) ? height : 1;
  }

  textOf(unicode: string): string {
    let text = this.characters.get(unicode);
    if (text === undefined) this.characters.set(unicode, (text = characterOf(unicode, this.name)));
    return text;
  }
}

/** One page's graphics state, and what has been drawn so far. */
export class Pen {
  readonly drawing: Drawing;
  private state = {
    matrix: IDENTITY,
    face: new Face(),
    size: 0,
    charSpacing: 0,
    wordSpacing: 0,
    stretch: 1,
    leading: 0,
    rise: 0,
    mode: FILL_ONLY,
    fill: '#000000',
  };
  private readonly saved: Pen['state'][] = [];
  private line = IDENTITY;
  /** How far the text has come since the start of `line`. */
  private advance = 0;
  private followsSpace = false;
  /** Pictures are left out undecoded. What stays of one is a transform that nothing is drawn with. */
  private hasUnusedTransform = false;

  constructor(
    page: Box,
    matrix: Matrix,
    private readonly faces: ReadonlyMap<string, Face>,
  ) {
    this.drawing = { page, glyphs: [], rules: [], shapes: [], pictures: [] };
    this.state.matrix = matrix;
  }

  follow(operators: number[], operands: unknown[]): Drawing {
    operators.forEach((operator, at) => this.apply(operator, (operands[at] ?? []) as never[]));
    this.restore();
    this.drawing.endsInText =
      operators.lastIndexOf(OPS.beginText) > operators.lastIndexOf(OPS.endText);
    return this.drawing;
  }

  private apply(operator: number, operands: never[]): void {
    const first = operands[0] as never;
    const second = operands[1] as never;
    switch (operator) {
      case OPS.showText:
        return this.show(first);
      case OPS.constructPath:
        return this.trace(first, second[0]);
      case OPS.save:
        return void this.saved.push({ ...this.state });
      case OPS.restore:
      case OPS.paintFormXObjectEnd:
        return this.restore();
      case OPS.transform:
        return this.transform(operands as unknown as Matrix);
      case OPS.paintFormXObjectBegin:
        this.saved.push({ ...this.state });
        return this.transform((first as Matrix | null) ?? IDENTITY);
      case OPS.shadingFill:
        return this.shade();
      case OPS.beginText:
        return this.startLine(IDENTITY);
      case OPS.setTextMatrix:
        return this.startLine([...(first as Matrix)]);
      case OPS.setLeadingMoveText:
        this.state.leading = -(second as number);
        return this.move(first, second);
      case OPS.moveText:
        return this.move(first, second);
      case OPS.nextLine:
        return this.move(0, -this.state.leading);
      case OPS.setFont:
        return this.setFont(first, second);
      case OPS.setGState:
        return fontsSetBy(operator, operands).forEach((font) => this.setFont(...font));
      default:
        return this.set(operator, first);
    }
  }

  private set(operator: number, value: never): void {
    const { state } = this;
    if (operator === OPS.setCharSpacing) state.charSpacing = value;
    else if (operator === OPS.setWordSpacing) state.wordSpacing = value;
    else if (operator === OPS.setHScale) state.stretch = value / 100;
    else if (operator === OPS.setLeading) state.leading = value;
    else if (operator === OPS.setTextRise) state.rise = value;
    else if (operator === OPS.setTextRenderingMode) state.mode = value;
    else if (operator === OPS.setFillRGBColor) state.fill = value;
    else if (operator === OPS.setFillColorN) state.fill = 'pattern';
  }

  private setFont(id: string, size: number): void {
    this.state.face = this.faces.get(id) ?? new Face();
    this.state.size = size;
  }

  private transform(matrix: Matrix): void {
    this.state.matrix = multiply(this.state.matrix, matrix);
    this.hasUnusedTransform = true;
  }

  private restore(): void {
    if (this.hasUnusedTransform) {
      this.drawing.pictures.push(boxAround([0, 0, 0, 1, 1, 0, 1, 1], this.state.matrix));
    }
    this.hasUnusedTransform = false;
    this.state = this.saved.pop() ?? this.state;
  }

  /** A gradient fills the clipping path, which is not followed, so it may be anywhere. */
  private shade(): void {
    const looks = { isStroked: false, isColoured: true, isCurved: false, isSlanted: false };
    this.drawing.shapes.push({ ...this.drawing.page, ...looks });
    this.hasUnusedTransform = false;
  }

  private startLine(matrix: Matrix): void {
    this.line = matrix;
    this.advance = 0;
  }

  private move(x: number, y: number): void {
    this.startLine(multiply(this.line, [1, 0, 0, 1, x, y]));
  }

  private show(items: Shown[]): void {
    const { face, size: fontSize, charSpacing, wordSpacing, mode, fill } = this.state;
    const { start, scale, baseline, size, angle, x, y, dx, dy } = this.textFrame();
    const { glyphs, page } = this.drawing;
    const isHidden = mode === INVISIBLE || (mode === FILL_ONLY && fill === WHITE);
    const direction = face.isVertical ? -1 : 1;
    this.hasUnusedTransform = false;

    for (const item of items) {
      if (typeof item === 'number') {
        this.advance -= (direction * item * fontSize) / GLYPH_UNITS;
        continue;
      }
      const at = this.advance;
      const width = face.isVertical ? fontSize : item.width * face.unit * fontSize;
      this.advance += width + direction * (charSpacing + (item.isSpace ? wordSpacing : 0));
      const text = face.textOf(item.unicode);
      if (text === ' ') this.followsSpace = true;
      else if (text !== '' && size > 0 && isOnPage(page, x + at * dx, y + at * dy, size)) {
        const left = start + at * scale;
        const right = left + width * scale;
        const { followsSpace } = this;
        glyphs.push({ text, left, right, baseline, size, angle, followsSpace, isHidden });
        this.followsSpace = false;
      }
    }
  }

  /** Where the line starts and which way it runs: on the page, and along its own direction. */
  private textFrame(): Record<FrameKey, number> {
    const { matrix, face, size, stretch, rise } = this.state;
    const [a, b, c, d, e, f] = multiply(matrix, this.line);
    const [x, y] = [e + c * rise, f + d * rise];
    const [dx, dy] = face.isVertical ? [-c, -d] : [a * stretch, b * stretch];
    const scale = Math.hypot(dx, dy) * Math.sign(size);
    const [cos, sin] = [dx / scale, dy / scale];
    return {
      x,
      y,
      dx,
      dy,
      scale,
      start: x * cos + y * sin,
      baseline: y * cos - x * sin,
      size: Math.abs((size * face.height * (a * d - b * c)) / Math.hypot(a, b)),
      angle: Math.round((Math.atan2(sin, cos) * 180) / Math.PI) || 0,
    };
  }

  private trace(paint: number, path: Float32Array | null): void {
    this.hasUnusedTransform = false;
    if (!path || paint === OPS.endPath) return;
    const { matrix, fill } = this.state;
    const { rules, shapes } = this.drawing;
    const isStroked = !FILLS.has(paint);
    const isColoured = !STROKES.has(paint) && fill !== WHITE;

    for (const { points, sides, isCurved } of figuresOf(path)) {
      const box = boxAround(points, matrix);
      const edges = sides.map((side) => boxAround(side, matrix));
      const isSlanted = !edges.every(isThin);
      if (isStroked) for (const edge of edges) if (isThin(edge)) rules.push(edge);
      if (!isThin(box)) shapes.push({ ...box, isStroked, isColoured, isCurved, isSlanted });
      else if (isColoured && !isStroked) rules.push(box);
    }
  }
}

type FrameKey = 'x' | 'y' | 'dx' | 'dy' | 'scale' | 'start' | 'baseline' | 'size' | 'angle';

/** The id and size of each font that an operator chooses. */
export function fontsSetBy(operator: number, operands: unknown): [id: string, size: number][] {
  if (operator === OPS.setFont) return [operands as [string, number]];
  if (operator !== OPS.setGState) return [];
  const [settings] = operands as [[string, [string, number]][]];
  return settings.filter(([key]) => key === 'Font').map(([, font]) => font);
}

function isOnPage({ right, top }: Box, x: number, y: number, margin: number): boolean {
  return x > -margin && x < right + margin && y > -margin && y < top + margin;
}

function isThin(box: Box): boolean {
  return Math.min(widthOf(box), heightOf(box)) <= MAX_RULE_POINTS;
}

interface Figure {
  points: number[];
  /** The two ends of each straight part. */
  sides: number[][];
  isCurved: boolean;
}

function figuresOf(path: Float32Array): Figure[] {
  const figures: Figure[] = [];
  for (let at = 0; at < path.length;) {
    const code = path[at++] as number;
    const given = Array.from(path.subarray(at, (at += PATH_NUMBERS[code] ?? 0)));
    const figure = figures.at(-1);
    if (code === 0 || !figure) {
      figures.push({ points: given, sides: [], isCurved: false });
      continue;
    }
    const points = code === CLOSE_PATH ? figure.points.slice(0, 2) : given;
    if (code === LINE_TO || code === CLOSE_PATH) {
      figure.sides.push(figure.points.slice(-2).concat(points));
    } else figure.isCurved = true;
    figure.points.push(...points);
  }
  return figures;
}
