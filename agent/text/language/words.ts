import { stemmer } from 'stemmer';
import { BASE_FORMS, FUNCTION_WORDS, HAN_FUNCTION_WORDS } from './lexicon.js';

/** A content word. In a script written without spaces, each character is one. */
export interface Word {
  /** In lower case, and in its base form if it is irregular. */
  spelling: string;
  /** Its stem. */
  term: string;
  isCharacter: boolean;
  /** It directly follows the content word before it, as in a compound. */
  isJoined: boolean;
  /** It has a capital, and is not the first word of the text. */
  isCapitalised: boolean;
  /** It is followed by 's or 的. */
  isOwner: boolean;
  /** The function words between it and the content word before it. */
  after: string[];
}

const MAX_WORD_CHARS = 64;
const MAX_CACHED_STEMS = 20_000;
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}`;
const LETTERS = String.raw`(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}]){1,${MAX_WORD_CHARS}}`;
const LONGEST_FIRST = HAN_FUNCTION_WORDS.toSorted((a, b) => b.length - a.length).join('|');
const TOKEN = new RegExp(
  String.raw`(${LETTERS}[+#]{0,2})('(?:s|t|d|m|re|ve|ll)\b|(?<=s)'(?= ))?` +
    String.raw`|(${LONGEST_FIRST})|([${UNSPACED}])|[,.;:!?()。、\n]`,
  'giu',
);
const PAIR = new RegExp(`^[${UNSPACED}]{2}$`, 'u');

const stems = new Map<string, string>();

/** Folds full-width forms, curly apostrophes and Latin accents. It keeps letter case. */
export function normalise(text: string): string {
  const unaccented = text.normalize('NFKD').replace(/[\u0300-\u036f\u200b-\u200d\ufeff]/g, '');
  return unaccented.normalize('NFC').replace(/[‘’]/g, "'");
}

export function stemOf(word: string): string {
  if (/[^a-z]/.test(word)) return word;
  let stem = stems.get(word);
  if (stem === undefined) {
    if (stems.size >= MAX_CACHED_STEMS) stems.clear();
    stem = stemmer(word);
    stems.set(word, stem);
  }
  return stem;
}

/** The content words of a normalised text. */
export function wordsOf(text: string): Word[] {
  const words: Word[] = [];
  let after: string[] = [];
  let isJoined = false;

  // `matchAll` would copy the long pattern at every call.
  for (let match = TOKEN.exec(text); match; match = TOKEN.exec(text)) {
    const [, spelled, clitic = '', particle, character] = match;
    const lower = spelled?.toLowerCase();
    const previous = words.at(-1);
    // The "A" of "vitamin A" is a label, not an article.
    const isLabel = spelled === 'A' && isJoined;
    const isGrammar = lower && !isLabel && (FUNCTION_WORDS.has(lower) || /'t/i.test(clitic));

    if (character ?? (lower && !isGrammar)) {
      const isCharacter = character !== undefined;
      const spelling = character ?? BASE_FORMS.get(lower ?? '') ?? lower ?? '';
      words.push({
        spelling,
        term: stemOf(spelling),
        isCharacter,
        isJoined,
        isCapitalised: match.index > 0 && spelled !== lower,
        isOwner: /^'s?$/i.test(clitic),
        after,
      });
      after = [];
      isJoined = clitic === '';
    } else {
      if (particle === '的' && isJoined && previous) previous.isOwner = true;
      after.push(lower ?? match[0]);
      isJoined = false;
    }
  }
  return words;
}

/** The two characters that end at this word, if it continues a run of characters. */
export function pairEndingAt(words: Word[], index: number): string | undefined {
  const [first, second] = [words[index - 1], words[index]];
  if (!first?.isCharacter || !second?.isCharacter || !second.isJoined) return undefined;
  return first.term + second.term;
}

export function isPair(term: string): boolean {
  return PAIR.test(term);
}

/** What is indexed for these words: each one, and each pair of neighbouring characters. */
export function termsOf(words: Word[]): string[] {
  const terms: string[] = [];
  words.forEach((word, index) => {
    terms.push(word.term);
    const pair = pairEndingAt(words, index);
    if (pair) terms.push(pair);
  });
  return terms;
}

/** One spelling for a name or phrase, whatever its case, inflection and spacing. */
export function keyOf(words: Word[]): string {
  return words.map((word) => word.term).join(' ');
}
