import { priceOf, withCost, type Usage } from '../../protocol/usage.js';
import type { Endpoint } from './endpoint.js';
import { fieldsOf, type Fields } from './json.js';
import type { ModelRequest, Recording } from './model.js';

/** English runs at about four. An estimate errs high, so that a cost cap holds. */
const ESTIMATED_BYTES_PER_TOKEN = 2;
const MAX_PLAUSIBLE_TOKENS = 100_000_000;
const ESTIMATED_TOKENS_PER_IMAGE = 3000;
/** Lets a price by the minute be written as one by the token. */
export const TOKENS_PER_AUDIO_SECOND = 10;
/** Speech at 32 kbit/s. Most files take more, so their length is overestimated. */
const ESTIMATED_BYTES_PER_AUDIO_SECOND = 4000;

/** xAI's unit of cost. */
const TICKS_PER_DOLLAR = 1e10;
const MAX_PLAUSIBLE_DOLLARS = 10_000;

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

function writtenOf(usage: Fields): number | undefined {
  const details = fieldsOf(usage.prompt_tokens_details ?? usage.input_tokens_details);
  return firstCount(
    details.cache_write_tokens,
    details.cache_creation_input_tokens,
    usage.cache_creation_input_tokens,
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
  // Gemini and xAI leave reasoning out of the completion's count, but not out of the total.
  const total = firstCount(usage.total_tokens, usage.totalTokens, usage.totalTokenCount);
  if (total && input && total - input >= stated) return firstCount(total - input);
  const reasoning =
    firstCount(
      fieldsOf(usage.completion_tokens_details).reasoning_tokens,
      fieldsOf(usage.output_tokens_details).reasoning_tokens,
      usage.reasoning_tokens,
      usage.thoughtsTokenCount,
    ) ?? 0;
  return firstCount(reasoning > stated ? stated + reasoning : stated);
}

/** In US dollars, as OpenRouter, Perplexity and xAI state it. */
function statedCostOf(usage: Fields): number | undefined {
  const own = fieldsOf(usage.cost).total_cost ?? usage.cost;
  // With the user's own key, OpenRouter's cost is only its fee.
  const upstream = usage.is_byok ? Number(fieldsOf(usage.cost_details).upstream_inference_cost) : 0;
  const cost =
    typeof own === 'number' ? own + upstream : Number(usage.cost_in_usd_ticks) / TICKS_PER_DOLLAR;
  // OpenRouter has free models. From others, nought means that they do not know.
  const isKnown = cost > 0 || (cost === 0 && 'is_byok' in usage);
  return isKnown && cost < MAX_PLAUSIBLE_DOLLARS ? cost : undefined;
}

/** Reads a call's usage, and estimates from `bytes` whatever the provider left out. */
export function usageOf(
  reply: Fields,
  bytes: { sent: number; received: number },
  isEmpty: boolean,
): Usage {
  const usage = fieldsOf(reply.usage ?? reply.usageMetadata ?? fieldsOf(reply.x_groq).usage);
  const input = inputOf(usage);
  const output = outputOf(usage, input) ?? (isEmpty && input ? 0 : undefined);
  const cachedTokens = Math.min(cachedOf(usage, reply) ?? 0, input ?? 0);
  const cacheWriteTokens = Math.min(writtenOf(usage) ?? 0, (input ?? 0) - cachedTokens);
  const counted = {
    calls: 1,
    unmeteredCalls: input === undefined || output === undefined ? 1 : 0,
    inputTokens: input ?? Math.ceil(bytes.sent / ESTIMATED_BYTES_PER_TOKEN),
    cachedTokens,
    ...(cacheWriteTokens > 0 && { cacheWriteTokens }),
    outputTokens: output ?? Math.ceil(bytes.received / ESTIMATED_BYTES_PER_TOKEN),
  };
  const cost = statedCostOf(usage);
  return cost === undefined ? counted : withCost(counted, cost);
}

/** Sums of tokens do not show which calls were long, so such a call is priced at once. */
export function withLongPromptCost(usage: Usage, { longPrompt }: Endpoint): Usage {
  if (!longPrompt || usage.billed || usage.inputTokens <= longPrompt.aboveTokens) return usage;
  return withCost(usage, priceOf(usage, longPrompt.prices));
}

/** The size of a request for an estimate. An image costs far less than text of its size would. */
export function weightOf({ messages }: ModelRequest, bodyBytes: number): number {
  let weight = bodyBytes;
  for (const message of messages) {
    if (message.role !== 'user' || !message.images) continue;
    for (const { base64 } of message.images) {
      weight += ESTIMATED_TOKENS_PER_IMAGE * ESTIMATED_BYTES_PER_TOKEN - base64.length;
    }
  }
  return weight;
}

/** Some models count a transcription in tokens, some in seconds, and some not at all. */
export function audioUsageOf(reply: Fields, recording: Recording, text: string): Usage {
  const stated = firstCount(fieldsOf(reply.usage).seconds, reply.duration);
  const seconds =
    stated ?? recording.seconds ?? recording.bytes.length / ESTIMATED_BYTES_PER_AUDIO_SECOND;
  const sent = seconds * TOKENS_PER_AUDIO_SECOND * ESTIMATED_BYTES_PER_TOKEN;
  return usageOf(reply, { sent, received: Buffer.byteLength(text) }, text === '');
}
