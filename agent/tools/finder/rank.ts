// Finds tools and skills by a query, for an agent that cannot be offered them all.
import MiniSearch from 'minisearch';
import { baseFormOf, pairEndingAt, stemOf, wordsOf } from '../../text/terms.js';
import { normalise, splitWords } from '../../text/words.js';
import { CONCEPTS } from './concepts.js';

const MAX_QUERY_CHARS = 2000;
const MAX_PHRASE_WORDS = 5;
const NAME_WEIGHT = 3;

/** Between the words of `ReadFile` or `KBSearch`, but not inside `PDFs`. */
const HUMP = /(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/g;

/** It splits a verb in speech, as in 截个图. */
const MEASURE_WORD = /[个個](?!人)/g;

/** Keeps the number of a concept apart from a number in a text. */
const CONCEPT_MARK = '\0';

export interface Described {
  name: string;
  description: string;
  tags?: string[];
}

const conceptsByPhrase = new Map<string, string[]>();
for (const [number, line] of CONCEPTS.trim().split('\n').entries()) {
  for (const phrase of new Set(line.split(',').map((spelling) => stemsIn(spelling).join(' ')))) {
    conceptsByPhrase.set(phrase, [...(conceptsByPhrase.get(phrase) ?? []), CONCEPT_MARK + number]);
  }
}

/** Those that match a query in English or Chinese, best first. */
export function rank<Item extends Described>(items: readonly Item[], query: string): Item[] {
  const index = new MiniSearch({ fields: ['name', 'description'], tokenize: termsIn });
  index.addAll(
    items.map(({ name, description, tags = [] }, id) => ({
      id,
      name,
      description: [description, ...tags].join('\n'),
    })),
  );
  const terms = [...new Set(termsIn(query.slice(0, MAX_QUERY_CHARS)))];
  const found = index.search(query, { tokenize: () => terms, boost: { name: NAME_WEIGHT } });
  return found.flatMap(({ id }) => items[id as number] ?? []);
}

/** Chinese counts by pairs of characters, since one alone says too little. */
function termsIn(text: string): string[] {
  const plain = normalise(text.replace(HUMP, ' ').replace(MEASURE_WORD, ''));
  const words = wordsOf(plain);
  const own = words.flatMap((word, at) =>
    word.isCharacter ? (pairEndingAt(words, at) ?? []) : word.term,
  );
  return [...own, ...conceptsIn(stemsIn(plain))];
}

/** Function words are kept, since 记住 and the "in" of "log in" are part of a concept. */
function stemsIn(text: string): string[] {
  return splitWords(text).map((word) => stemOf(baseFormOf(word)));
}

/** The longest phrase wins, so that 文件夹 is a folder and not a file. */
function conceptsIn(stems: string[]): string[] {
  const concepts: string[] = [];
  for (let start = 0; start < stems.length;) {
    const phrase = stems.slice(start, start + MAX_PHRASE_WORDS);
    while (phrase.length > 1 && !conceptsByPhrase.has(phrase.join(' '))) phrase.pop();
    concepts.push(...(conceptsByPhrase.get(phrase.join(' ')) ?? []));
    start += phrase.length;
  }
  return concepts;
}
