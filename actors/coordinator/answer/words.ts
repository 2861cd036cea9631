export const MIN_SENTENCE_WORDS = 4;

const FUNCTION_WORDS = wordSet(`
  a an the of in on at to for from by with as and or but that this these those which what who
  whom whose it its is are was were be been has have had do does did there their they i`);

const ABBREVIATIONS = wordSet(`
  al approx assn assoc ave bros capt cie co col corp dept ed eds esq est etc fig gen gov hon inc
  inst intl lib maj misc no op prof rep rev sen ste univ var vol
  jan feb mar apr jun jul aug sep sept oct nov dec tue tues wed thu thurs fri
  ala ariz calif colo conn fla ill mass mich minn okla tenn wis`);

export function wordSet(text: string): Set<string> {
  return new Set(text.trim().split(/\s+/));
}

/** A pattern for any of the space-separated phrases, as whole words. `_` stands for a space. */
export function anyOf(phrases: string): RegExp {
  const choices = phrases.trim().split(/\s+/).join('|').replaceAll('_', ' ');
  return new RegExp(`\\b(?:${choices})\\b`, 'i');
}

export function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
}

export function contentWordsOf(text: string): string[] {
  return wordsOf(text).filter((word) => !FUNCTION_WORDS.has(word));
}

/** Whether the text's last full stop closes it, and is not part of its last word. */
export function endsInFullStop(text: string): boolean {
  if (!text.endsWith('.')) return false;
  const word = text.slice(text.lastIndexOf(' ') + 1, -1);
  if (/[\d)"'”’*`]$/.test(word)) return true;
  const isShortened = word.length <= 2 || word.includes('.') || /^[b-df-hj-np-tv-xz]+$/i.test(word);
  return !isShortened && !ABBREVIATIONS.has(word.toLowerCase());
}

export function withoutFullStop(text: string): string {
  return endsInFullStop(text) ? text.slice(0, -1) : text;
}
