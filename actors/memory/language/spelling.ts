const LETTERS = [...'abcdefghijklmnopqrstuvwxyz'];
const SPELLABLE = /^[a-z]{5,16}$/;
const MIN_PART_CHARS = 4;

/** What a word that no record has may have been meant as: one slip away, or a part of it. */
export function respellings(term: string): string[] {
  if (!SPELLABLE.test(term)) return [];
  const spellings: string[] = [];
  // People seldom get the first letter wrong.
  for (let cut = 1; cut <= term.length; cut++) {
    const [head, tail] = [term.slice(0, cut), term.slice(cut)];
    spellings.push(head + tail.slice(1), head + tail.charAt(1) + tail.charAt(0) + tail.slice(2));
    spellings.push(...LETTERS.map((letter) => head + letter + tail));
    spellings.push(...[head, tail].filter((part) => part.length >= MIN_PART_CHARS));
  }
  return spellings;
}
