import type { Asked } from './asked.js';
import { withoutFullStop } from './words.js';

// A capital A before a name or a key is no article: A Coruña, A minor.
const ARTICLE = /^(?:[Tt]he|[Aa]n|a|A(?! (?:\p{Lu}|major|minor|flat|sharp))) (?=\S)/u;
/** The Hague and An Giang keep theirs, so only judgement can take one off a name. */
const ARTICLE_OF_NAME = /^(?:The|An) \p{Lu}/u;
/** Within a word, or after a plural where no quotation is open. */
const CURLY_APOSTROPHE = /(?<=\p{L})’(?=\p{L})|(?<=^[^‘]+s)’/gu;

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
  let phrase = asked.keepsApostrophes ? text : text.replace(CURLY_APOSTROPHE, "'");

  const mayBeName = ARTICLE_OF_NAME.test(phrase) && !asked.isBold;
  const bare = mayBeName ? phrase : phrase.replace(ARTICLE, '');
  const isOneWordTooMany = asked.wantsOneWord && !bare.includes(' ');
  if (asked.bansArticles || isOneWordTooMany) phrase = bare;

  if (asked.bansAbbreviations) {
    for (const [short, full] of ABBREVIATIONS) phrase = phrase.replace(short, full);
  }
  const isOneWord = /^[\p{L}'-]+\.$/u.test(phrase);
  return isOneWord && !asked.isQuotation ? withoutFullStop(phrase) : phrase;
}
