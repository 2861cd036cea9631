import type { Asked } from './asked.js';
import { BULLET } from './lists.js';
import { isNumber } from './numerals.js';
import { MIN_SENTENCE_WORDS, wordsOf } from './words.js';

export interface Extract {
  text: string;
  /** Whether the agent itself pointed at this text as its answer. */
  isMarked: boolean;
}

const MARKER =
  /(?:final[ _]answer|最终答案)[*_]{0,3}(?: ?[:：]| is\b:?| [-–—=] |(?=[ \t]{0,9}\n| \d))/gi;
const LESSER_MARKER = /^[#*_ ]{0,9}answer[*_]{0,3}[:：]/gim;
const TAG = /<(final[_-]?answer|answer)>/gi;
const BOX = '\\boxed{';
const TEMPLATE = /^[[<]?your (?:final )?answer(?: here)?[\]>]?\W{0,3}$/i;
const FENCE = /^(?:```|~~~)/;
const REMARK =
  /^(?:[(<]|-{3}|(?:note|sources?|confidence|explanation|reasoning)\W{0,3}:|(?:let|tell) me |(?:i )?hope th|feel free )/i;
const MAX_LABEL_CHARS = 20;
/** Only the last few markers are looked at, which keeps the work linear. */
const MAX_MARKERS = 8;

/** Finds the part of a reply that holds its answer, which may be all of it. */
export function extractAnswer(reply: string, asked: Asked): Extract {
  const visible = withoutThoughts(reply.replace(/\r\n?/g, '\n')).trim();
  const marked =
    afterMarker(visible, MARKER, asked) ??
    insideTag(visible) ??
    (asked.isLiteral ? undefined : (insideBox(visible) ?? insideJson(visible, asked))) ??
    (asked.isQuotation ? undefined : afterMarker(visible, LESSER_MARKER, asked));
  if (marked) return { text: insideTag(marked) ?? marked, isMarked: true };
  return { text: closingBlock(visible, asked) ?? visible, isMarked: false };
}

function withoutThoughts(reply: string): string {
  const end = reply.lastIndexOf('</think>');
  const rest = end < 0 ? reply : reply.slice(end + '</think>'.length);
  return rest.trim() ? rest : reply;
}

function afterMarker(reply: string, marker: RegExp, asked: Asked): string | undefined {
  const matches = [...reply.matchAll(marker)].slice(-MAX_MARKERS).reverse();
  const usable = matches.filter(isLabel);

  for (const { 0: found, index } of [...usable.filter(isDeliberate), ...usable]) {
    const lines = reply.slice(index + found.length).split('\n');
    lines[0] = withoutOpenEmphasis(lineUpTo(reply, index) + found, lines[0] ?? '');
    const answer = openingBlock(lines, asked);
    if (answer && !TEMPLATE.test(answer)) return answer;
  }
  return undefined;
}

/** With no colon or verb after them, the words are a marker only at the start of a line. */
function isLabel({ 0: found, index, input }: RegExpExecArray): boolean {
  return /(?:[:：=–—-] ?|is)$/i.test(found) || /^[ #*_]*$/.test(lineUpTo(input, index));
}

/** "Final answer" can also be part of a title, or of a remark that follows the real marker. */
function isDeliberate({ 0: found, index, input }: RegExpExecArray): boolean {
  const before = lineUpTo(input, index).slice(-MAX_LABEL_CHARS);
  const opensSentence = /(?:^|[.!?])[ #*_>]*$/.test(before);
  return found.startsWith('FINAL') || (opensSentence && /[:：]$/.test(found));
}

function lineUpTo(text: string, index: number): string {
  const before = text.slice(0, index);
  return before.slice(before.lastIndexOf('\n') + 1);
}

/** Emphasis that opens before the marker closes right after it, or at the end of the answer. */
function withoutOpenEmphasis(label: string, rest: string): string {
  const sign = /([*_`]{1,3})(?:final[ _])?answer ?[:：]$/i.exec(label.slice(-MAX_LABEL_CHARS))?.[1];
  if (!sign) return rest;
  if (rest.startsWith(sign)) return rest.slice(sign.length);
  const end = rest.lastIndexOf(sign);
  return end < 0 ? rest : rest.slice(0, end);
}

/** The answer at the start of these lines, without what the agent went on to say. */
function openingBlock(untrimmed: string[], asked: Asked): string {
  const all = untrimmed.map((line) => line.trim());
  const [first = '', ...rest] = all.slice(Math.max(0, all.findIndex(Boolean)));
  if (FENCE.test(first)) {
    const end = rest.findIndex((line) => FENCE.test(line));
    if (end >= 0) return rest.slice(0, end).join('\n').trim();
  }

  const block = [first];
  for (const line of rest) {
    const previous = block.at(-1) ?? '';
    const goesOn = /[,;:]$/.test(previous) || (BULLET.test(previous) && BULLET.test(line));
    if (line === '' && (goesOn || BULLET.test(previous))) continue;
    if (!goesOn && endsAnswer(previous, line, asked)) break;
    block.push(line);
  }
  return block.join('\n');
}

function endsAnswer(previous: string, line: string, asked: Asked): boolean {
  if (line === '' || FENCE.test(line) || REMARK.test(line) || BULLET.test(previous)) return true;
  if (isNumber(previous) && !isNumber(line)) return true;
  return !asked.isQuotation && wordsOf(line).length >= MIN_SENTENCE_WORDS;
}

function insideTag(reply: string): string | undefined {
  const tag = [...reply.matchAll(TAG)].at(-1);
  if (!tag) return undefined;
  const start = tag.index + tag[0].length;
  const end = reply.indexOf(`</${tag[1]}>`, start);
  return end < 0 ? undefined : reply.slice(start, end).trim() || undefined;
}

/** Several boxes may be several parts of an answer, so only a lone one counts. */
function insideBox(reply: string): string | undefined {
  const start = reply.indexOf(BOX) + BOX.length;
  if (start < BOX.length || reply.includes(BOX, start)) return undefined;
  let depth = 1;
  for (let end = start; end < reply.length; end++) {
    if (reply[end] === '{') depth++;
    if (reply[end] === '}' && --depth === 0) return reply.slice(start, end).trim() || undefined;
  }
  return undefined;
}

function insideJson(reply: string, asked: Asked): string | undefined {
  if (asked.contentWords.has('json')) return undefined;
  const field = /^\{\s*"(?:final_)?answer":\s*(?:"([^"\\]+)"|([\d.-]+))\s*\}$/.exec(reply);
  return field?.[1] ?? field?.[2];
}

/** What a last line ending in a colon introduces, or a number that stands alone at the end. */
function closingBlock(reply: string, asked: Asked): string | undefined {
  if (asked.isLiteral) return undefined;
  const lines = reply.split('\n').map((line) => line.trim());
  const last = lines.at(-1) ?? '';
  if (asked.isQuantity && lines.at(-2) === '' && isNumber(last.replaceAll('*', ''))) return last;

  const introductions = lines.filter((line) => line.endsWith(':'));
  const [introduction = ''] = introductions;
  if (introductions.length !== 1 || wordsOf(introduction).length < MIN_SENTENCE_WORDS) return;
  const rest = lines.slice(lines.indexOf(introduction) + 1).filter(Boolean);
  const isList = asked.isList && rest.every((line) => BULLET.test(line));
  const isOneLine = rest.length === 1 && !asked.isQuantity;
  return rest.length > 0 && (isList || isOneLine) ? rest.join('\n') : undefined;
}
