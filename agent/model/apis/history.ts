import { createHash } from 'node:crypto';
import { isFields, listOf, tryParse, type Fields } from '../json.js';
import type { ApiName, AssistantMessage, Message, ToolCall } from '../model.js';

/** Servers refuse a message with nothing in it. */
const NOTHING = '(empty)';
const USUAL_ID = /^[\w-]{1,40}$/;
const SHORT_ID = /^[a-z\d]{9}$/i;

/** Text cut through an emoji leaves half a surrogate pair, which strict parsers refuse. */
export function sendable(text: string): string {
  return text.trim() === '' ? NOTHING : text.toWellFormed();
}

/**
 * A conversation as one API can take it. A reply that came through another, as in a fork, or that
 * `isStale`, keeps its text and calls, and loses what only its own provider can read.
 */
export function historyFor(
  api: ApiName,
  messages: readonly Message[],
  { isStale, shortIds }: { isStale: (message: AssistantMessage) => boolean; shortIds?: boolean },
): Message[] {
  const newIds = new Map<string, string>();
  const isTaken = ({ id }: ToolCall): boolean => (shortIds ? SHORT_ID : USUAL_ID).test(id);
  const portable = (call: ToolCall): ToolCall => {
    const { id, name, arguments: args } = call;
    if (!isTaken(call)) newIds.set(id, createHash('sha256').update(id).digest('hex').slice(0, 9));
    return { id: newIds.get(id) ?? id, name, arguments: args };
  };
  return messages.map((message): Message => {
    if (message.role === 'tool') {
      const callId = newIds.get(message.callId);
      return callId ? { ...message, callId } : message;
    }
    if (message.role !== 'assistant') return message;
    const isOwn = (message.api ?? 'chat') === api && (!shortIds || message.calls.every(isTaken));
    if (isOwn && !isStale(message)) {
      return message.written ? { ...message, text: message.written } : message;
    }
    return { role: 'assistant', text: message.text, calls: message.calls.map(portable) };
  });
}

/** How an API whose reply is a list of parts has it sent back. */
export interface Layout {
  isCall: (part: Fields) => boolean;
  isReasoning: (part: Fields) => boolean;
  textPart(text: string): Fields;
  /** `given` is what was kept of the provider's own part. */
  callPart(call: ToolCall, given?: Fields): Fields;
}

/**
 * A reply's parts in their first order, since reasoning is signed in its place. If its calls were
 * mended into others, or it ended in mid-thought, it goes back without reasoning.
 */
export function partsOf({ text, calls, extra }: AssistantMessage, layout: Layout): Fields[] {
  const kept = extra === undefined ? [] : listOf(tryParse(extra)).filter(isFields);
  const last = kept.at(-1);
  const hasSameCalls = kept.filter(layout.isCall).length === calls.length;
  if (last && !layout.isReasoning(last) && hasSameCalls) {
    const left = [...calls];
    return kept.map((part) => {
      const call = layout.isCall(part) && left.shift();
      return call ? layout.callPart(call, part) : part;
    });
  }
  const said = text.trim() === '' && calls.length > 0 ? [] : [layout.textPart(sendable(text))];
  return [...said, ...calls.map((call) => layout.callPart(call))];
}
