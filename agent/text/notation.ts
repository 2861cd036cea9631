// How every reader writes, in plain text, the formatting that changes what a text means.

/** A stretch of text in one style. */
export interface Run {
  text: string;
  script?: 'super' | 'sub';
  isStruck?: boolean;
  isHidden?: boolean;
  /** A tracked change that is not yet accepted. */
  change?: 'inserted' | 'deleted';
  link?: string;
}

export type Style = Omit<Run, 'text'>;

/** How a list counts, named by its first number. */
export type NumeralStyle = '1' | 'a' | 'A' | 'i' | 'I';

const NUMBER = /^[-−–+]?\d+(\.\d+)?$/;
const LETTER = /^[-−–+]?\p{L}$|^[-−–+]$/u;
/** These mean the same on the line as above it. */
const ALWAYS_RAISED = /^(st|nd|rd|th|[®™©℠°ºª*†‡′″]+)$/;
const TERM = /^(\d+(\.\d+)?|\p{L}|\([^()]*\))$/u;
const BRACKETED = /^\[[^[\]]+\]$/;
const BUILT_FRACTION = /(\d?)\^(\d+)[/⁄]_(\d+)/g;
const MAX_SPELLED_NUMERAL = 3999;
const ROMAN_DIGITS = ['', 'a', 'aa', 'aaa', 'ab', 'b', 'ba', 'baa', 'baaa', 'ac'];

/** `10^6` or `x^(n+1)`. `next` is the text that follows, which must not seem raised too. */
export function raised(text: string, next = ''): string {
  return ALWAYS_RAISED.test(text.trim()) ? text : scripted('^', text, next);
}

/** `H_2O` or `v_(max)`. */
export function lowered(text: string, next = ''): string {
  return scripted('_', text, next);
}

function scripted(sign: string, text: string, next: string): string {
  const after = /\s$/.test(text) ? '' : next;
  return marked(text, (core) => {
    const endsClearly = NUMBER.test(core)
      ? !/^\.?\d/.test(after)
      : LETTER.test(core) && !/^[\p{L}\d]/u.test(after);
    return endsClearly ? sign + core : `${sign}(${core})`;
  });
}

export function struck(text: string): string {
  return marked(text, (core) => `~~${core}~~`);
}

export function hidden(text: string): string {
  return labelled('hidden', text);
}

function labelled(label: string, text: string): string {
  return marked(text, (core) => `[${label}: ${core}]`);
}

/** A text in brackets, as a citation is, needs no second pair. */
function linked(text: string, address: string): string {
  return marked(text, (core) =>
    core === address ? core : `${BRACKETED.test(core) ? core : `[${core}]`}(${address})`,
  );
}

/** Spaces stay outside the marks, and spaces alone get none. */
function marked(text: string, mark: (core: string) => string): string {
  const core = text.trim();
  if (core === '') return text;
  const start = text.length - text.trimStart().length;
  return text.slice(0, start) + mark(core) + text.slice(start + core.length);
}

/** `3/8` or `(a+b)/c`. */
export function fraction(numerator: string, denominator: string): string {
  return `${term(numerator)}/${term(denominator)}`;
}

/** In brackets, unless it is one number or letter. */
export function term(text: string): string {
  const core = text.trim();
  return TERM.test(core) ? core : `(${core})`;
}

/** Letters go on from z to aa and ab, as in HTML. */
export function numeral(count: number, style: NumeralStyle): string {
  if (style === '1' || !(count >= 1 && count <= MAX_SPELLED_NUMERAL)) return String(count);
  const text = style === 'a' || style === 'A' ? letters(count) : roman(count);
  return style === 'A' || style === 'I' ? text.toUpperCase() : text;
}

function letters(count: number): string {
  if (count === 0) return '';
  return letters(Math.floor((count - 1) / 26)) + (((count - 1) % 26) + 10).toString(36);
}

function roman(count: number): string {
  const digits = [...String(count).padStart(4, '0')];
  const places = ['m', 'cdm', 'xlc', 'ivx'].map((signs, place) =>
    ROMAN_DIGITS[Number(digits[place])]?.replace(/./g, (sign) => signs.charAt('abc'.indexOf(sign))),
  );
  return places.join('');
}

/** From the outermost mark to the innermost. */
const MARKS: [keyof Style, (text: string, style: Style, next: string) => string][] = [
  ['isHidden', hidden],
  ['change', (text, { change = '' }) => labelled(change, text)],
  ['link', (text, { link = '' }) => linked(text, link)],
  ['isStruck', struck],
  ['script', (text, { script }, next) => (script === 'sub' ? lowered : raised)(text, next)],
];

/** Neighbours in one style share a mark, since editors split runs anywhere. */
export function runsToText(runs: Run[]): string {
  const shown = runs.filter(({ text }) => text !== '');
  const text = withMarks(shown, 0);
  if (!shown.some(({ script }) => script === 'sub')) return text;
  // A raised 3, a slash and a lowered 4 are how people type ¾.
  return text.replace(BUILT_FRACTION, (_, whole: string, top: string, bottom: string) =>
    `${whole} ${top}/${bottom}`.trimStart(),
  );
}

function withMarks(runs: Run[], level: number): string {
  const entry = MARKS[level];
  if (!entry) return runs.map(({ text }) => text).join('');
  const [key, mark] = entry;

  const groups: [Run, ...Run[]][] = [];
  for (const run of runs) {
    const group = groups.at(-1);
    if (group && (group[0][key] || false) === (run[key] || false)) group.push(run);
    else groups.push([run]);
  }
  const texts = groups.map((group, index) => {
    const text = withMarks(group, level + 1);
    const next = groups[index + 1];
    const following = next && !next[0][key] ? next[0].text + (next[1]?.text ?? '') : '';
    return group[0][key] ? mark(text, group[0], following) : text;
  });
  return texts.join('');
}
