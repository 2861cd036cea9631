import type { Endpoint } from '../endpoint.js';
import { fieldsOf, without, type Fields } from '../json.js';
import type { ModelRequest } from '../model.js';
import type { Writing } from '../api.js';

export const LIMIT_FIELDS = ['max_tokens', 'max_completion_tokens', 'max_output_tokens'];

/** A request's own, which no option replaces. */
const RESERVED = [
  ...['model', 'messages', 'input', 'system', 'instructions', 'tools'],
  ...['stream', 'stream_options', ...LIMIT_FIELDS],
];
/** Servers refuse these in a request that offers no tools. */
const TOOL_OPTIONS = ['tool_choice', 'parallel_tool_calls'];

/** The configured options that go with this request, under chat's names or the API's own. */
export function optionsFor(
  { tools, toolChoice }: ModelRequest,
  { endpoint, dialect }: Writing,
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
export function isWorthCaching({ tier }: ModelRequest, { dialect }: Writing): boolean {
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
