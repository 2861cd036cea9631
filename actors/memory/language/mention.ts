// Finds the words in which a turn mentions a value, and how it means them.
import { hasCue, QUALIFIERS } from './cues.js';
import { USER, type Fact } from './statement.js';
import { finderIn, GAP, holds, without, wordsBeyond, type Span } from './wording.js';

/** `unreal` is a question, a supposition or a request to forget, and `foreign` is of someone else. */
export type Stance = 'actual' | 'denied' | 'past' | 'possible' | 'unreal' | 'foreign';

export interface Mention {
  /** The user's words, with a gap for each other value. */
  quote: string;
  stance: Stance;
  /** It has a word such as "also". */
  isAddition: boolean;
}

/** How far a quote reaches on each side of its value, in a text with no punctuation. */
const MAX_REACH_CHARS = 400;

const BETWEEN_SENTENCES =
  /(?<=[.!?…]["”’)]?)(?<!\b(?:Mrs?|Ms|Dr|St|Prof|e\.g|i\.e|vs|\p{Lu})\.)\s+|(?<=[。！？])|(?<![:：]\s{0,9})\n\s*\n/gu;
const CONJUNCTION = 'and|but|so|und|aber|et|mais|y|pero|e|и|но';
/** Only a new subject starts a clause. "I don't eat pork, beef or lamb" is one. */
const SUBJECT =
  String.raw`(?:now )?(?:i|we|he|she|it|they|ich|wir|je|j|yo|я|please|what|which|how|where|any|` +
  String.raw`(?:can|could|would|do) (?:you|i)|(?:my|our|mein\p{L}*) (?:\S+ ){1,4}(?:is|are|has|lives|works|ist))(?!\p{L})|我|请|你`;
const BETWEEN_CLAUSES = new RegExp(
  String.raw`[;；]\s*|(?:(?:[,，.\n–—]| -)\s{0,9}(?:(?:${CONJUNCTION}) )?| (?:${CONJUNCTION}) )(?=${SUBJECT})`,
  'giu',
);
/** A comma in a list is not one. */
const BETWEEN_PHRASES =
  /，|,(?![^.]{0,60}? (?:and|n?or|oder|ou|ni) )| (?:but|because|sondern|sino|[-–—])(?= )| and (?=now |then |\p{L}{3,}ed )| \(|而是/giu;
/** In "Bergen not Oslo", the denial is of what follows. */
const CONTRAST = /(?<!\b(?:is|are|am|was|do|does)) not .*/is;
/** In "I moved to Bergen after I quit", the cue is of another matter. */
const ASIDE = / (?:to|so|where|which|who|after|since) .*/is;
/** In "I left Acme for Globex", it is of what went before. */
const EXCHANGE = /^.*… (?:for|to) /s;
const RETRACTION =
  /^\W*(?:(?:just|only) (?:kidding|joking)|not (?:any ?more|really)|no longer|i (?:\S+ )?(?:quit|stopped))\b/i;

const QUESTION = /[?？]["”’)!\s]*$|^\s*¿|吗\W*$/u;
const QUESTION_WITHOUT_MARK = /^\W*(?:am i|do i|did i|is my|should i)\b/i;
/** "Did I mention I'm vegan?" tells it. */
const TELLS =
  /\b(?:remember|note|mention|forget|know|since|because|given|now)(?: that)? (?:i|my|we)\b/i;
/** "Can I eat satay with my nut allergy?" and "Could you answer in French?" may tell something. */
const MAY_TELL =
  /^\W*(?:(?:i|we|my)\b|(?:can|could|would|will) you\b|\S+ \S+ .*\b(?:i|my|we|our)\b)/is;
const KEEPS_OUT = /\b(?:forget (?:that|about)|(?:n['’]t|not) (?:remember|store|save) that)\b/i;
const REPORTED = /\b(?:said|says|wrote|writes)[:,]? ?["“'‘]/i;
const NAMED_SUBJECT =
  /^\W*(?!It|Th|Wh|(?:How|Here|Let|Home|Work|Mine|Everyone)\b)(\p{Lu}\p{Ll}+)(?:['’]s | (?:is|has|lives|works|moved|takes|likes|loves) )/u;
/** What only a person does shows that "my landlord" is one. */
const OTHER_SUBJECT =
  /^\W*(?:my|our) (\p{L}+) (?:lives|works|takes|likes|loves|eats|is (?:moving|allergic)) /iu;
/** An answer has at most this many words of its own beside its value. */
const MAX_ANSWER_WORDS = 2;
const ASKING = 'what which you your';

/** `text` is a model's sentence for the fact. */
type Reading = Fact & { text: string };

/** Undefined unless the turn holds the fact's value. `others` are values to leave out. */
export function mentionOf(
  fact: Reading,
  turn: string,
  others: readonly string[],
): Mention | undefined {
  const spans = finderIn(turn)(fact.value);
  const ends = new Set([...spans.slice(0, 1), ...spans.slice(-1)]);
  const all = [...ends].map((span) => mentionAt(span, fact, turn, others));
  const stated = preferring(all, ({ stance }) => stance !== 'unreal');
  const kept = preferring(stated, ({ stance, quote }) =>
    fact.entity === USER ? stance !== 'foreign' : holds(quote, fact.entity),
  );
  const quote = [...new Set(kept.map((mention) => mention.quote))].join(' ');
  // The last word counts.
  const last = kept.at(-1);
  return last && { ...last, quote };
}

/** "Shellfish" means nothing without "Is there anything you can't eat?", so it is quoted with it. */
export function asAnswer(mention: Mention, fact: Fact, question: string): Mention {
  const { quote, stance } = mention;
  const own = wordsBeyond(quote, fact.value);
  const isAnswer = own.length <= MAX_ANSWER_WORDS && !hasCue(quote, 'speaker');
  const isLabelEnough = wordsBeyond(question, `${ASKING} ${fact.attribute}`).length === 0;
  if (!isAnswer || isLabelEnough || holds(quote, fact.attribute) || stance === 'unreal') {
    return mention;
  }
  const asked = stanceOf(fact, { words: question + GAP, lead: question, clause: '', opening: '' });
  const isBare = own.length === 0 && stance === 'actual';
  return { ...mention, quote: withQuestion(quote, question), stance: isBare ? asked : stance };
}

export function withQuestion(answer: string, question: string): string {
  return `Asked "${question}", the user said: ${answer}`;
}

function preferring<Item>(items: Item[], isBetter: (item: Item) => boolean): Item[] {
  return items.some(isBetter) ? items.filter(isBetter) : items;
}

function mentionAt(value: Span, fact: Reading, turn: string, others: readonly string[]): Mention {
  const textOf = ({ start, end }: Span): string => turn.slice(start, end);
  const reach = {
    start: Math.max(0, value.start - MAX_REACH_CHARS),
    end: Math.min(turn.length, value.end + MAX_REACH_CHARS),
  };
  function split(whole: Span, between: RegExp): { parts: Span[]; own: Span } {
    const parts: Span[] = [];
    let { start } = whole;
    for (const { 0: gap, index } of textOf(whole).matchAll(between)) {
      const end = whole.start + index;
      if (end < value.end && end + gap.length > value.start) continue;
      parts.push({ start, end });
      start = end + gap.length;
    }
    parts.push({ start, end: whole.end });
    return { parts, own: parts.find(({ end }) => end >= value.end) ?? whole };
  }
  const { parts: sentences, own: sentence } = split(reach, BETWEEN_SENTENCES);
  const { parts: clauses, own: clause } = split(sentence, BETWEEN_CLAUSES);
  const { own: phrase } = split(clause, BETWEEN_PHRASES);

  // A neighbour stays if it may change the meaning, as in "I smoked, but I quit".
  const kept = clauses.filter((part) => {
    const text = textOf(part);
    if (part === clause) return true;
    if (QUESTION.test(text) || hasCue(text, 'forgetting')) return false;
    const isOwnMatter = part.start < clause.start || without(text, others) !== text;
    return isOwnMatter ? hasCue(text, 'supposition', 'possibility') : hasCue(text, ...QUALIFIERS);
  });
  // So does a sentence that the model read with this one: "I smoke. Well, I did until March."
  const [previous, next] = [-1, 1]
    .map((offset) => sentences[sentences.indexOf(sentence) + offset])
    .map((part) => (part && isAvailable(textOf(part), others) ? part : undefined));
  const own = `${textOf(sentence)} ${fact.entity} ${fact.attribute}`;
  const borrowed = wordsBeyond(fact.text, own).length;
  const isSource = (part: Span): boolean =>
    wordsBeyond(fact.text, `${own} ${textOf(part)}`).length < borrowed;
  const isQualified = hasCue(fact.text, ...QUALIFIERS) && !hasCue(own, ...QUALIFIERS);
  // "Coffee? Never touch it."
  const isTopic =
    QUESTION.test(textOf(sentence)) && wordsBeyond(textOf(sentence), fact.value).length === 0;
  const isRetracted = !!next && RETRACTION.test(textOf(next));
  const opener = previous && isSource(previous) ? previous : undefined;
  const sequel =
    next && (isRetracted || isTopic || isQualified || isSource(next)) ? next : undefined;
  const { start } = opener ?? kept[0] ?? clause;
  const { end } = sequel ?? kept.at(-1) ?? clause;

  const before = (part: Span): string => turn.slice(part.start, value.start);
  const head = without(before(phrase), others).replace(EXCHANGE, '');
  const tail = turn.slice(value.end, phrase.end).replace(CONTRAST, '');
  const stance = stanceOf(fact, {
    words: head + GAP + (hasCue(head, 'speaker') ? tail.replace(ASIDE, '') : tail),
    lead: before(sentence),
    clause: isTopic && sequel ? '' : textOf(clause),
    opening: before(clause),
  });
  const isReversed = stance === 'actual' && !!(opener ?? sequel) && (isTopic || isQualified);
  return {
    quote: without(turn.slice(start, end), others, fact.value).trim().toWellFormed(),
    stance: isRetracted || isReversed ? 'denied' : stance,
    isAddition: hasCue(turn.slice(clause.start, phrase.end), 'addition'),
  };
}

/** Whether a sentence may join its neighbour's quote. One with another value is a matter of its own. */
function isAvailable(sentence: string, others: readonly string[]): boolean {
  if (RETRACTION.test(sentence)) return true;
  const isRequest = QUESTION.test(sentence) || hasCue(sentence, 'forgetting');
  return !isRequest && without(sentence, others) === sentence;
}

interface Context {
  /** The phrase around the value, with a gap for it. */
  words: string;
  clause: string;
  /** The sentence, and the clause, up to the value. */
  lead: string;
  opening: string;
}

function stanceOf(fact: Fact, { words, clause, lead, opening }: Context): Stance {
  if (hasCue(lead, 'supposition')) return 'unreal';
  if (KEEPS_OUT.test(opening) && hasCue(opening, 'forgetting')) return 'unreal';
  if ((QUESTION.test(clause) || QUESTION_WITHOUT_MARK.test(clause)) && !TELLS.test(opening)) {
    return MAY_TELL.test(opening) || /\blike me\b/.test(clause) ? 'possible' : 'unreal';
  }
  if (fact.entity === USER && (REPORTED.test(lead) || isOfSomeoneElse(words, fact))) {
    return 'foreign';
  }
  if (hasCue(words, 'possibility')) return 'possible';
  if (hasCue(words, 'past')) return 'past';
  return hasCue(words, 'denial') ? 'denied' : 'actual';
}

/** "My sister is Ana" is about the user, and so is a fact whose attribute names the sister. */
function isOfSomeoneElse(words: string, { attribute, value }: Fact): boolean {
  if (hasCue(words, 'speaker') || hasCue(attribute.replaceAll('_', ' '), 'someoneElse')) {
    return false;
  }
  const subject = words.slice(0, words.lastIndexOf(GAP));
  if (/^\p{Lu}/u.test(value) && /^\W*my \S+ (?:name )?is (?:called |named )?$/i.test(subject)) {
    return false;
  }
  const name = (NAMED_SUBJECT.exec(subject) ?? OTHER_SUBJECT.exec(subject))?.[1];
  return hasCue(subject, 'someoneElse') || (name !== undefined && !holds(attribute, name));
}

/** Quotation marks, tags and fences around at least a few words, or all after an introduction. */
const QUOTED =
  /["“«„「][^"“”«»「」]{12,2000}["”»“」]|```[^]*?```|<(\w+)>[^]*?<\/\1>|(?<=^[^:：]{20,2000})[:：]\s[^]*/gu;

/** Whether the value stands only in text that the turn quotes, and does not ask to have kept. */
export function isInQuotedText(value: string, turn: string): boolean {
  const quotes = [...turn.matchAll(QUOTED)].map(([quote]) => quote);
  // A value in quotation marks of its own is not a quoted sentence.
  const own = quotes
    .filter((quote) => /\p{L}/u.test(without(quote, [value])))
    .reduce((text, quote) => text.replace(quote, ' '), turn);
  return !holds(own, value) && !/\b(?:remember|note|again|my)\b|记住/i.test(own);
}
