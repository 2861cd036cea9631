// How a user's message is read in its conversation: as small talk, or with the turns before it.
import { wordList, wordsOf } from '../../../agent/text/terms.js';
import { normalise } from '../../../agent/text/words.js';
import type { EarlierTurn } from '../../../protocol/memory/messages.js';

/** A longer message is more than a greeting, in any wording. */
const MAX_SMALL_TALK_CHARS = 120;
/** A message with more content words names its own topic. */
const MAX_FOLLOW_UP_WORDS = 12;
/** A question further from the end of a reply waits for no answer. */
const CLOSING_CHARS = 150;

/** Greetings, thanks and farewells. */
const COURTESIES = wordSet(`
  hi hello hey hiya howdy yo goodnight bye goodbye see care thanks thank thx ty cheers appreciate
  appreciated sorry worries welcome lol lmao hola gracias adiós bonjour bonsoir salut merci hallo
  danke tschüss ciao grazie olá obrigado obrigada привет спасибо пока 안녕하세요 감사합니다
  嗨 哈 谢 见 拜 安
`);
/** These could also answer a question. */
const REMARKS = wordSet(`
  ok okay k alright right sure yes yeah yep nope good great nice cool fine well awesome perfect
  lovely beautiful brilliant amazing wonderful excellent wow oh ah hmm funny got sense helps helped
  helpful problem later morning afternoon evening night buenos buenas guten 好 早 嗯 行 白
`);
/** These say nothing beside the others, but alone they may be a request: "weather tomorrow". */
const PADDING = wordSet(`
  i i'm am you you're ya your a the it it's that that's this is are was have been to for so very much
  too no all there doing going lot lots help please sounds makes hope meet talk take really again now
  soon day today tomorrow weekend week weather one lilith mate friend buddy días noches beaucoup
  morgen tag 你 您 的 了 啊 上 晚 多 再 明
`);

const WORD = /\p{sc=Han}|[\p{L}\p{N}][\p{L}\p{M}\p{N}']*/gu;
const LAUGHTER = /\b(?:a?h[ae]){2,}h?\b/g;
/** With the rest of its clause, and the question mark that asks for nothing. */
const GREETING =
  /(?:\b(?:how(?:'s|'re| is| are| r| was| have) (?:you|u|it going|things|everything|life|your (?:day|week(?:end)?))|what'?s (?:up|new)|and you|are you there|isn't it|good (?:morning|afternoon|evening|night))\b|[你您]好吗?)([^.!?,]*)\??/g;
const QUESTION_MARK = /[?？؟]/;
/** An offer need not be a question: "I can look it up." */
const ANSWER = /\b(?:yes|please|nope)\b/i;

export interface Reading {
  /** Undefined if its words do not tell. */
  isSmallTalk: boolean | undefined;
  /** A short message with the user's last turns and the last reply. Undefined if it stands alone. */
  inContext: string | undefined;
}

/** In doubt it is no small talk: a needless search costs only tokens. */
export function readMessage(message: string, earlier: readonly EarlierTurn[]): Reading {
  const inContext = withEarlierTurns(message, earlier);
  const pleasantry = pleasantryOf(message);
  const last = earlier.at(-1);
  const closing = last?.role === 'assistant' ? last.text.slice(-CLOSING_CHARS) : '';
  const asksOrAnswers = QUESTION_MARK.test(closing + message) || ANSWER.test(message);
  if (pleasantry !== 'courtesy' && inContext && asksOrAnswers) {
    return { isSmallTalk: false, inContext };
  }
  return { isSmallTalk: pleasantry && true, inContext };
}

function wordSet(words: string): Set<string> {
  return new Set(wordList(normalise(words)));
}

/** Undefined if any word of it says more. An emoji alone is a remark. */
function pleasantryOf(message: string): 'courtesy' | 'remark' | undefined {
  if (message.length > MAX_SMALL_TALK_CHARS) return undefined;
  const text = normalise(message)
    .toLowerCase()
    .replace(GREETING, 'hi $1,')
    .replace(LAUGHTER, 'lol');
  if (QUESTION_MARK.test(text)) return undefined;
  const words = text.match(WORD);
  if (!words) return 'remark';
  const telling = words.filter((word) => !PADDING.has(word));
  const others = telling.filter((word) => !COURTESIES.has(word));
  if (telling.length === 0 || !others.every((word) => REMARKS.has(word))) return undefined;
  return others.length > 0 ? 'remark' : 'courtesy';
}

function withEarlierTurns(message: string, earlier: readonly EarlierTurn[]): string | undefined {
  const reply = earlier.findLast(({ role }) => role === 'assistant');
  const turns = earlier.filter((turn) => turn.role === 'user' || turn === reply);
  const texts = turns.map(({ text }) => text).filter((text) => !pleasantryOf(text));
  if (texts.length === 0) return undefined;
  const words = wordsOf(normalise(message));
  // About two characters make a word.
  const length = words.reduce((sum, { isCharacter }) => sum + (isCharacter ? 0.5 : 1), 0);
  return length <= MAX_FOLLOW_UP_WORDS ? [...texts, message].join('\n') : undefined;
}
