// Finds words in a long text, however the page has spaced, broken or marked them up.
import type { Part } from './excerpt.js';

const BEFORE_CHARS = 150;
const AFTER_CHARS = 300;
const MAX_PLACES_SHOWN = 20;
const MAX_NEAR_MISSES = 5;
const MAX_WORDS = 12;
const COST_A_CHAR = 1e-6;
/** Counting stops here, so that a single letter is not looked for through a whole book. */
const MAX_MATCHES = 10_000;

const PAGE_MARK = /^\[Page (\d+) of \d+\]$/gm;
const LINK_TARGET = /\]\((?:[^\s()]|\([^\s()]{0,200}\)){1,2000}\)/g;
/** Spaces, hyphens, accents, quotes and Markdown's marks. */
const IGNORED = /[\s\p{Pd}\p{Cf}\p{Pi}\p{Pf}\u0300-\u036f−'"*_~`|^[\]\\]/gu;

interface Span {
  start: number;
  end: number;
}

/** A text without what a search ignores. */
class Folded {
  readonly text: string;
  /** Where each of its characters is in the original. */
  private readonly origins: Uint32Array;

  constructor(original: string) {
    const folds = new Map<number, string>();
    let units = new Uint16Array(original.length);
    let origins = new Uint32Array(original.length);
    let length = 0;
    for (let at = 0; at < original.length;) {
      const code = original.codePointAt(at) ?? 0;
      let folded = folds.get(code);
      if (folded === undefined) folds.set(code, (folded = fold(String.fromCodePoint(code))));
      // A ligature becomes several letters.
      if (length + folded.length > units.length) {
        const size = 2 * length + folded.length;
        units = copied(units, new Uint16Array(size));
        origins = copied(origins, new Uint32Array(size));
      }
      for (let unit = 0; unit < folded.length; unit++) {
        units[length] = folded.charCodeAt(unit);
        origins[length++] = at;
      }
      at += code > 0xffff ? 2 : 1;
    }
    this.text = Buffer.from(units.buffer, 0, length * 2).toString('utf16le');
    this.origins = origins;
  }

  spansOf(wanted: string): Span[] {
    const spans: Span[] = [];
    let at = this.text.indexOf(wanted);
    for (; at >= 0 && spans.length < MAX_MATCHES; at = this.text.indexOf(wanted, at)) {
      const start = this.origins[at] ?? 0;
      at += wanted.length;
      spans.push({ start, end: (this.origins[at - 1] ?? 0) + 1 });
    }
    return spans;
  }
}

function copied<Numbers extends Uint16Array | Uint32Array>(from: Numbers, to: Numbers): Numbers {
  to.set(from);
  return to;
}

/** Going through capitals makes ß and ss the same. */
function fold(character: string): string {
  return character.normalize('NFKD').toUpperCase().toLowerCase().replace(IGNORED, '');
}

/** The places from `offset` on that hold `phrase`, or else those that hold most of its words. */
export function findIn(
  whole: string,
  phrase: string,
  { offset, maxChars }: { offset: number; maxChars: number },
): Part {
  const text = whole.slice(offset);
  const blank = (markup: string): string => ' '.repeat(markup.length);
  const prose = new Folded(text.replace(LINK_TARGET, blank).replace(PAGE_MARK, blank));
  const wanted = new Folded(phrase).text;

  let matches = wanted ? prose.spansOf(wanted) : literalSpans(text, phrase);
  // It may be part of an address, such as ".csv".
  if (matches.length === 0 && wanted) matches = new Folded(text).spansOf(wanted);
  // 75 is seldom wanted as a part of 1875.
  const apart = matches.filter((match) => !splitsNumber(text, match));
  const leftOut = apart.length > 0 ? matches.length - apart.length : 0;
  const isCapped = matches.length === MAX_MATCHES;
  if (leftOut > 0) matches = apart;
  const places = matches.length > 0 ? merged(matches) : nearMisses(prose, phrase);

  const pages = [...whole.matchAll(PAGE_MARK)];
  const passages: string[] = [];
  let room = maxChars;
  for (const { start, end } of places.slice(0, MAX_PLACES_SHOWN)) {
    const passage = passageAt(whole, { start: offset + start, end: offset + end }, pages);
    room -= passage.length;
    if (room < 0 && passages.length > 0) break;
    passages.push(passage);
  }

  const scope = `${offset > 0 ? `from offset ${offset} ` : ''}in ${whole.length} characters`;
  const count = `${matches.length}${isCapped ? ' or more' : ''}`;
  const besides = leftOut > 0 ? `, besides ${leftOut} inside longer numbers` : '';
  const heading =
    matches.length > 0
      ? `[${count} ${matches.length === 1 ? 'match' : 'matches'} ${scope}${besides}.]`
      : `[No match ${scope}. ${places.length > 0 ? 'These places have some of the words' : 'Try fewer or other words'}.]`;
  const next = matches.length > 0 ? places[passages.length] : undefined;
  const more = next ? ` For more matches, use find with offset=${offset + next.start}.` : '';
  const footer = passages.length > 0 ? `[To read on, use an offset without find.${more}]` : '';
  return { shown: [heading, ...passages].join('\n\n'), footer };
}

function splitsNumber(text: string, { start, end }: Span): boolean {
  return [start, end].some((edge) => edge > 0 && /^\d\d$/.test(text.slice(edge - 1, edge + 1)));
}

/** For a phrase that is nothing but marks, such as "***". */
function literalSpans(text: string, phrase: string): Span[] {
  const spans: Span[] = [];
  let start = text.indexOf(phrase);
  while (start >= 0 && spans.length < MAX_MATCHES) {
    spans.push({ start, end: start + phrase.length });
    start = text.indexOf(phrase, start + phrase.length);
  }
  return spans;
}

/** A match that lies within the passage of an earlier one needs none of its own. */
function merged(matches: Span[]): Span[] {
  const places: Span[] = [];
  for (const match of matches) {
    const last = places.at(-1);
    if (!last || match.end > last.end + AFTER_CHARS) places.push(match);
  }
  return places;
}

/** The passages with the most of the phrase's words. A rare word counts for more. */
function nearMisses(prose: Folded, phrase: string): Span[] {
  const segments = [...new Intl.Segmenter('en', { granularity: 'word' }).segment(phrase)];
  const words = segments.filter((one) => one.isWordLike).map((one) => new Folded(one.segment).text);
  const hits = [...new Set(words.filter(Boolean))]
    .slice(0, MAX_WORDS)
    .flatMap((word) => {
      const spans = prose.spansOf(word);
      return spans.map((span) => ({ ...span, word, weight: 1 / Math.log2(1 + spans.length) }));
    })
    .sort((left, right) => left.start - right.start);

  const scored = hits.map((first, index) => {
    const weights = new Map<string, number>();
    let { end } = first;
    for (let at = index, hit = hits[at]; hit; hit = hits[++at]) {
      if (hit.end > first.end + AFTER_CHARS) break;
      if (!weights.has(hit.word)) end = hit.end;
      weights.set(hit.word, hit.weight);
    }
    const worth = [...weights.values()].reduce((sum, weight) => sum + weight, 0);
    // Of two places with the same words, the one that has them closer is better.
    return { start: first.start, end, score: worth - (end - first.start) * COST_A_CHAR };
  });
  const best: Span[] = [];
  for (const place of scored.sort((left, right) => right.score - left.score)) {
    if (best.length === MAX_NEAR_MISSES) break;
    if (best.every(({ start }) => Math.abs(start - place.start) > AFTER_CHARS)) best.push(place);
  }
  return best;
}

function passageAt(text: string, match: Span, pages: RegExpExecArray[]): string {
  const earliest = Math.max(match.start - BEFORE_CHARS, 0);
  const latest = match.end + AFTER_CHARS;
  // Between words where there are any, so that no number or link is shown in part.
  const start = earliest && earliest + text.slice(earliest, match.start).search(/\s/) + 1;
  const end = latest + Math.max(text.slice(latest, latest + AFTER_CHARS).search(/\s|$/), 0);
  const page = pages.findLast(({ index }) => index <= match.start)?.[1];
  const place = `[offset=${start}${page ? `, page ${page}` : ''}]`;
  return `${place}\n${text.slice(start, end).trim().toWellFormed()}`;
}
