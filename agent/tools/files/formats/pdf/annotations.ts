// Links, form fields and comments lie over a page, and are no part of its own text.
import { boxAround, type Box, type Matrix } from './geometry.js';
import type { PageText } from './marks.js';
import { textOf } from './words.js';

const QUAD_NUMBERS = 8;
const QUOTED = new Map([
  ['Highlight', 'Highlighted'],
  ['Underline', 'Underlined'],
  ['Squiggly', 'Underlined'],
  ['Redact', 'Marked for redaction'],
]);
const DRAWN = new Set(['Stamp', 'Ink', 'Square', 'Circle', 'Line', 'Polygon', 'PolyLine']);

export interface AttachedFile {
  filename: string;
  content: Uint8Array | null;
}

export interface Annotation {
  subtype: string;
  rect: number[];
  quadPoints?: Float32Array | null;
  url?: string;
  unsafeUrl?: string;
  titleObj?: { str: string };
  contentsObj?: { str: string };
  /** What its appearance shows. */
  textContent?: string[];
  file?: AttachedFile;
  fieldName?: string;
  fieldType?: string;
  fieldValue?: string | string[] | null;
  /** The field's tooltip, which often says more than its name. */
  alternativeText?: string;
  checkBox?: boolean;
  radioButton?: boolean;
  exportValue?: string;
  buttonValue?: string | null;
  options?: { exportValue: string; displayValue: string }[];
}

/** Marks the text that an annotation is about. Returns what has no place in the text, as a line. */
export function annotate(text: PageText, annotation: Annotation, matrix: Matrix): string[] {
  const { subtype, rect, url, unsafeUrl, file } = annotation;
  const covered = (): ReturnType<PageText['within']>[] =>
    boxesOf(annotation, matrix).map((box) => text.within(box));

  if (subtype === 'Widget') {
    const field = fieldOf(annotation);
    return !field || text.place(boxAround(rect, matrix), field) ? [] : [field];
  }
  if (subtype === 'Link') {
    const address = url ?? unsafeUrl;
    if (!address) return [];
    const glyphs = covered().flat();
    for (const glyph of glyphs) glyph.link = address;
    return glyphs.length > 0 ? [] : [`[Link: ${address}]`];
  }
  // A pop-up repeats its parent's comment.
  if (subtype === 'Popup') return [];

  const lines = file ? [`[Attached here: ${file.filename}]`] : [];
  if (subtype === 'StrikeOut') for (const glyph of covered().flat()) glyph.isStruck = true;
  const label = QUOTED.get(subtype);
  if (label) lines.push(`[${label}: ${covered().map(textOf).join(' ')}]`);
  if (DRAWN.has(subtype)) lines.push(`[${subtype} drawn over the page, not shown.]`);
  return [...lines, ...commentOf(annotation)];
}

function boxesOf({ rect, quadPoints }: Annotation, matrix: Matrix): Box[] {
  if (!quadPoints?.length) return [boxAround(rect, matrix)];
  return Array.from({ length: quadPoints.length / QUAD_NUMBERS }, (_, index) =>
    boxAround(quadPoints.subarray(index * QUAD_NUMBERS, (index + 1) * QUAD_NUMBERS), matrix),
  );
}

function commentOf({ titleObj, contentsObj, textContent }: Annotation): string[] {
  const comment = contentsObj?.str || textContent?.join(' ');
  return comment ? [`[Comment${titleObj?.str ? ` by ${titleObj.str}` : ''}: ${comment}]`] : [];
}

function fieldOf(field: Annotation): string | undefined {
  const { fieldName, fieldValue, alternativeText: tooltip, options } = field;
  const name = tooltip && tooltip !== fieldName ? `${fieldName} (${tooltip})` : fieldName;
  if (field.checkBox || field.radioButton) {
    const own = field.exportValue ?? field.buttonValue;
    const isTicked = Boolean(fieldValue) && fieldValue !== 'Off' && (!own || fieldValue === own);
    const choice = own && (isTicked || field.radioButton) ? ` ${own}` : '';
    return `[Field ${name}: ${isTicked ? '[x]' : '[ ]'}${choice}]`;
  }
  if (field.fieldType === 'Sig') return `[Field ${name}: a place for a signature, not shown]`;
  const values = [fieldValue ?? []]
    .flat()
    .map((value) => options?.find((each) => each.exportValue === value)?.displayValue ?? value);
  const shown = values.join(', ') || field.textContent?.join(' ').trim();
  return shown ? `[Field ${name}: ${shown}]` : undefined;
}
