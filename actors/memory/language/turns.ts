// How a user's message is read in its conversation: as small talk, or with the turns before it.
import { wordList, wordsOf } from '../../../agent/text/terms.js';
import { normalise } from '../../../agent/text/words.js';
import type { EarlierTurn } from '../../../protocol/memory/messages.js';

/** A longer message is more than a greeting, in any wording. */
export const MAX_SMALL_TALK_CHARS = 120;
/** A message with more content words names its own topic. */
const MAX_FOLLOW_UP_WORDS = 12;

const PLEASANTRIES = new Set(
  wordList(`
    hi hello hey hiya howdy yo morning afternoon evening night goodnight day today weekend week lilith
    bye goodbye see ya later soon tomorrow talk care thanks thank thx ty cheers appreciate appreciated
    lot lots helps helped helpful ok okay k alright right sure yes yeah yep nope please sorry
    worries problem welcome good great nice cool fine well awesome perfect lovely brilliant amazing
    wonderful excellent wow oh ah hmm lol lmao funny get sounds makes sense hope meet really again now
    mate friend buddy everything things going weather beautiful one
    hola gracias adiós buenos buenas días noches bonjour bonsoir salut merci beaucoup hallo danke guten
    morgen tag tschüss ciao grazie olá obrigado obrigada привет спасибо пока 안녕하세요 감사합니다
    好 早 上 晚 安 嗨 哈 嗯 谢 多 见 再 拜 明 白 行
  `),
);
const LAUGHTER = /^(?:a?h[ae]){2,}h?$/;
const HOW_ARE_YOU =
  /\b(?:how(?:'s| is| are| r| was| have| has|'re) (?:you|u|it|things|everything|life|your (?:day|week(?:end)?))|what'?s (?:up|new)|(?:and|are) you(?: there)?|isn't it)\b[^.!?,]{0,15}\??|你好吗\??/gi;
const FOR_HELP = /\b(?:your|the) help\b/gi;
const ASKS = /\?|\b(?:what|when|where|who|whose|which|why|how|more)\b|^\W*and\b|[吗呢谁哪]|什么/i;
const AGREES = /^\W*(?:yes|yeah|yep|sure|ok(?:ay)?|please|sounds good|好|行|可以)/i;

/** Greetings, thanks and laughter, with no question but "How are you?". */
export function isPleasantry(message: string): boolean {
  if (message.length > MAX_SMALL_TALK_CHARS) return false;
  const rest = normalise(message).replace(HOW_ARE_YOU, ',').replace(FOR_HELP, ',');
  const isEmpty = (word: string): boolean => PLEASANTRIES.has(word) || LAUGHTER.test(word);
  return !ASKS.test(rest) && wordsOf(rest).every(({ spelling }) => isEmpty(spelling));
}

/** "Yes please" asks for whatever the assistant has just offered. */
export function acceptsOffer(message: string, earlier: readonly EarlierTurn[]): boolean {
  const last = earlier.at(-1);
  return (
    last?.role === 'assistant' && /[?？]\W*$/.test(last.text.slice(-20)) && AGREES.test(message)
  );
}

/** A short message with the user's last turns and the last reply. Undefined if it stands alone. */
export function withEarlierTurns(
  message: string,
  earlier: readonly EarlierTurn[],
): string | undefined {
  const reply = earlier.findLast(({ role }) => role === 'assistant');
  const turns = earlier.filter((turn) => turn.role === 'user' || turn === reply);
  const texts = turns.map(({ text }) => text).filter((text) => !isPleasantry(text));
  if (texts.length === 0) return undefined;
  const words = wordsOf(normalise(message));
  // About two characters make a word.
  const length = words.reduce((sum, { isCharacter }) => sum + (isCharacter ? 0.5 : 1), 0);
  return length <= MAX_FOLLOW_UP_WORDS ? [...texts, message].join('\n') : undefined;
}
