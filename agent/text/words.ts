/** The scripts that put no spaces between words, for a character class. */
export const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}`;
/** A pattern for one letter, mark or digit of any other script. */
export const LETTER = String.raw`(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}])`;

/** Korean joins endings to its words, so a word is found only if each syllable counts alone. */
const KOREAN_SYLLABLE = /\p{sc=Hangul}/gu;

/** Makes a `splitWords` for which what `keepWhole` matches is a word too, such as "3.14". */
export function wordSplitter(keepWhole?: RegExp): (text: string) => string[] {
  const kinds = [...(keepWhole ? [keepWhole.source] : []), `[${UNSPACED}]`, `${LETTER}+`];
  const word = new RegExp(kinds.join('|'), 'gu');
  return (text) =>
    text.normalize('NFKC').toLowerCase().replace(KOREAN_SYLLABLE, ' $& ').match(word) ?? [];
}

/**
 * Every word of a text, in lower case and with full-width forms as plain ones. In a script without
 * spaces each character is a word, so a longer word must be matched as a phrase.
 */
export const splitWords = wordSplitter();

/** Whether the phrase has words, and `words` has them in a row: "code" is not in "decode". */
export function hasPhrase(words: string[], phrase: string[]): boolean {
  return phrase.length > 0 && ` ${words.join(' ')} `.includes(` ${phrase.join(' ')} `);
}

/** Folds full-width forms, curly apostrophes and Latin accents. It keeps letter case. */
export function normalise(text: string): string {
  const unaccented = text.normalize('NFKD').replace(/[\u0300-\u036f\u200b-\u200d\ufeff]/g, '');
  return unaccented.normalize('NFC').replace(/[‘’]/g, "'");
}
