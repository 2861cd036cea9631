import MiniSearch from 'minisearch';
import {
  keyOf,
  normalise,
  pairEndingAt,
  wordsOf,
  type Word,
} from '../../memory/retrieval/language/words.js';
import { CONCEPTS } from './concepts.js';

const MAX_QUERY_CHARS = 2000;
const MAX_PHRASE_WORDS = 5;
const NAME_WEIGHT = 3;

/** Keeps the number of a concept apart from a number in a text. */
const CONCEPT_MARK = '\0';

export interface Described {
  name: string;
  description: string;
  tags?: string[];
}

const conceptsByPhrase = new Map<string, string[]>();
for (const [number, line] of CONCEPTS.trim().split('\n').entries()) {
  for (const phrase of new Set(line.split(',').map((spelling) => keyOf(wordsIn(spelling))))) {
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

function wordsIn(text: string): Word[] {
  return wordsOf(normalise(text.replace(/([a-z])([A-Z])/g, '$1 $2')));
}

/** Chinese counts by pairs of characters, since one alone says too little. */
function termsIn(text: string): string[] {
  const words = wordsIn(text);
  const own = words.flatMap((word, at) =>
    word.isCharacter ? (pairEndingAt(words, at) ?? []) : word.term,
  );
  return [...own, ...conceptsIn(words)];
}

/** The longest phrase wins, so that 文件夹 is a folder and not a file. */
function conceptsIn(words: Word[]): string[] {
  const concepts: string[] = [];
  for (let start = 0; start < words.length;) {
    const phrase = words.slice(start, start + MAX_PHRASE_WORDS);
    while (phrase.length > 1 && !conceptsByPhrase.has(keyOf(phrase))) phrase.pop();
    concepts.push(...(conceptsByPhrase.get(keyOf(phrase)) ?? []));
    start += phrase.length;
  }
  return concepts;
}
