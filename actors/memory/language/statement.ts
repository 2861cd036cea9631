import { qualifiersIn } from './word-classes.js';
import { wordsOf } from '../../../agent/text/terms.js';

export const USER = 'user';

/** What a record is about. A part that is not known is empty. */
export interface Fact {
  entity: string;
  attribute: string;
  value: string;
}

const MAX_SENTENCE_CHARS = 200;
const MAX_ATTRIBUTE_WORDS = 10;
const FIRST_PERSON = /\b(?:i|im|ive|my|mine|myself|we|our|user)\b|我|咱|本人|用户/i;
const OPENING =
  /^(?:(?:please )?(?:remember|note)(?: that|:|,)|by the way,|fyi[,:]?|请?记住[:,]?) ?/i;
const SEVERAL_CLAUSES =
  /(?:[!?;,]|(?<!\b(?:Mrs?|Ms|Dr|St|Prof))\.) \S|[。!?;,]\P{N}|\n\S|\?$| (?:and|but) (?:i|my)\b/iu;
const IS = '(?: (?:is|are|was|were) |: )';
const NAME = String.raw`\p{Lu}[\p{L}\p{N}.-]*(?: [\p{Lu}\p{N}][\p{L}\p{N}.-]*)*`;

/** The first form that fits is taken. */
const FORMS = [
  String.raw`^(?<entity>[Mm]y|[Oo]ur|(?:[Tt]he )?[Uu]ser's) (?<attribute>.+?)${IS}(?<value>.+)`,
  String.raw`^(?:[Tt]he )?(?<entity>${NAME})'s? (?<attribute>.+?)${IS}(?<value>.+)`,
  String.raw`^[Tt]he (?<attribute>.+?) (?:of|for|at|in) (?:the )?(?<entity>${NAME})${IS}(?<value>.+)`,
  String.raw`^(?<entity>[Ii]|[Ww]e|[Mm]y|[Oo]ur|(?:[Tt]he )?[Uu]ser)\b.*?(?: (?<value>${NAME}))?$`,
  String.raw`^[Tt]he (?<attribute>.+?)${IS}(?<value>.+)`,
  String.raw`^(?<entity>${NAME})(?:'s)? (?:is|\p{Ll}+(?:s|ed))\b.*?(?: (?<value>${NAME}))?$`,
  String.raw`^(?<entity>我们?|用户)的?(?<attribute>[^是:]+)[是:](?<value>.+)`,
  String.raw`^(?<entity>我们?|用户)`,
  String.raw`^(?<entity>[^的是]+)的(?<attribute>[^是:]+)[是:](?<value>.+)`,
  String.raw`^(?<attribute>[^是:]+)(?:是|: | is | are )(?<value>.+)`,
].map((form) => new RegExp(form, 'u'));

export function isFirstPerson(text: string): boolean {
  return FIRST_PERSON.test(text);
}

/** It says "you" more often than "I". */
export function isAboutListener(text: string): boolean {
  const count = (pronouns: RegExp): number => text.match(pronouns)?.length ?? 0;
  return count(/\byour?\b|[你您]/gi) > count(/\b(?:i|me|my|we|our)\b|我/gi);
}

/** It has a capitalised word inside a clause. "Thanks, Ana" and "Hi Ana" only address someone. */
export function mentionsName(text: string): boolean {
  return /(?<= \p{Ll}+ "?)\p{Lu}\p{Ll}/u.test(text);
}

/** Reads "Ana's badge number is 7" as a fact. Anything longer than one clause is left as text. */
export function guessFact(text: string): Fact | undefined {
  if (text.length > MAX_SENTENCE_CHARS) return undefined;
  const sentence = text.trim().replace(OPENING, '');
  if (SEVERAL_CLAUSES.test(sentence)) return undefined;

  for (const form of FORMS) {
    const parts = form.exec(sentence.replace(/[.。!]$/, ''))?.groups;
    if (!parts) continue;
    const { entity = '', attribute = '', value = '' } = parts;
    if (wordsOf(attribute).length > MAX_ATTRIBUTE_WORDS) return undefined;
    return { entity: isFirstPerson(entity) ? USER : entity, attribute, value };
  }
  return undefined;
}

const MY_SOMEONE = /^(?:(?:my|our|\S+'s) (?:\S+ )?\S+|我们?的?\p{sc=Han}{1,3})/iu;

/** Whom a text is about, if it opens with "My sister" or "Ana's boss". Otherwise empty. */
export function relativeIn(text: string): string {
  const opening = MY_SOMEONE.exec(text.slice(0, MAX_SENTENCE_CHARS))?.[0] ?? '';
  return qualifiersIn(wordsOf(opening))[0] ?? '';
}
