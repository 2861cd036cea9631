import { POWERS, valueOfWords } from './numerals.js';
import { anyOf, contentWordsOf } from './words.js';

/** What a question says about the form of its answer. */
export interface Asked {
  /** In lower case, with single spaces. */
  text: string;
  contentWords: Set<string>;
  /** Every sign may count, as in code or an exact copy. */
  isLiteral: boolean;
  /** The answer may be someone's words, which can look like prose, a list or a measure. */
  isQuotation: boolean;
  isCount: boolean;
  isQuantity: boolean;
  isYesOrNo: boolean;
  isList: boolean;
  /** Units, words or separators are wanted, so a number stays as it was written. */
  keepsNumberForm: boolean;
  wantsDigits: boolean;
  /** More follows the question mark, and it may ask for a form that no rule knows. */
  hasInstruction: boolean;
  keepsApostrophes: boolean;
  wantsOneWord: boolean;
  bansArticles: boolean;
  bansAbbreviations: boolean;
  /** 3 if the answer is wanted in thousands, and so on. */
  power: number;
  decimals?: number;
  itemCount?: number;
  order?: 'alphabetical' | 'ascending' | 'descending';
  namePart?: 'first' | 'last';
  /** Also applies the rules that can harm a right answer, to give the model a choice. */
  isBold?: boolean;
}

const LITERAL = anyOf(`
  verbatim copy transcribe punctuation exactly_as character_for_character word_for_word
  as_(?:it_(?:is_)?|they_(?:are_)?)?(?:written|printed|shown|appears?|spel(?:t|led)|stated|given)
  exact_(?:text|string|wording|words|output|line|characters?|spelling|form)
  (?:including|include|with|keep|keeping)_(?:the_|its_|any_|all_)?(?:\\w+_)?(?:quot\\w+|brackets|asterisks|backticks|apostrophes?)
  regex regular_expression globs? markdown latex syntax literal password`);
const EXACTNESS = anyOf(
  'exact(?:ly)? precise(?:ly)? quote original characters apostrophes? unchanged preserv\\w+',
);
const QUOTATION = anyOf(`
  sentence phrase quot(?:e|ation) motto slogan tagline catchphrase lyrics? verse proverb saying
  inscription inscribed epitaph caption headline message telegram riddle decoded? decrypt(?:ed)?
  (?:first|last|opening|closing|final|next|second|third)_(?:\\w+_)?(?:lines?|words)
  (?:sub)?titles? titled (?:what|which)_(?:line|words)
  what_(?:does|did|do)_(?:\\S+_){1,8}(?:say|read|reply|answer|shout|write)
  (?:thing|what)_(?:\\S+_){1,4}(?:says|said)`);
const COUNT = anyOf('how_many (?:what_is|what_was|give)_the_(?:total_)?(?:number|count)_of');
const MEASURE = anyOf(`
  how_(?:much|long|far|old|tall|high|deep|wide|heavy|fast|large|big|hot|cold)
  (?:what|which)_(?:number|year|percent|percentage|share|temperature|value|age)
  decimal_places? to_the_nearest as_a_percent(?:age)? calculate compute solve
  (?:what_(?:is|was|were|are)|what's|give|find)_(?:\\S+_){1,4}(?:total|sum|average|mean|median|difference|population|area|volume|length|height|depth|width|distance|mass|weight|speed|cost|price|fee|amount|value|percentage|temperature|age|duration)s?`);
const NUMBER_NAMED = anyOf(`
  digits numerals? numerically integer (?:no|without)_units? (?:as|with)_a_(?:plain_|whole_)?number number_only
  (?:give|just|only)_(?:me_)?(?:the|its|a)_(?:\\S+_)?number`);
const BAN = `(?:no|without|omit(?:ting)?|drop|avoid|leave_out|(?:not|n't)_(?:use|include|add))_(?:\\S+_){0,3}`;
/** Any talk of units or signs, other than a ban, may be a wish for them. */
const TRIMMING = '(?:units?|symbols?|signs?|currency|separators?|suffix)';
const NUMBER_FORM = anyOf(`
  (?<!${BAN})${TRIMMING} ${BAN}(?:digits|numerals) (?:after|before)_the_(?:number|figure|value)
  (?:in|as|using|use|with)_(?:a_|one_|a_single_|english_)?words? spell(?:ed|t)?
  (?:write|written)_(?:\\S+_){0,2}out plain_text in_letters in_full roman the_word
  format(?:ted)? in_the_form for_example e\\.g such_as it_like
  (?:serial|phone|telephone|account|catalog(?:ue)?|registration|id)_numbers?`);
const LIST = anyOf(`
  (?:comma|semicolon)[-_]?(?:separated|delimited) (?:separated?|delimited)_(?:\\S+_){0,2}(?:by|with)
  as_a_list (?<=^|[.?!,:]_|please_)list`);
const SEVERAL = anyOf('(?:which|name_the)_(?:two|three|four|five|six|seven|eight|nine|ten)(?!-)');
const ONE_WORD = anyOf(`
  (?:answer|reply|respond)_(?:\\w+_){1,3}(?:one|single)_word (?:one|single)[-_]word_(?:only|answer)
  (?<=[.?,]_)(?:give_|use_|in_|just_|only_|a_){0,3}(?:one|single)_word`);
const NO_ARTICLES = anyOf(`${BAN}articles?`);
const NO_ABBREVIATIONS = anyOf(`${BAN}abbreviations? (?:not|don't)_abbreviate unabbreviated`);
const POWER = /\b(?:how many|in) (thousand|million|billion|trillion)s?\b/;
const ITEM_COUNT = /\b(?:which|what|name the|list the|give the|are the|were the) (\w+) /;
const ASKS_FOR_THING =
  /^(?:who|where|which(?! (?:number|year|value))|what (?:is|was) the (?:name|title))\b/;
const ASKS_OPENLY = anyOf('what which who whom whose when where why how if_so if_not if_yes');

/** The ways to ask for 0, 1, 2 and 3 decimal places. */
const NEAREST = ['(?:integer|whole_number)', 'tenth', 'hundredth', 'thousandth'].map((step) =>
  anyOf(`nearest_${step}(?!_of)`),
);

const ORDERING = anyOf('order\\w* alphabeti\\w+ sort\\w* (?:small|low|larg|high)est_to');
const OF_THE_ANSWER = anyOf('list give answer name separated provide return write which what');
const BY_SOMETHING_ELSE = anyOf(`
  (?<!(?:separated|delimited)_)by order_of according based reversed? backwards? z_to_a z-a
  descending_alphabeti\\w+ their its each whose corresponding respective(?:ly)? then not
  (?:first|last)(?!_names?) ignor\\w+ except with_the take taking of_the_\\w+_in
  but and_(?:list|give|name|report|return)_the_(?!answer|result|list)\\w+`);
const ORDERS = [
  ['descending', anyOf('(?:descending|decreasing)_order (?:larg|high)est_to_(?:small|low)est')],
  ['alphabetical', anyOf('alphabetical_order alphabetically alphabeti[sz]ed?')],
  ['ascending', anyOf('(?:ascending|increasing)_order (?:small|low)est_to_(?:larg|high)est')],
] as const;

export function readQuestion(question: string): Asked {
  const text = question.toLowerCase().replaceAll('’', "'").replace(/\s+/g, ' ').trim();
  const sentences = text.split(/(?<=[.?!]) /);
  const isLiteral = LITERAL.test(text);
  // A reason to change an answer must be in the request. A reason not to may be anywhere.
  const lastQuestion = sentences.findLastIndex((sentence) => sentence.endsWith('?'));
  const request = sentences.slice(lastQuestion < 0 ? -2 : lastQuestion).join(' ');
  const asksForThing = ASKS_FOR_THING.test(request);
  const isCount = COUNT.test(request) && !asksForThing;
  const wantsDigits = NUMBER_NAMED.test(request);
  const power = POWERS.get(POWER.exec(request)?.[1] ?? '') ?? 0;
  const order = orderIn(sentences);
  return {
    text,
    contentWords: new Set(contentWordsOf(text)),
    isLiteral,
    isQuotation: isLiteral || (QUOTATION.test(text) && !isCount),
    isCount,
    isQuantity: isCount || wantsDigits || power > 0 || (MEASURE.test(request) && !asksForThing),
    isYesOrNo: isYesOrNo(text, sentences),
    isList: LIST.test(text) || SEVERAL.test(request) || order !== undefined,
    keepsNumberForm: isLiteral || NUMBER_FORM.test(text),
    wantsDigits,
    hasInstruction: lastQuestion >= 0 && lastQuestion < sentences.length - 1,
    keepsApostrophes: EXACTNESS.test(text),
    wantsOneWord: ONE_WORD.test(request),
    bansArticles: NO_ARTICLES.test(text),
    bansAbbreviations: NO_ABBREVIATIONS.test(text),
    power,
    decimals: decimalsIn(sentences),
    itemCount: numberIn(ITEM_COUNT.exec(request)?.[1]),
    order,
    namePart: namePartIn(request),
  };
}

function numberIn(word = ''): number | undefined {
  return /^\d$/.test(word) ? Number(word) : valueOfWords(word);
}

function isYesOrNo(text: string, sentences: string[]): boolean {
  if (ASKS_OPENLY.test(text.slice(text.indexOf('?') + 1)) || LIST.test(text)) return false;
  if (/\b(?:yes|true)\W{0,3}(?:or|\/)\W{0,3}(?:no|false)\b/.test(text)) return true;
  const last = sentences.at(-1) ?? '';
  const opensWithVerb = /^(?:is|are|was|were|do|does|did|has|have|had) /.test(last);
  return opensWithVerb && !/\b(?:or|and)\b/.test(last) && !ASKS_OPENLY.test(last);
}

/** Rounding counts only if it is said once, at the end, and of the result. */
function decimalsIn(sentences: string[]): number | undefined {
  const last = sentences.at(-1) ?? '';
  const ofAStep = anyOf('each every intermediate then before after first using use at_least');
  const mentions = sentences.filter((sentence) => /decimal|nearest/.test(sentence));
  if (mentions.length !== 1 || ofAStep.test(last)) return undefined;
  if (anyOf('up down truncated? truncating').test(last)) return undefined;
  const nearest = NEAREST.findIndex((wording) => wording.test(last));
  if (nearest >= 0) return nearest;
  const places = numberIn(/\b(?:to|with) (\w+) decimal places?\b/.exec(last)?.[1]);
  return places !== undefined && places < 10 ? places : undefined;
}

/** An order counts only if it is of the items themselves, and not by something about them. */
function orderIn(sentences: string[]): Asked['order'] {
  const [sentence, ...others] = sentences.filter((each) => ORDERING.test(each));
  if (!sentence || others.length > 0) return undefined;
  const fromThereOn = sentences.slice(sentences.indexOf(sentence)).join(' ');
  if (BY_SOMETHING_ELSE.test(fromThereOn) || !OF_THE_ANSWER.test(sentence)) return undefined;
  return ORDERS.find(([, wording]) => wording.test(sentence))?.[0];
}

function namePartIn(text: string): Asked['namePart'] {
  const first = '(?:first_name|given_name|forename)';
  const last = '(?:last_name|family_name|surname)';
  const asksFor = (part: string): boolean =>
    anyOf(`${part}_(?:only|alone) (?:give|just|only|provide|what_is|what_was)_\\w+_${part}`).test(
      text,
    );
  if (anyOf('full_name middle').test(text)) return undefined;
  if (asksFor(first) && !anyOf(last).test(text)) return 'first';
  if (asksFor(last) && !anyOf(first).test(text)) return 'last';
  return undefined;
}
