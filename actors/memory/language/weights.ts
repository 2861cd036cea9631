import { isGeneric, isIdentifier, isLight, qualifiersIn } from './word-classes.js';
import { isInThesaurus } from './thesaurus.js';
import type { Word } from '../../../agent/text/terms.js';

/** A word that an answer can do without weighs no more than this. */
export const MINOR_WEIGHT = 0.1;
/** About two characters make a word. */
const CHARACTER_WEIGHT = 0.6;

/** These open a remark on the purpose or the setting: "my badge number for the form". */
const OPENS_ASIDE = new Set(['for', 'to', 'before', 'after', 'while', 'when', 'as', 'this']);
/** "Which port does it listen on?" is about the port, whatever the verb. */
const ASKS_BY_NOUN =
  /^(?:what|which)(?: (?!(?:am|is|are) )\S+){1,5} (?:(?:do|does) \S+ \S|(?:am|is|are) .*(?:ed|ing)(?: \w\w)?\W*$)/i;

const DEGREES = new Set(['big', 'large', 'high', 'long', 'far']);

function asideStart(words: Word[], isTelling: (word: Word) => boolean): number {
  const topic = words.findIndex(isTelling);
  const opensAside = ({ after }: Word): boolean => after.some((word) => OPENS_ASIDE.has(word));
  const start = words.findIndex((word, index) => topic >= 0 && index > topic && opensAside(word));
  return start < 0 ? words.length : start;
}

/** The words that say whose a thing is: "my employer's", 公司的, "the address of my employer". */
function ownersIn(words: Word[]): Set<Word> {
  const owners = new Set<Word>();
  const asksIdentifier = words.some(isIdentifier);
  words.forEach((word, index) => {
    const before = words[index - 1];
    if (before && isIdentifier(before) && word.after[0] === 'of') owners.add(word);
    if (word.isOwner) owners.add(word);
    if (word.isOwner && word.isJoined && before && asksIdentifier) owners.add(before);
  });
  return owners;
}

/** How much it matters that an answer has each word of a question. */
export function weightsOf(text: string, words: Word[], isName: (word: Word) => boolean): number[] {
  const isWeak = (word: Word): boolean => !isName(word) && (isGeneric(word) || isLight(word));
  const isTelling = (word: Word): boolean => !isName(word) && !isWeak(word);
  const relatives = qualifiersIn(words).join();
  const owners = ownersIn(words);
  const isWhose = (word: Word): boolean => owners.has(word) || relatives.includes(word.term);
  // In "What is my dog called?" a generic word is all that is asked.
  const hasTopic = words.some((word) => isTelling(word) && !isWhose(word));
  const hasGeneric = words.some(isGeneric);

  const aside = asideStart(words, isTelling);
  const last = words[aside - 1];
  const asksByNoun =
    ASKS_BY_NOUN.test(text) && words[0] !== last && !!words[0] && isTelling(words[0]);
  // A verb of the thesaurus tells attributes apart: the city one works in, the city one lives in.
  const verb = asksByNoun && last && !isInThesaurus(last) ? last : undefined;

  const isMinor = (word: Word, index: number): boolean => {
    if (isName(word)) return false;
    if (isWeak(word)) return hasTopic || (hasGeneric && isLight(word));
    if (word.after.at(-1) === 'how' && DEGREES.has(word.spelling)) return true;
    const isChoice = [word, words[index + 1]].some((one) => one?.after.includes('or'));
    return word === verb || isChoice || (index >= aside && !word.after.includes('my'));
  };
  return words.map((word, index) => {
    if (isMinor(word, index)) return MINOR_WEIGHT;
    return word.isCharacter ? CHARACTER_WEIGHT : 1;
  });
}
