import type { Asked } from './asked.js';
import { withoutFullStop } from './words.js';

// A capital A before a name or a key is no article: A Coruña, A minor.
const ARTICLE = /^(?:[Tt]he|[Aa]n|a|A(?! (?:\p{Lu}|major|minor|flat|sharp))) (?=\S)/u;

const ABBREVIATIONS: [RegExp, string][] = [
  [/\bMt\.? (?=\p{Lu})/gu, 'Mount '],
  [/\bFt\.? (?=\p{Lu})/gu, 'Fort '],
  [/^St\.? (?=\p{Lu})/u, 'Saint '],
  [/ St\.?$/, ' Street'],
  [/ Ave\.?$/, ' Avenue'],
  [/ Rd\.?$/, ' Road'],
  [/ Blvd\.?$/, ' Boulevard'],
];

/** Mends a word, a name or a short phrase. */
export function tidyPhrase(text: string, asked: Asked): string {
  if (asked.isLiteral) return text;
  let phrase = text.replace(/(?<=\p{L})’(?=\p{L})|(?<=^[^‘]+s)’/gu, "'");

  const bare = phrase.replace(ARTICLE, '');
  const isOneWordTooMany = asked.wantsOneWord && !bare.includes(' ');
  if (asked.bansArticles || isOneWordTooMany) phrase = bare;

  if (asked.bansAbbreviations) {
    for (const [short, full] of ABBREVIATIONS) phrase = phrase.replace(short, full);
  }
  const isOneWord = /^[\p{L}'-]+\.$/u.test(phrase);
  return isOneWord && !asked.isQuotation ? withoutFullStop(phrase) : phrase;
}
