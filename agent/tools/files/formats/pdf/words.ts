// Turns the glyphs of one line or cell into text, with spaces, powers and accents.
import { runsToText, type Run } from '../../../../text/notation.js';
import { gapBetween, type Glyph } from './geometry.js';

// Distances are in units of the font's size.
export const WORD_GAP = 0.13;
/** Some programs draw a space and then move back over it. */
export const MIN_SPACE = 0.03;
/** Text below `min` is no script: it stands beside a drop capital. */
export const SCRIPT_SIZE = { min: 0.4, max: 0.9 };
const SCRIPT_RISE = { super: 0.18, sub: -0.07, atFullSize: 0.22 };
const MAX_LEADING_SCRIPT = 6;
const RIGHT_TO_LEFT = /(?!\p{N})[\u0590-\u08ff]/u;
const LEFT_TO_RIGHT = /(?![\u0590-\u08ff])\p{L}|\p{N}/u;
/** TeX draws an accent and then the letter under it. */
const ACCENTS = new Map(
  [...'`´ˆ˜¯˘˙¨˚˝ˇ'].map((accent, at) => [
    accent,
    '\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c'.charAt(at),
  ]),
);

export function isWordBreak(before: Glyph, glyph: Glyph): boolean {
  return gapBetween(before, glyph) > (glyph.followsSpace ? MIN_SPACE : WORD_GAP);
}

export function hasRightToLeft(glyphs: Glyph[]): boolean {
  return glyphs.some(({ text }) => text.charCodeAt(0) >= 0x590 && RIGHT_TO_LEFT.test(text));
}

/** Hebrew and Arabic must be given from left to right. */
export function textOf(glyphs: Glyph[]): string {
  const runs = runsOf(glyphs);
  if (hasRightToLeft(glyphs)) return runsToText(inLogicalOrder(runs)).normalize();
  const isPlain = !runs.some((run) => run.script ?? run.link ?? (run.isStruck || run.isHidden));
  let text = '';
  if (isPlain) for (const run of runs) text += run.text;
  return (isPlain ? text : runsToText(runs)).normalize();
}

function runsOf(glyphs: Glyph[]): Run[] {
  const runs: Run[] = [];
  let base = firstBase(glyphs);
  let before: Glyph | undefined;
  for (const glyph of glyphs) {
    const last = runs.at(-1);
    const isSpaced = before !== undefined && isWordBreak(before, glyph);
    const script = scriptOf(glyph, base ?? glyph, isSpaced);
    const run = script ? { ...glyph, script } : glyph;
    if (!script) base = glyph;

    const accent = before && gapBetween(before, glyph) < -WORD_GAP && ACCENTS.get(before.text);
    if (accent) {
      runs.splice(-1, 1, { ...run, text: run.text.replace('ı', 'i') + accent });
    } else {
      if (last?.script === 'super' && script === 'sub' && glyph.isUnderBar) {
        runs.push({ text: '/' });
      } else if (last && isSpaced) runs.push(spaceBetween(last, run));
      else if (before && script && last?.script === script) runs.push(...stepIn(run, before));
      runs.push(run);
    }
    before = glyph;
  }
  return runs;
}

/** Where a script takes a script of its own, or goes on after one: 2^(2^3) is not 2^23. */
function stepIn(glyph: Glyph, before: Glyph): Run[] {
  const inner = glyph.size < SCRIPT_SIZE.max * before.size && scriptOf(glyph, before, false);
  if (inner) return [{ ...glyph, text: inner === 'super' ? '^' : '_' }];
  const isOver = before.size < SCRIPT_SIZE.max * glyph.size && /\d/.test(glyph.text);
  return isOver ? [{ ...glyph, text: ' ' }] : [];
}

/** A line may open with a script, as ¹⁴C and footnotes do. */
function firstBase(glyphs: Glyph[]): Glyph | undefined {
  const [first] = glyphs;
  const opening = glyphs.slice(1, MAX_LEADING_SCRIPT);
  return opening.find((glyph) => first && first.size < SCRIPT_SIZE.max * glyph.size) ?? first;
}

function scriptOf(glyph: Glyph, base: Glyph, isSpaced: boolean): Run['script'] {
  const rise = (glyph.baseline - base.baseline) / base.size;
  const size = glyph.size / base.size;
  if (size < SCRIPT_SIZE.min || size > 1 / SCRIPT_SIZE.max) return undefined;
  if (size > SCRIPT_SIZE.max) {
    const isShifted = !isSpaced && Math.abs(rise) > SCRIPT_RISE.atFullSize;
    if (!isShifted || !/\d/.test(glyph.text)) return undefined;
  }
  if (rise > SCRIPT_RISE.super) return 'super';
  return rise < SCRIPT_RISE.sub ? 'sub' : undefined;
}

/** It has the marks that both its neighbours have. */
function spaceBetween(before: Run, after: Run): Run {
  return {
    text: ' ',
    script: before.script === after.script ? before.script : undefined,
    link: before.link === after.link ? before.link : undefined,
    isStruck: before.isStruck && after.isStruck,
    isHidden: before.isHidden && after.isHidden,
  };
}

/** From left to right on the page, to the order in which Hebrew and Arabic are written. */
function inLogicalOrder(runs: Run[]): Run[] {
  const count = (script: RegExp): number => runs.filter(({ text }) => script.test(text)).length;
  if (count(RIGHT_TO_LEFT) * 2 < count(LEFT_TO_RIGHT)) {
    return withReversed(runs, RIGHT_TO_LEFT, LEFT_TO_RIGHT);
  }
  return withReversed(runs.toReversed(), LEFT_TO_RIGHT, RIGHT_TO_LEFT);
}

/** Reverses each stretch that starts and ends in `script`, and has nothing of `other`. */
function withReversed(runs: Run[], script: RegExp, other: RegExp): Run[] {
  const kinds = runs.map(({ text }) => (script.test(text) ? 's' : other.test(text) ? 'o' : ' '));
  const result = [...runs];
  for (const { index, 0: stretch } of kinds.join('').matchAll(/s(?:[s ]*s)?/g)) {
    for (let at = 0; at < stretch.length; at++) {
      result[index + at] = runs[index + stretch.length - 1 - at] as Run;
    }
  }
  return result;
}
