import type { Usage } from '../../protocol/usage.js';
import type { Message } from '../model/model.js';

/** Ordinary text runs at three to five bytes a token. Below this, nothing needs a closer look. */
const SUSPICIOUS_BYTES_PER_TOKEN = 6;

/** No server has a smaller window, so a smaller count says something else. */
const SMALLEST_WINDOW_TOKENS = 256;

/** On average a token holds far less: two Chinese characters, or eight others of one word. */
const LONGEST_TOKEN = /\p{sc=Han}{1,2}|[^\s\p{sc=Han}]{1,8}/gu;

/** A prompt that grows by this much must grow in tokens too. */
const TELLING_GROWTH_BYTES = 1000;
const USUAL_BYTES_PER_TOKEN = 4;

/** A prompt's size, and what the server counted of it. */
export interface Count {
  bytes: number;
  usage: Usage;
}

export const TRUNCATION_WARNING =
  'The server counted far fewer tokens than the prompt holds, so it probably cut the prompt ' +
  'silently, as Ollama does past its context length. Start Ollama with a larger ' +
  'OLLAMA_CONTEXT_LENGTH, such as 32768, and give the same number as context_window in lilith.yml.';

/** Whether the server counted fewer tokens than any tokenizer could make of the messages. */
export function isUndercounted(messages: readonly Message[], count: Count): boolean {
  if (!isLow(count, SUSPICIOUS_BYTES_PER_TOKEN)) return false;
  let fewestTokens = 0;
  for (const { text } of messages) {
    fewestTokens += text.match(LONGEST_TOKEN)?.length ?? 0;
    if (fewestTokens > count.usage.inputTokens) return true;
  }
  return false;
}

/** Whether a conversation grew and its count did not, which shows even a small loss. */
export function hasLevelledOff(before: Count, now: Count): boolean {
  const hasGrown = now.bytes - before.bytes >= TELLING_GROWTH_BYTES;
  const isComparable = before.usage.unmeteredCalls === 0 && isLow(now, USUAL_BYTES_PER_TOKEN);
  return hasGrown && isComparable && now.usage.inputTokens <= before.usage.inputTokens;
}

function isLow({ bytes, usage }: Count, bytesPerToken: number): boolean {
  const { inputTokens, unmeteredCalls } = usage;
  if (unmeteredCalls > 0 || inputTokens < SMALLEST_WINDOW_TOKENS) return false;
  return bytes >= inputTokens * bytesPerToken;
}
