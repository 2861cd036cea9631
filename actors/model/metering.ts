import type { Usage } from '../../protocol/usage.js';
import { fieldsOf, type Fields } from './json.js';

/** English runs at about four. An estimate errs high, so that a cost cap holds. */
const ESTIMATED_BYTES_PER_TOKEN = 2;
const MAX_PLAUSIBLE_TOKENS = 100_000_000;

/** The first of several spellings that holds a plausible count above nought. */
function firstCount(...values: unknown[]): number | undefined {
  for (const value of values) {
    const count = typeof value === 'string' ? Number(value) : value;
    if (typeof count !== 'number') continue;
    if (count > 0 && count <= MAX_PLAUSIBLE_TOKENS) return Math.ceil(count);
  }
  return undefined;
}

function inputOf(usage: Fields): number | undefined {
  const whole = firstCount(usage.prompt_tokens, usage.promptTokens, usage.promptTokenCount);
  const read = firstCount(usage.cache_read_input_tokens) ?? 0;
  const written = firstCount(usage.cache_creation_input_tokens) ?? 0;
  if (whole !== undefined && whole >= read + written) return whole;
  // Anthropic counts what it read from and wrote to its cache apart from the rest.
  return firstCount((whole ?? firstCount(usage.input_tokens) ?? 0) + read + written);
}

function cachedOf(usage: Fields, completion: Fields): number | undefined {
  return firstCount(
    fieldsOf(usage.prompt_tokens_details).cached_tokens,
    fieldsOf(usage.input_tokens_details).cached_tokens,
    usage.prompt_cache_hit_tokens,
    usage.cache_read_input_tokens,
    usage.cached_tokens,
    usage.num_cached_tokens,
    usage.cachedContentTokenCount,
    fieldsOf(completion.timings).cache_n,
  );
}

function outputOf(usage: Fields, input: number | undefined): number | undefined {
  const stated =
    firstCount(
      usage.completion_tokens,
      usage.output_tokens,
      usage.completionTokens,
      usage.candidatesTokenCount,
    ) ?? 0;
  const reasoning =
    firstCount(
      fieldsOf(usage.completion_tokens_details).reasoning_tokens,
      fieldsOf(usage.output_tokens_details).reasoning_tokens,
      usage.reasoning_tokens,
      usage.thoughtsTokenCount,
    ) ?? 0;
  // Gemini and xAI leave reasoning out of the completion's count, but not out of the total.
  const total = firstCount(usage.total_tokens, usage.totalTokens, usage.totalTokenCount);
  const rest = total && input ? total - input : 0;
  return firstCount(Math.max(rest, reasoning > stated ? stated + reasoning : stated));
}

/** Reads a call's usage, and estimates from `bytes` whatever the provider left out. */
export function usageOf(
  completion: Fields,
  bytes: { sent: number; received: number },
  isEmpty: boolean,
): Usage {
  const usage = fieldsOf(
    completion.usage ?? completion.usageMetadata ?? fieldsOf(completion.x_groq).usage,
  );
  const input = inputOf(usage);
  const output = outputOf(usage, input) ?? (isEmpty && input ? 0 : undefined);
  return {
    calls: 1,
    unmeteredCalls: input === undefined || output === undefined ? 1 : 0,
    inputTokens: input ?? Math.ceil(bytes.sent / ESTIMATED_BYTES_PER_TOKEN),
    cachedTokens: Math.min(cachedOf(usage, completion) ?? 0, input ?? 0),
    outputTokens: output ?? Math.ceil(bytes.received / ESTIMATED_BYTES_PER_TOKEN),
  };
}
