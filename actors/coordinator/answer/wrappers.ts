import type { Asked } from './asked.js';
import { isNumber } from './numerals.js';
import { anyOf } from './words.js';

const MAX_LAYERS = 6;
const ZERO_WIDTH_SPACE = /[\u200b\u2060]/g;

/** Markup, which is no part of any answer. Each pattern holds the text inside it. */
const MARKUP = [
  /^```(?:[\w+-]*\n)?([^`]+)```$/,
  /^`([^`]+)`\.?$/,
  /^\*\*\*?(?![/.\s])([^*]+)\*?\*\*\.?$/,
];

/** Signs that usually wrap an answer, but are part of it where every sign counts. */
const DECORATION = [
  /^\*(-?\d[\d.,]*)\*\.?$/,
  /^_{1,2}(-?\d[\d.,]*)_{1,2}\.?$/,
  /^#{1,6} (-?\d[\d.,]*)$/,
  /^<(?:b|strong|code)>(-?\d[\d.,]*)<\/(?:b|strong|code)>$/,
  /^"([^"]+)"\.?$/,
  /^'([^']{2,}|\d)'\.?$/,
  /^“([^“”]+)”\.?$/,
  /^‘([^‘]+)’\.?$/,
  /^«([^«»]+)»\.?$/,
  /^「([^「」]+)」。?$/,
  /^\$\$?([^$]*[^$\s,;-])\$?\$\.?$/,
  /^\\[[(](.+)\\[\])]\.?$/s,
  /^\\(?:boxed|text|textbf|mathrm|mathbf)\{((?:[^{}]|\{[^{}]*\})+)\}$/,
];

/** Outside a list the scorer ignores these asterisks, so they are left in case they count. */
const ITALIC_ITEM = /^\*(\p{Lu}[^*]*)\*$/u;

const ENCLOSED_COUNT = /^[[({<]\d+[\])}>]$/;
const BRACKETS = /^\[([^[\]]+)\]\.?$/;
const TUPLE_OF_STRINGS = /^\((['"][^()]+['"])\)$/;
const BRACKETS_MAY_COUNT = anyOf(`
  brackets? json array vector matrix interval range python code script program function print\\w*
  output returns? repr citation footnote notation format(?:ted)? ipa phonetic\\w*`);

/** Takes off the markup, quotation marks and brackets around a whole answer. */
export function unwrap(text: string, asked: Asked): string {
  let answer = (asked.isLiteral ? text : text.replace(ZERO_WIDTH_SPACE, '')).trim() || text.trim();
  for (let layer = 0; layer < MAX_LAYERS; layer++) {
    const inner = insideOneLayer(answer, asked)?.trim();
    if (!inner) break;
    answer = inner;
  }
  return answer;
}

function insideOneLayer(text: string, asked: Asked): string | undefined {
  const inside = (patterns: RegExp[]): string | undefined =>
    patterns.map((pattern) => pattern.exec(text)?.[1]).find(Boolean);

  if (asked.isCount && ENCLOSED_COUNT.test(text)) return text.slice(1, -1);
  if (asked.isLiteral) {
    const isAboutMarkup = anyOf('markdown syntax asterisks backticks globs?').test(asked.text);
    return isAboutMarkup ? undefined : inside(MARKUP);
  }
  const bracketed = inside([BRACKETS, TUPLE_OF_STRINGS]);
  if (bracketed === undefined) {
    return inside([...MARKUP, ...DECORATION, ...(asked.isList ? [ITALIC_ITEM] : [])]);
  }
  if (BRACKETS_MAY_COUNT.test(asked.text)) return undefined;
  return asked.isList || isNumber(bracketed) ? bracketed : undefined;
}
