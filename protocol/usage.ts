import { z } from 'zod';

export const Tier = z.enum(['agent', 'cheap', 'strong', 'vision', 'audio']);
export type Tier = z.infer<typeof Tier>;

const count = z.int().nonnegative();

export const Usage = z.object({
  calls: count,
  /** Calls whose reply gave no usage. Their tokens are estimates. */
  unmeteredCalls: count,
  /** All prompt tokens, the cached ones included. */
  inputTokens: count,
  cachedTokens: count,
  /** All generated tokens, reasoning included. */
  outputTokens: count,
});
export type Usage = z.infer<typeof Usage>;

export const UsageByTier = z.partialRecord(Tier, Usage);
export type UsageByTier = z.infer<typeof UsageByTier>;

const dollars = z.number().nonnegative();

/** US dollars for a million tokens. */
export const Prices = z.strictObject({
  input: dollars,
  output: dollars,
  /** Defaults to `input`. */
  cached_input: dollars.optional(),
});
export type Prices = z.infer<typeof Prices>;

export const PricesByTier = z.partialRecord(Tier, Prices);
export type PricesByTier = z.infer<typeof PricesByTier>;

const TOKENS_PER_PRICE = 1_000_000;

export const NO_USAGE: Usage = {
  calls: 0,
  unmeteredCalls: 0,
  inputTokens: 0,
  cachedTokens: 0,
  outputTokens: 0,
};

function combine(left: Usage, right: Usage, sign: 1 | -1): Usage {
  return {
    calls: left.calls + sign * right.calls,
    unmeteredCalls: left.unmeteredCalls + sign * right.unmeteredCalls,
    inputTokens: left.inputTokens + sign * right.inputTokens,
    cachedTokens: left.cachedTokens + sign * right.cachedTokens,
    outputTokens: left.outputTokens + sign * right.outputTokens,
  };
}

function combineByTier(left: UsageByTier, right: UsageByTier, sign: 1 | -1): UsageByTier {
  const result = { ...left };
  for (const tier of Tier.options) {
    const usage = right[tier];
    if (usage) result[tier] = combine(left[tier] ?? NO_USAGE, usage, sign);
  }
  return result;
}

export function addUsage(left: UsageByTier, right: UsageByTier): UsageByTier {
  return combineByTier(left, right, 1);
}

export function subtractUsage(left: UsageByTier, right: UsageByTier): UsageByTier {
  return combineByTier(left, right, -1);
}

export function totalUsage(byTier: UsageByTier): Usage {
  return Object.values(byTier).reduce((sum, usage) => combine(sum, usage, 1), NO_USAGE);
}

/** US dollars, or null when a tier that was used has no prices. */
export function costOf(byTier: UsageByTier, prices: PricesByTier): number | null {
  let cost = 0;
  for (const tier of Tier.options) {
    const usage = byTier[tier];
    if (!usage?.calls) continue;
    const price = prices[tier];
    if (!price) return null;
    cost += (usage.inputTokens - usage.cachedTokens) * price.input;
    cost += usage.cachedTokens * (price.cached_input ?? price.input);
    cost += usage.outputTokens * price.output;
  }
  return cost / TOKENS_PER_PRICE;
}
