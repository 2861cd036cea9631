import type { Catalog } from './catalog.js';
import { asksForPlace, type Ask } from '../language/asks.js';
import { isFiller, isGeneric } from '../language/word-classes.js';
import { findPeriod } from '../language/dates.js';
import { isFirstPerson, USER } from '../language/statement.js';
import { alternativesOf, type Phrase } from '../language/thesaurus.js';
import { weightsOf } from '../language/weights.js';
import { pairEndingAt, termsOf, wordsOf, type Word } from '../../../agent/text/terms.js';
import { findMentions, readQuery, type Query } from './query.js';
import { entityKey, speakerKey, type Term } from './terms.js';

const MAX_KEYWORDS = 32;
/** High, so that the subject's records rank above other people's, even if only a synonym matches. */
const NAMED_FACTOR = 5;
/** These come before whom a question is about: "where does Ana live". */
const BEFORE_SUBJECT = new Set(['do', 'does', 'did']);
/** "Where was Ana born?" asks for her birth city. */
const PLACES = termsOf(wordsOf('city, town, country, 城市'));
const ABOUT = /\babout\b|\bwho (?:am|is|are)\b|关于|是谁/i;

/** A word of a question, which the records that answer it must account for. */
export interface Keyword extends Word {
  weight: number;
  isGeneric: boolean;
  /** It is part of the name of a person or thing. */
  isName: boolean;
  /** The question is about something of this word's. */
  isSubject: boolean;
  /** Any of these, found in a record, is this word. */
  forms: string[];
  alternatives: Phrase[];
}

export interface Question extends Ask {
  keywords: Keyword[];
  query: Query;
  isFirstPerson: boolean;
  /** "What is the wifi password?" is first of all about the user. */
  namesNobody: boolean;
  /** "Tell me about my dog" takes any attribute. */
  isOpen: boolean;
  /** The known entities that it names. */
  entities: Term[];
  /** Its own terms. */
  said: Set<string>;
  /** The same, with those of their alternatives. */
  meant: Set<string>;
}

/** A character is too common to count alone: it must be found with a neighbour, if it has one. */
function formsOf(words: Word[], index: number): string[] {
  const pairs = [pairEndingAt(words, index), pairEndingAt(words, index + 1)];
  if (pairs.some((pair) => pair)) return pairs.filter((pair) => pair !== undefined);
  return [words[index]?.term ?? ''];
}

function withoutFillers(words: Word[]): Word[] {
  const kept: Word[] = [];
  let dropped: Word | undefined;
  for (const word of words) {
    if (dropped) {
      word.after = [...dropped.after, ...word.after];
      word.isJoined &&= dropped.isJoined;
    }
    dropped = isFiller(word) ? word : undefined;
    if (!dropped) kept.push(word);
  }
  return kept.slice(0, MAX_KEYWORDS);
}

export function readQuestion(catalog: Catalog, ask: Ask): Question {
  const query = { ...readQuery(catalog, ask.text), namedFactor: NAMED_FACTOR };
  const dated = findPeriod(ask.text, () => catalog.today());
  // A conversation holds its dates beside its words. A fact holds them in its words.
  const text = dated && query.speakers.length > 0 ? dated.rest : ask.text;
  // In a text without lower case, capitals say nothing.
  const words = withoutFillers(
    wordsOf(/\p{Ll}|\p{sc=Han}/u.test(text) ? text : text.toLowerCase()),
  );
  const entities = findMentions(catalog, words, entityKey);
  const speakers = findMentions(catalog, words, speakerKey);
  const known = new Set([...entities, ...speakers].flatMap((mention) => mention.words));
  const alternatives = alternativesOf(words);
  const isName = (word: Word): boolean => known.has(word) || word.isCapitalised;
  const weights = weightsOf(text, words, isName);

  const keywords = words.map((word, index): Keyword => ({
    weight: weights[index] ?? 1,
    isGeneric: isGeneric(word),
    isName: isName(word),
    isSubject: word.isOwner || BEFORE_SUBJECT.has(word.after.at(-1) ?? ''),
    forms: formsOf(words, index),
    alternatives: alternatives[index] ?? [],
    ...word,
  }));

  const namesNobody = !keywords.some((keyword) => keyword.isName || keyword.isOwner);
  const user = catalog.terms.find(entityKey(USER));
  if (namesNobody && user && !query.subjects.includes(user)) query.subjects.push(user);

  const said = new Set(termsOf(words));
  return {
    text: ask.text,
    isQuestion: ask.isQuestion,
    keywords,
    query,
    namesNobody,
    isFirstPerson: isFirstPerson(ask.text),
    isOpen: ABOUT.test(ask.text),
    entities: entities.map((mention) => mention.term),
    said,
    meant: new Set([...said, ...alternatives.flat(2), ...(asksForPlace(ask.text) ? PLACES : [])]),
  };
}
