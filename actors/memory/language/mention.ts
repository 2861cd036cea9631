// Finds the words in which a turn mentions a value, and how it means them.
import { hasCue, QUALIFIERS } from './cues.js';
import { USER, type Fact } from './statement.js';
import {
  contentWordsOf,
  finderIn,
  GAP,
  holds,
  without,
  wordsBeyond,
  type Span,
} from './wording.js';

/** `unreal` is a question, a supposition or a request to forget, and `foreign` is of someone else. */
const STANCES = ['actual', 'denied', 'past', 'possible', 'unreal', 'foreign'] as const;
export type Stance = (typeof STANCES)[number];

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
const ELLIPSIS = "did can can't never";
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
  const { opener, sequel, overrules } = neighboursOf(
    sentences.map(textOf),
    sentences.indexOf(sentence),
    fact,
    others,
  );
  const { start } = sentences[opener] ?? kept[0] ?? clause;
  const { end } = sentences[sequel] ?? kept.at(-1) ?? clause;

  const before = (part: Span): string => turn.slice(part.start, value.start);
  const head = without(before(phrase), others).replace(EXCHANGE, '');
  const tail = turn.slice(value.end, phrase.end).replace(CONTRAST, '');
  const stance = stanceOf(fact, {
    words: head + GAP + (hasCue(head, 'speaker') ? tail.replace(ASIDE, '') : tail),
    lead: before(sentence),
    clause: textOf(clause),
    opening: before(clause),
  });
  return {
    quote: without(turn.slice(start, end), others, fact.value).trim().toWellFormed(),
    stance: overrules.includes(stance) ? 'denied' : stance,
    isAddition: hasCue(turn.slice(clause.start, phrase.end), 'addition'),
  };
}

interface Neighbours {
  /** The indexes of the sentences that join the quote, or -1. */
  opener: number;
  sequel: number;
  /** The stances that they put in doubt. */
  overrules: readonly Stance[];
}

/** A sentence's neighbours count if it cannot stand alone, or if the model read them with it. */
function neighboursOf(
  sentences: string[],
  index: number,
  { entity, attribute, value, text }: Reading,
  others: readonly string[],
): Neighbours {
  const own = sentences[index] ?? '';
  // In a list, the heading comes before the other items.
  const heading = sentences
    .slice(0, index)
    .findLastIndex((one) => contentWordsOf(without(one, others)).length > 0);
  const [previous = '', next = ''] = [sentences[heading], sentences[index + 1]];
  if (RETRACTION.test(next)) return { opener: -1, sequel: index + 1, overrules: STANCES };

  const isFree = (one: string): boolean =>
    one !== '' && !QUESTION.test(one) && !hasCue(one, 'forgetting') && without(one, others) === one;
  const known = `${own} ${entity} ${attribute}`;
  const isSource = (one: string): boolean =>
    wordsBeyond(text, `${known} ${one}`).length < wordsBeyond(text, known).length;
  const isQualified = hasCue(text, ...QUALIFIERS) && !hasCue(known, ...QUALIFIERS);
  const isBare = !/\p{L}/u.test(without(own, [value]));
  // "Coffee? Never touch it." and "My wife eats meat. I don't."
  const isReply =
    (isBare && QUESTION.test(own)) ||
    (hasCue(next, 'speaker') && wordsBeyond(next, ELLIPSIS).length === 0);
  const hasOpener = isFree(previous) && (isBare || isSource(previous));
  const hasSequel = isFree(next) && (isReply || isQualified || isSource(next));

  const added = [hasOpener ? previous : '', hasSequel ? next : ''].join(' ').trim();
  const overrules: Stance[] = hasSequel && isReply && QUESTION.test(own) ? ['unreal'] : [];
  if (added && (isQualified || hasCue(added, ...QUALIFIERS))) overrules.push('actual');
  return { opener: hasOpener ? heading : -1, sequel: hasSequel ? index + 1 : -1, overrules };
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
