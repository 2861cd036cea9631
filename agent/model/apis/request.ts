import { createHash } from 'node:crypto';
import type { WriteContext } from './api.js';
import type { Endpoint } from '../endpoint.js';
import { fieldsOf, isFields, listOf, tryParse, without, type Fields } from '../json.js';
import type { ApiName, AssistantMessage, Message, ModelRequest, ToolCall } from '../model.js';

export const LIMIT_FIELDS = ['max_tokens', 'max_completion_tokens', 'max_output_tokens'];

/** A request's own, which no option replaces. */
const RESERVED = [
  ...['model', 'messages', 'input', 'system', 'instructions', 'tools'],
  ...['stream', 'stream_options', ...LIMIT_FIELDS],
];
/** Servers refuse these in a request that offers no tools. */
const TOOL_OPTIONS = ['tool_choice', 'parallel_tool_calls'];

/** Servers refuse a message with nothing in it. */
const NOTHING = '(empty)';
const USUAL_ID = /^[\w-]{1,40}$/;
const SHORT_ID = /^[a-z\d]{9}$/i;

/** The configured options that go with this request, under chat's names or the API's own. */
export function optionsFor(
  { tools, toolChoice }: ModelRequest,
  { endpoint, dialect }: WriteContext,
): Fields {
  const options = without(endpoint.options ?? {}, RESERVED);
  if (!tools?.length) return without(options, TOOL_OPTIONS);
  if (!toolChoice) return options;
  return {
    ...options,
    tool_choice: dialect.omitted.includes('tool_choice') ? undefined : toolChoice,
  };
}

export function outputLimitOf({ maxOutputTokens, options = {} }: Endpoint): number | undefined {
  const limit = maxOutputTokens ?? LIMIT_FIELDS.map((field) => options[field]).find(Boolean);
  return limit === undefined ? undefined : Number(limit);
}

/** The tokens that Claude may think for, which the output limit must exceed. */
export function thinkingBudgetOf({ options }: Endpoint): number {
  return Number(fieldsOf(options?.thinking).budget_tokens) || 0;
}

/** Writing to a cache costs more than plain input, and only an agent's next turn reads it again. */
export function isWorthCaching({ tier }: ModelRequest, { dialect }: WriteContext): boolean {
  return tier === 'agent' && !dialect.omitted.includes('cache_control');
}

export const CACHE_MARK = { type: 'ephemeral' } as const;

/**
 * The messages to mark: the last, which the next request reads, and the one where the previous
 * request ended. Claude looks back only 20 blocks from a mark, and a turn can have more.
 */
export function placesToMark(messages: readonly { role: string }[]): number[] {
  const latestReply = messages.findLastIndex(({ role }) => role === 'assistant');
  return [latestReply - 1, messages.length - 1].filter((index) => index >= 0);
}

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
 * repaired into others, or it ended in mid-thought, it goes back without reasoning.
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
