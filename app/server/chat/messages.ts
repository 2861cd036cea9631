import { createHash } from 'node:crypto';
import { fieldsOf, listOf, stringOf, type Fields } from '../../../agent/model/json.js';
import type { EarlierTurn } from '../../../protocol/memory/messages.js';
import { authorOf } from './background.js';

/** A reply that the client has only begun, for the model to go on with, has no such end. */
const END_OF_REPLY = /[.!?。！？]\s*$/;

/** The latest thing that the user said in a request. */
interface LatestTurn {
  index: number;
  text: string;
  /** The user's and the model's messages before it. */
  earlier: EarlierTurn[];
  /** Stands for all that has been said, whatever the system prompt has become. */
  digest: string;
  /** False once the model has replied to it, as in a tool round, or if the client wrote it. */
  isNew: boolean;
  mayRepeat: boolean;
}

function textOf({ content }: Fields): string {
  if (typeof content === 'string') return content;
  const texts = listOf(content)
    .map(fieldsOf)
    .filter((part) => part.type === 'text');
  return texts.map((part) => stringOf(part.text)).join('\n');
}

function isToolTraffic({ role, tool_calls: calls, function_call: call }: Fields): boolean {
  return role === 'tool' || role === 'function' || listOf(calls ?? call).length > 0;
}

function earlierTurnOf(message: Fields): EarlierTurn[] {
  const { role } = message;
  const text = textOf(message);
  if (isToolTraffic(message)) return [];
  return text && (role === 'user' || role === 'assistant') ? [{ role, text }] : [];
}

/** Its text is empty if the user has said nothing in words. */
export function latestTurn(messages: readonly Fields[]): LatestTurn {
  const index = messages.findLastIndex((message) => message.role === 'user' && textOf(message));
  const said = messages.slice(0, index + 1).flatMap(earlierTurnOf);
  const text = said.at(-1)?.text ?? '';
  const earlier = said.slice(0, -1);
  const instructions = messages
    .filter(({ role }) => role === 'system' || role === 'developer')
    .map(textOf)
    .join('\n');
  const hasHistory = earlier.some(({ role }) => role === 'assistant');
  const later = messages.slice(index + 1);
  const author = authorOf({ instructions, text, hasHistory });
  return {
    index,
    text,
    earlier,
    digest: createHash('sha256').update(JSON.stringify(said)).digest('hex'),
    isNew: author !== 'client' && !later.some(endsTurn),
    mayRepeat: author === 'unsure' || later.some(({ role }) => role === 'assistant'),
  };
}

function endsTurn(message: Fields): boolean {
  const isReply = message.role === 'assistant' && END_OF_REPLY.test(textOf(message));
  return isReply || message.role === 'user' || isToolTraffic(message);
}

/**
 * Puts the block at the start of the user's own message. With no message added, no call is parted
 * from its result, and templates that demand alternating roles still take the conversation.
 */
export function withMemory(messages: readonly Fields[], index: number, block: string): Fields[] {
  const { content } = fieldsOf(messages[index]);
  const opening = `${block}\n\n`;
  const joined =
    typeof content === 'string'
      ? opening + content
      : [{ type: 'text', text: opening }, ...listOf(content)];
  return messages.with(index, { ...messages[index], content: joined });
}
