import type { Asked } from './asked.js';
import { isNumber } from './numerals.js';
import { anyOf, withoutFullStop } from './words.js';

export const BULLET = /^(?:[-*•+]|\d{1,3}[.)]) +(?=\S)/;

/** Where items are tuples, a comma between digits parts two numbers. */
const TUPLES = anyOf('pairs? coordinates? tuples? groups? rows? triples? points? cells?');

/** Mends a list that the question asks for. Gives nothing if the text is no such list. */
export function tidyList(
  text: string,
  asked: Asked,
  tidyItem: (item: string) => string,
): string | undefined {
  if (!asked.isList) return undefined;
  const { items, separator } = split(text, asked);
  if (asked.isLiteral && !text.includes('\n')) return undefined;

  const parted = withoutConjunction(items, asked);
  if (parted.length < 2) return undefined;
  const tidied = parted.map((item, index) => {
    // After other full stops, as in "J. Mar. Biol.", the last may end an abbreviation too.
    const isClosed = index === parted.length - 1 && !/\p{L}\./u.test(text.slice(0, -1));
    const mended = tidyItem(isClosed && !asked.isLiteral ? withoutFullStop(item) : item);
    if (isNumber(mended) && !TUPLES.test(asked.text)) return mended.replaceAll(',', '');
    // In a list a full stop counts, so one that the item came with is put back.
    return !isClosed && `${mended}.` === item ? item : mended;
  });

  const ordered = inOrder(tidied, asked);
  const isAsItWas = !text.includes('\n') && ordered.join('\n') === items.join('\n');
  return isAsItWas ? text : ordered.join(separator);
}

function split(text: string, asked: Asked): { items: string[]; separator: string } {
  const lines = text.split('\n').filter((line) => line.trim());
  if (lines.length > 1) {
    const items = lines.map((line) => line.trim().replace(BULLET, '').replace(/[,;]$/, ''));
    const isOneItemALine = lines.every((line) => BULLET.test(line.trim()) || !/[.:!?]$/.test(line));
    const wantsLines = anyOf('(?:per|each|own|separate|new)_lines? newlines?').test(asked.text);
    const separator = asked.text.includes('semicolon') ? '; ' : ', ';
    return { items: isOneItemALine && !wantsLines ? items : [text], separator };
  }
  // The widest separator in use parts the items, so that "12,407, 15,933" has two.
  const separator = ['; ', ';', ', '].find((each) => text.includes(each)) ?? ',';
  const mayBeOneNumber = separator === ',' && /\d,\d{3}\b/.test(text);
  const items = mayBeOneNumber ? [text] : text.split(separator).map((item) => item.trim());
  return { items, separator: items.length > 1 ? separator : ', ' };
}

/** "And" inside an item may belong to a name, unless the list is one item short without it. */
function withoutConjunction(items: string[], asked: Asked): string[] {
  const before = items.slice(0, -1);
  const last = items.at(-1) ?? '';
  if (asked.isQuotation) return items;
  if (before.length > 0 && last.startsWith('and ')) {
    const rest = last.slice('and '.length);
    // The last of "red door, blue key, and then home" may be an item as it stands.
    const isPlainItem = !/^\p{Ll}/u.test(rest) || ![...before, rest].join('').includes(' ');
    return isPlainItem || asked.isBold ? [...before, rest] : items;
  }

  const halves = last.split(/ (?:and|&) /);
  const isOneShort = asked.itemCount === items.length + 1 && /comma|semicolon/.test(asked.text);
  const isOnlyAnd = halves.length === 2 && !before.some((item) => / (?:and|&) /.test(item));
  const areNumbers = before.length > 0 && [...before, ...halves].every(isNumber);
  return isOnlyAnd && (isOneShort || areNumbers) ? [...before, ...halves] : items;
}

function inOrder(items: string[], { order, itemCount }: Asked): string[] {
  if (order === 'ascending' || order === 'descending') {
    const direction = order === 'ascending' ? 1 : -1;
    const areNumbers = items.every((item) => isNumber(item) && !item.includes(','));
    return areNumbers ? items.toSorted((a, b) => direction * (Number(a) - Number(b))) : items;
  }
  if (order !== 'alphabetical' || !items.every((item) => /^\p{L}/u.test(item))) return items;
  // More items than were asked for means that some hold a comma, as in "Moss, Ada".
  if (itemCount !== undefined && itemCount !== items.length) return items;
  return isAlphabeticalSomehow(items) ? items : items.toSorted(new Intl.Collator('en').compare);
}

/** People alphabetise in many ways, and a list that follows any of them is left as it is. */
function isAlphabeticalSomehow(items: string[]): boolean {
  const keys = [
    (item: string) => item,
    (item: string) => item.toLowerCase(),
    (item: string) => item.replace(/^(?:the|an?|mount|lake|river) /i, ''),
    (item: string) => item.replace(/^St\.? /, 'Saint ').replace(/^Mc/, 'Mac'),
    (item: string) => (/^\p{Lu}/u.test(item) ? item.slice(item.lastIndexOf(' ') + 1) : item),
    (item: string) => item.replace(/^(?:\p{Ll}+ )+(?=\p{Lu})/u, ''),
  ];
  const comparisons = [
    new Intl.Collator('en').compare,
    new Intl.Collator('en', { ignorePunctuation: true, numeric: true }).compare,
    (a: string, b: string) => (a > b ? 1 : -1),
  ];
  return keys.some((key) =>
    comparisons.some((compare) =>
      items.slice(1).every((item, index) => compare(key(items[index] ?? ''), key(item)) <= 0),
    ),
  );
}
