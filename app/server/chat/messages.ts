import { createHash } from 'node:crypto';
import { fieldsOf, listOf, stringOf, type Fields } from '../../../agent/model/json.js';
import type { EarlierTurn } from '../../../protocol/memory/messages.js';

/** Open WebUI asks for titles, tags and answers from documents in the user's name. */
const CLIENTS_TASK = /^### Task:\n.*<(chat_history|context|text)>/s;

/** The latest thing that the user said in a request. */
interface LatestTurn {
  index: number;
  text: string;
  /** The user's and the model's messages before it. */
  earlier: EarlierTurn[];
  /** Stands for all that the user has said, whatever the system prompt has become. */
  digest: string;
  /** False once the model has replied to it, as in a tool round, or if the client wrote it. */
  isNew: boolean;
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
  return text && (role === 'user' || role === 'assistant') ? [{ role, text }] : [];
}

/** Its text is empty if the user has said nothing in words. */
export function latestTurn(messages: readonly Fields[]): LatestTurn {
  const index = messages.findLastIndex((message) => message.role === 'user' && textOf(message));
  const said = messages
    .slice(0, index + 1)
    .filter(({ role }) => role === 'user')
    .map(textOf);
  const later = messages.slice(index + 1);
  const text = said.at(-1) ?? '';
  const isAnswered = later.some((message) => message.role === 'user' || isToolTraffic(message));
  return {
    index,
    text,
    earlier: messages.slice(0, Math.max(0, index)).flatMap(earlierTurnOf),
    digest: createHash('sha256').update(JSON.stringify(said)).digest('hex'),
    isNew: !isAnswered && !CLIENTS_TASK.test(text),
  };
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
