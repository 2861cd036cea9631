import { ToolError } from '../tool.js';

const MAX_LINES_NAMED = 10;
const LINE_NUMBER = /^ *\d+\t/gm;

interface Replacement {
  from: string;
  to: string;
  isEverywhere: boolean;
}

interface Replaced {
  text: string;
  count: number;
  /** Where the first match begins. */
  line: number;
}

/** Matches the text as read_file shows it, where every line ends in LF, and keeps its own endings. */
export function replaceIn(original: string, replacement: Replacement): Replaced {
  const text = withLf(original);
  const from = withLf(replacement.from);
  const to = withLf(replacement.to);
  if (from === '') throw new ToolError('old_string is empty. To create a file, use write_file.');
  if (from === to) throw new ToolError('old_string and new_string are the same.');
  const starts = replacement.isEverywhere
    ? startsOf(text, from, from.length, Infinity)
    : startsOf(text, from, 1, MAX_LINES_NAMED + 1);
  const [first] = starts;
  if (first === undefined) throw new ToolError(`old_string was not found. ${hintFor(text, from)}`);
  if (starts.length > 1 && !replacement.isEverywhere) throw ambiguous(text, starts);

  // What both strings share is left alone, so that in a file of mixed endings it keeps its own.
  const { before, after } = sharedEnds(from, to);
  const added = to.slice(before, to.length - after);
  const place = placesIn(original);
  const endingAt = endingsIn(original);
  const parts: string[] = [];
  let done = 0;
  for (const start of starts) {
    const cut = place(start + before);
    parts.push(original.slice(done, cut), added.replaceAll('\n', endingAt(cut)));
    done = place(start + from.length - after);
  }
  parts.push(original.slice(done));
  return { text: parts.join(''), count: starts.length, line: lineAt(text, first) };
}

function withLf(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}

function startsOf(text: string, part: string, step: number, most: number): number[] {
  const starts: number[] = [];
  let at = text.indexOf(part);
  for (; at !== -1 && starts.length < most; at = text.indexOf(part, at + step)) starts.push(at);
  return starts;
}

function sharedEnds(from: string, to: string): { before: number; after: number } {
  const shorter = Math.min(from.length, to.length);
  let before = 0;
  while (before < shorter && from[before] === to[before]) before++;
  let after = 0;
  while (after < shorter - before && from.at(-1 - after) === to.at(-1 - after)) after++;
  return { before, after };
}

/** Turns rising places in the text with LF endings into places in the original. */
function placesIn(original: string): (place: number) => number {
  let dropped = 0;
  let next = original.indexOf('\r\n');
  return (place) => {
    for (; next !== -1 && next < place + dropped; dropped++) {
      next = original.indexOf('\r\n', next + 2);
    }
    return place + dropped;
  };
}

/** Gives the ending of the line at each of some rising places. A last line takes the one before. */
function endingsIn(original: string): (place: number) => string {
  const endings = original.matchAll(/\r\n?|\n/g);
  let current = { index: -1, ending: '\n' };
  return (place) => {
    while (current.index < place) {
      const { value } = endings.next();
      current = { index: value?.index ?? Infinity, ending: value?.[0] ?? current.ending };
    }
    return current.ending;
  };
}

function lineAt(text: string, place: number): number {
  return startsOf(text.slice(0, place), '\n', 1, Infinity).length + 1;
}

function ambiguous(text: string, starts: number[]): ToolError {
  const lines = new Set(starts.slice(0, MAX_LINES_NAMED).map((start) => lineAt(text, start)));
  const count = starts.length > MAX_LINES_NAMED ? `over ${MAX_LINES_NAMED}` : starts.length;
  return new ToolError(
    `old_string occurs ${count} times (line ${[...lines].join(', ')}). ` +
      'Add the lines around the one that you mean, or set replace_all.',
  );
}

function hintFor(text: string, from: string): string {
  const unnumbered = from.replace(LINE_NUMBER, '');
  if (unnumbered !== '' && text.includes(unnumbered)) {
    return 'Leave out the line numbers that read_file shows.';
  }
  const [looseText, looseFrom] = [loosely(text), loosely(from).trim()];
  const similar = looseFrom === '' ? -1 : looseText.indexOf(looseFrom);
  if (similar !== -1) {
    const line = lineAt(looseText, similar);
    return `The text at line ${line} differs only in spaces, tabs, quotes, accents or letter case. Copy it exactly.`;
  }
  const [firstLine = ''] = looseFrom.split('\n');
  const begun = firstLine === '' ? -1 : looseText.indexOf(firstLine);
  if (begun === -1) return 'Read the file again: it may have changed.';
  return `Its first line is at line ${lineAt(looseText, begun)}, but what follows differs. Read the file there.`;
}

/** Keeps the line breaks, so that lines can still be counted. */
function loosely(text: string): string {
  return text
    .normalize('NFD')
    .toLowerCase()
    .replace(/[^\S\n]+/g, '')
    .replace(/["‘’“”]/g, "'");
}
