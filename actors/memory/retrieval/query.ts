import { pairEndingAt, wordsOf, type Word } from '../../../agent/text/terms.js';
import { normalise } from '../../../agent/text/words.js';
import { asksForTime, findPeriod, type Period } from '../language/dates.js';
import { isFirstPerson, USER } from '../language/statement.js';
import { alternativesOf, respellings } from '../language/thesaurus.js';
import { isFiller, isGeneric, isLight } from '../language/word-classes.js';
import type { Catalog } from './catalog.js';
import { entityKey, speakerKey, type Term } from './terms.js';
import { MAX_QUERY_CHARS } from './types.js';

/** The rarest ones are kept. */
const MAX_QUERY_TERMS = 30;
const MAX_NAME_WORDS = 10;
const NAMED_FACTOR = 2;
/** Above 1, so that one rare word outweighs several common ones. */
const RARITY_POWER = 1.25;
/** How much a match counts, beside one of an ordinary word. */
const SHARE = { synonym: 0.5, weakWord: 0.5, character: 0.3 };
/** Where, who, which, or "what" with a noun: "What city ...". */
const ASKS_NAME =
  /^(?:where|who|which|what (?!(?:do|does|did|is|are|was|were|has|have|kind|type)\b))|\bnames?\b/i;

/** One word of a query, as the index knows it. */
export interface QueryTerm {
  exact: Term | undefined;
  /** Synonyms and derived forms. */
  loose: Term[];
  weight: number;
  looseWeight: number;
}

export interface Query {
  queryTerms: QueryTerm[];
  /** The entities that it names, with the user if it says "I". */
  subjects: Term[];
  /** The speakers that it names, in order. */
  speakers: Term[];
  /** How much more the records of those subjects and speakers count. */
  namedFactor: number;
  period: Period | undefined;
  asksForTime: boolean;
  asksForName: boolean;
}

/** A run of words that is the name of a known entity or speaker. */
interface Mention<W> {
  term: Term;
  words: W[];
}

function ends(text: string): string {
  if (text.length <= MAX_QUERY_CHARS) return text;
  return `${text.slice(0, MAX_QUERY_CHARS / 2)}\n${text.slice(-MAX_QUERY_CHARS / 2)}`;
}

export function cleanQuery(text: string): string {
  // Normalising can turn one character into many.
  return ends(normalise(ends(text)));
}

/** Where names overlap, the longest wins. */
export function findMentions<W extends { term: string }>(
  catalog: Catalog,
  words: W[],
  key: (name: string) => string,
): Mention<W>[] {
  const mentions: Mention<W>[] = [];
  for (let start = 0; start < words.length;) {
    let longest: Mention<W> | undefined;
    let name = '';
    for (let end = start; end < Math.min(words.length, start + MAX_NAME_WORDS); end++) {
      name += (end > start ? ' ' : '') + words[end]!.term;
      const term = catalog.terms.find(key(name));
      if (term) longest = { term, words: words.slice(start, end + 1) };
    }
    if (longest) mentions.push(longest);
    start += longest?.words.length ?? 1;
  }
  return mentions;
}

/** BM25's inverse document frequency. Records are short, so their length is left out. */
function rarity(catalog: Catalog, count: number): number {
  const held = Math.min(count, catalog.size);
  return Math.log(1 + (catalog.size - held + 0.5) / (held + 0.5)) ** RARITY_POWER;
}

function queryTermOf(catalog: Catalog, text: string, others: string[], share: number): QueryTerm {
  const exact = catalog.terms.find(text);
  const spellings = exact || share < 1 ? others : [...others, ...respellings(text)];
  const loose = [...new Set(spellings)]
    .filter((other) => other !== text)
    .flatMap((other) => catalog.terms.find(other) ?? []);
  const count = exact?.count ?? 0;
  const looseCount = loose.reduce((sum, term) => sum + term.count, 0);
  return {
    exact,
    loose,
    weight: share * rarity(catalog, count),
    looseWeight:
      SHARE.synonym *
      rarity(catalog, Math.max(count, looseCount)) *
      Math.max(share, SHARE.weakWord),
  };
}

function shareOf(word: Word): number {
  if (word.isCharacter) return SHARE.character;
  return isFiller(word) || isLight(word) || isGeneric(word) ? SHARE.weakWord : 1;
}

function queryTermsOf(catalog: Catalog, words: Word[]): QueryTerm[] {
  const queryTerms = new Map<string, QueryTerm>();
  const alternatives = alternativesOf(words);
  words.forEach((word, index) => {
    const others = alternatives[index]?.flat() ?? [];
    queryTerms.set(word.term, queryTermOf(catalog, word.term, others, shareOf(word)));
    const pair = pairEndingAt(words, index);
    if (pair) queryTerms.set(pair, queryTermOf(catalog, pair, [], 1));
  });
  const best = (queryTerm: QueryTerm): number =>
    queryTerm.exact ? queryTerm.weight : queryTerm.looseWeight;
  return [...queryTerms.values()]
    .filter((queryTerm) => queryTerm.exact ?? queryTerm.loose.length > 0)
    .sort((a, b) => best(b) - best(a))
    .slice(0, MAX_QUERY_TERMS);
}

/** Takes a text from `cleanQuery`. */
export function readQuery(catalog: Catalog, text: string): Query {
  const words = wordsOf(text);
  const speakers = findMentions(catalog, words, speakerKey);
  const subjects = findMentions(catalog, words, entityKey).map((mention) => mention.term);
  const user = isFirstPerson(text) ? catalog.terms.find(entityKey(USER)) : undefined;

  // People seldom say their own name, so a speaker's name in a turn points to the other speaker.
  const names = new Set(speakers.flatMap((mention) => mention.words));
  const topic = words.filter((word) => !names.has(word));
  return {
    queryTerms: queryTermsOf(catalog, topic.length > 0 ? topic : words),
    subjects: user ? [...subjects, user] : subjects,
    speakers: [...new Set(speakers.map((mention) => mention.term))],
    namedFactor: NAMED_FACTOR,
    period: findPeriod(text, () => catalog.today())?.period,
    asksForTime: asksForTime(text),
    asksForName: ASKS_NAME.test(text),
  };
}
