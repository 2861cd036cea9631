// Hand-written rules for English and Chinese, by which retrieval reads questions and statements.
// This file splits a message into the things that it asks.
import { wordsOf } from '../../../agent/text/terms.js';
import { isFirstPerson } from './statement.js';
import { isFiller } from './word-classes.js';

/** A set phrase, and what it comes to. */
const IDIOMS: [RegExp, string][] = [
  [/\b(?:do )?for (?:a living|work)\b/gi, 'job'],
  [/\b(where do(?:es)? [^,.?]{1,40}) work\b/gi, '$1 workspace'],
  [/\bhow old\b/gi, 'what age'],
  [/\bwhere (am I|is [^,.?]{1,40}|do I come) (?:originally )?from\b/gi, 'what $1 hometown'],
  [/\bgo by\b/gi, 'name'],
  [/\b(did I [^,.?]{1,40}) before(?=\W*$)|(?<=\bI )used? to\b|\bformerly\b/gi, '$1 previous'],
  [/我家的?(?=[猫狗宠孩儿女老])/g, '我的'],
  [/多大(?:年纪|了)|(?<=[我他她年])多大|几岁/g, '什么年龄'],
  [/做什么工作|干什么的|做什么的/g, '什么职业'],
  [/多高/g, '什么身高'],
  [/多重/g, '什么体重'],
  [/哪里人/g, '哪里老家'],
  // When and how the user told it is no part of the fact.
  [/\b((?:told|tell|gave|give|with|to) you|mentioned) (?:before|yesterday|last \w+)/gi, '$1'],
  [
    /(?:上次|上回|之前|以前|刚才|刚刚|昨天|前面)(?=[跟和给对让]你|告诉|[说提讲][的过到])|根据你?的?记忆/g,
    '',
  ],
  [/我(?:登记|记录|保存|设置|提供|[填留存设选定给])过?的/g, '我的'],
];

/** Puts set phrases in the words that a record would use, and drops those that say nothing. */
function withoutIdioms(message: string): string {
  return IDIOMS.reduce((text, [idiom, meaning]) => text.replace(idiom, meaning), message);
}

/** One thing that a message wants to know. */
export interface Ask {
  text: string;
  /** A statement or an order asks for nothing outright, but may touch on what is held. */
  isQuestion: boolean;
}

const MAX_ASKS = 6;
const MAX_SUBJECT_CHARS = 100;
const MAX_LEAD_IN_WORDS = 3;

const SENTENCE = /(?:[^.!?。\n]|\.(?=\S)|(?<=\b(?:Mr|Mrs|Ms|Dr|St|Prof|\p{Lu}))\.)+[.!?。]*/gu;
const CLAUSE_BREAK =
  /[,;:](?!\d| \d{4})| [-–—] |—|、|\b(?:because|but|so|since|if(?= you)|and(?= (?:wh|how|my|his|her|their|tell|give)))\b|以及|还有|因为|所以|但是|如果/i;
const LIST_OF_MINE = /\bmy\b|'s |的/i;
const LIST_BREAK = / and |和/i;
const NEXT_IN_LIST = /^\s*(?:(?:and )?(?:my|his|her|their)\b|我的)/i;
const QUESTION_WORD =
  /\b(?:whats?|which|whos?|whose|whom|wheres?|when|why|how)\b|什么|哪|谁|啥|多少|多[大高重久]|几|怎么|如何|吗|呢|来着/i;
const YES_OR_NO = /^\s*(?:am|is|are|was|were|do|does|did|have|has)\b|是不是|有没有|是否/i;
/** What comes before these is small talk: "I was on a form and forgot my badge number". */
const RECALL_VERB =
  /\b(?:(?:tell|remind|give|show) me(?: of)?|know|remember|recall|forg[eo]t(?:ten)?|(?:lost|misplaced)(?= my| \S+'s)|wonder(?:ing)?|look up|(?:need|want)s?(?= my)|ask(?:s|ed|ing)? for(?= my))\b|告诉我|[说提]过|记得|记不清|知道|请问|想问|[问查说看]一?[下遍]|(?:确认|回忆|核对|查询)一?下|告知|说出|给出|忘记?了/i;
const EMBEDDED_QUESTION = /\b(?:what|where|when|how)\b/i;
const ADVICE =
  /\b(?:should|recommend|suggest|given|considering|based on|weather)\b|推荐|建议|根据/i;
const MY_THING =
  /\bmy(?: (?!(?:and|or|to|for|in|on|at|of|with|from|by|is|are|that|this|about|the|a|into)\b)[\p{L}\p{N}'-]+){1,4}|\bwhere I \w+|我的[^\P{sc=Han}的推帮给写来]{1,8}/giu;
const PRONOUN = /\b(?:he|she|it|they|him|his|her|its|their)\b|[他她它]/i;
const ASKS_WHO = /\bwho\b|^\s*(?:find|identify)\b|谁/i;
const NAME = /(?<=\S )\p{Lu}\p{Ll}+(?: \p{Lu}[\p{L}\p{N}]*)*|\p{Lu}\p{Ll}+(?='s )/u;
const NOT_A_NAME = /^(?:What|Who|Where|When|How|It|That|There|Here|Let|He|She)$/;
const OWNER = /\bmy (?:\S+'s )?|我的|[^\P{sc=Han}的]{0,20}[^\P{sc=Han}的他她它]的/iu;

export function asksForPlace(text: string): boolean {
  return /^where\b|哪[里儿]/i.test(text);
}

function contentWords(text: string): number {
  return wordsOf(text).filter((word) => !isFiller(word)).length;
}

function withoutSmallTalk(clause: string): string {
  const verb = RECALL_VERB.exec(clause);
  const afterVerb = verb ? clause.slice(verb.index + verb[0].length) : '';
  const question = EMBEDDED_QUESTION.exec(clause);
  if (question && (!verb || question.index < verb.index)) return clause.slice(question.index);
  return contentWords(afterVerb) > 0 ? afterVerb : clause;
}

/** Whom a clause is about, in words that can be put before another clause. */
function subjectOf(clause: string): string | undefined {
  const name = NAME.exec(clause)?.[0];
  if (name && !NOT_A_NAME.test(name)) return `${name}'s `;
  return OWNER.exec(clause)?.[0];
}

function clausesOf(message: string): Ask[] {
  const clauses: Ask[] = [];
  /** The subject that "her phone" or a bare "and email" refers back to. */
  let subject = '';

  for (const sentence of message.match(SENTENCE) ?? []) {
    let leadIn = '';
    let isQuestion = false;
    for (const part of sentence.split(CLAUSE_BREAK)) {
      isQuestion &&= NEXT_IN_LIST.test(part);
      isQuestion ||= [QUESTION_WORD, YES_OR_NO, RECALL_VERB].some((cue) => cue.test(part));
      const clause = withoutSmallTalk(part);
      for (const item of LIST_OF_MINE.test(clause) ? clause.split(LIST_BREAK) : [clause]) {
        const own = subjectOf(item);
        const inherited = PRONOUN.test(item) ? subject : leadIn;
        const text = own || isFirstPerson(item) ? item : inherited + item;
        clauses.push({ text: text.trim(), isQuestion: isQuestion || /\?$/.test(item) });
        // After "Who leads Atlas?", "her phone" is the lead's.
        subject = ASKS_WHO.test(item) ? `${text.slice(-MAX_SUBJECT_CHARS)}, ` : (own ?? subject);
        const isLeadIn = isQuestion || contentWords(item) <= MAX_LEAD_IN_WORDS;
        if (own && isLeadIn) leadIn = own;
      }
    }
  }
  return clauses;
}

/** "Book a table near my office" asks, in effect, for "my office". */
function thingsMentioned({ text, isQuestion }: Ask): Ask[] {
  // "Tell me the age of my dog" does not ask for "my dog".
  const asksOutright = QUESTION_WORD.test(text) || (isQuestion && /\bof my\b/i.test(text));
  if (asksOutright && !ADVICE.test(text)) return [];
  return (text.match(MY_THING) ?? []).map((thing) => ({ text: thing, isQuestion: true }));
}

/** Splits a normalised message. If it has questions, the chat around them is left out. */
export function asksIn(message: string): Ask[] {
  const clauses = clausesOf(withoutIdioms(message)).filter(({ text }) => contentWords(text) > 0);
  const questions = clauses.filter((clause) => clause.isQuestion);
  const chosen = questions.length > 0 ? questions : clauses;
  const asks = chosen.flatMap((ask) => [ask, ...thingsMentioned(ask)]);
  return [...new Map(asks.map((ask) => [ask.text, ask])).values()].slice(-MAX_ASKS);
}
