// RTF's groups, control words and bytes, as a tree.
const MAX_DEPTH = 500;
const TOKEN = /\\([a-zA-Z]+)(-?\d+)? ?|\\'([0-9a-fA-F]{2})|\\([^])|([{}])|([^\\{}\r\n]+)|[^]/y;

export interface Control {
  word: string;
  value?: number;
}

export interface Group {
  /** Its first control word, which says what it holds. */
  name: string;
  /** Marked `\*`: a reader that does not know it is to skip it. */
  isOptional: boolean;
  /** A string is bytes, in the code page of the font in force. */
  items: (Group | Control | string)[];
}

/** `source` has one character for each byte. */
export function parseRtf(source: string): { root: Group; isCutShort: boolean } {
  const root: Group = { name: '', isOptional: false, items: [] };
  const open = [root];
  const token = new RegExp(TOKEN);
  token.lastIndex = source.indexOf('{') + 1;

  for (let group = open.at(-1), match; group && (match = token.exec(source)); group = open.at(-1)) {
    const [, word, number, hex, symbol, brace, text] = match;
    if (brace === '{') {
      const inner: Group = { name: '', isOptional: false, items: [] };
      group.items.push(inner);
      if (open.push(inner) > MAX_DEPTH) throw new Error(`It nests over ${MAX_DEPTH} groups deep.`);
    } else if (brace) {
      // Some writers close one group too many, and go on.
      if (group !== root || !source.includes('}', token.lastIndex)) open.pop();
    } else if (word === 'bin') token.lastIndex += Math.max(Number(number ?? 0), 0);
    else if (word) {
      if (group.items.length === 0) group.name = word;
      group.items.push({ word, value: number === undefined ? undefined : Number(number) });
    } else if (symbol === '*') group.isOptional ||= group.items.length === 0;
    else if (symbol && !'\\{}'.includes(symbol)) group.items.push({ word: symbol });
    else addBytes(group, hex ? String.fromCharCode(parseInt(hex, 16)) : (symbol ?? text ?? ''));
  }
  return { root, isCutShort: open.length > 0 };
}

/** The two bytes of one character must be decoded together. */
function addBytes({ items }: Group, bytes: string): void {
  const last = items.at(-1);
  if (typeof last === 'string') items[items.length - 1] = last + bytes;
  else if (bytes !== '') items.push(bytes);
}

export function groupsOf(parent: Group | undefined): Group[] {
  return parent?.items.filter((item) => typeof item !== 'string' && 'items' in item) ?? [];
}

/** The outermost groups of that name, at any depth. */
export function findGroups(parent: Group | undefined, name: string): Group[] {
  return groupsOf(parent).flatMap((group) =>
    group.name === name ? [group] : findGroups(group, name),
  );
}

/** The number of a control word directly in a group. One without a number counts as 1. */
export function valueOf(group: Group | undefined, word: string): number | undefined {
  for (const item of group?.items ?? []) {
    if (typeof item !== 'string' && 'word' in item && item.word === word) return item.value ?? 1;
  }
  return undefined;
}

/** The text directly in a group, for names and settings that are ASCII. */
export function asciiOf(group: Group | undefined): string {
  return (
    group?.items
      .filter((item) => typeof item === 'string')
      .join('')
      .trim() ?? ''
  );
}
