import type { Endpoint } from '../../actors/model/client.js';
import { InputError } from '../../protocol/errors.js';
import { Tier, type Prices, type PricesByTier } from '../../protocol/usage.js';
import type { ConfigFile, TierConfig } from './config-file.js';
import type { Environment } from './environment.js';

export const DEFAULT_BASE_URL = 'https://api.openai.com/v1';

export interface TierSettings extends Endpoint {
  contextWindow?: number;
  prices?: Prices;
}

export type Tiers = Record<Tier, TierSettings>;

export const HOW_TO_SET_A_MODEL = `Set these in the environment or in .env:
  LILITH_MODEL      the model's name
  OPENAI_BASE_URL   any OpenAI-compatible endpoint (default ${DEFAULT_BASE_URL})
  OPENAI_API_KEY    its key, if it needs one`;
export const NO_MODEL_IS_SET = `No model is set. ${HOW_TO_SET_A_MODEL}`;

export function byTier<Value>(valueOf: (tier: Tier) => Value): Record<Tier, Value> {
  return Object.fromEntries(Tier.options.map((tier) => [tier, valueOf(tier)])) as Record<
    Tier,
    Value
  >;
}

/** Undefined if no model is set. */
export function resolveTiers(environment: Environment, { config }: ConfigFile): Tiers | undefined {
  const agent = resolveAgent(environment, config.models?.agent ?? {});
  if (!agent) return undefined;
  return byTier((tier) => {
    const own = config.models?.[tier];
    const settings = tier === 'agent' || !own ? agent : resolveOther(environment, own, agent);
    check(tier, settings);
    return settings;
  });
}

function resolveAgent(environment: Environment, own: TierConfig): TierSettings | undefined {
  const model = environment.LILITH_MODEL ?? own.model;
  if (model === undefined) return undefined;
  const baseUrl = environment.OPENAI_BASE_URL ?? own.base_url ?? DEFAULT_BASE_URL;
  // What the file says of one endpoint or model does not hold for another that overrides it.
  const isOwnEndpoint = baseUrl === (own.base_url ?? baseUrl);
  const isOwnModel = model === (own.model ?? model);
  return {
    model,
    baseUrl,
    apiKey: (isOwnEndpoint ? keyOf(environment, own) : undefined) ?? environment.OPENAI_API_KEY,
    timeoutSeconds: own.timeout_seconds,
    retries: own.retries,
    ...(isOwnModel && traitsOf(own)),
  };
}

function resolveOther(
  environment: Environment,
  own: TierConfig,
  agent: TierSettings,
): TierSettings {
  const { model = agent.model, base_url: baseUrl = agent.baseUrl } = own;
  // One provider's key is never sent to another.
  const sharedKey = baseUrl === agent.baseUrl ? agent.apiKey : undefined;
  return {
    model,
    baseUrl,
    apiKey: keyOf(environment, own) ?? sharedKey,
    timeoutSeconds: own.timeout_seconds ?? agent.timeoutSeconds,
    retries: own.retries ?? agent.retries,
    ...traitsOf(own, model === agent.model ? agent : {}),
  };
}

/** The settings that belong to a model, wherever it is served. */
function traitsOf(own: TierConfig, inherited: Partial<TierSettings> = {}): Partial<TierSettings> {
  return {
    contextWindow: own.context_window ?? inherited.contextWindow,
    maxOutputTokens: own.max_output_tokens ?? inherited.maxOutputTokens,
    options: own.options ?? inherited.options,
    prices: own.prices ?? inherited.prices,
  };
}

function keyOf(environment: Environment, { api_key_env: name }: TierConfig): string | undefined {
  if (name === undefined) return undefined;
  const key = environment[name];
  if (key === undefined) {
    throw new InputError(`lilith.yml takes a key from ${name}, which is not set.`);
  }
  return key;
}

function check(tier: Tier, { baseUrl, apiKey, model }: TierSettings): void {
  if (!/^https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl)) {
    const source =
      tier === 'agent' ? 'OPENAI_BASE_URL, or base_url in lilith.yml' : 'base_url in lilith.yml';
    throw new InputError(
      `The ${tier} tier's endpoint (${source}) must be an http:// or https:// URL.`,
    );
  }
  if (baseUrl === DEFAULT_BASE_URL && apiKey === undefined) {
    const variable = tier === 'agent' ? 'OPENAI_API_KEY' : `api_key_env for the ${tier} tier`;
    throw new InputError(
      `${model} at OpenAI needs a key. Set ${variable}, or another endpoint in OPENAI_BASE_URL.`,
    );
  }
}

/** Of these tiers, the first for each model, endpoint and key. */
export function distinctTiers(tiers: Tiers, order: readonly Tier[]): Tier[] {
  return order.filter(
    (tier) => order.find((other) => isSameModel(tiers[tier], tiers[other])) === tier,
  );
}

export function isSameModel(left: Endpoint, right: Endpoint): boolean {
  return (
    left.model === right.model && left.baseUrl === right.baseUrl && left.apiKey === right.apiKey
  );
}

export function pricesOf(tiers: Tiers): PricesByTier {
  return Object.fromEntries(
    Tier.options.flatMap((tier) => (tiers[tier].prices ? [[tier, tiers[tier].prices]] : [])),
  );
}

/** A cap is only as good as its prices. The error holds the lines to add. */
export function requirePrices(tiers: Tiers, configPath: string): void {
  const needsOwnPrices = (tier: Tier): boolean =>
    tier === 'agent' || tiers[tier].model !== tiers.agent.model;
  const unpriced = Tier.options.filter((tier) => !tiers[tier].prices && needsOwnPrices(tier));
  if (unpriced.length === 0) return;
  const lines = unpriced.flatMap((tier) => [
    `  ${tier}:`,
    `    model: ${JSON.stringify(tiers[tier].model)}`,
    '    prices:',
    '      input: PRICE',
    '      output: PRICE',
    '      cached_input: PRICE # optional',
  ]);
  throw new InputError(
    `--max-cost needs the prices of every model. Add these lines to ${configPath}, ` +
      `with each PRICE in US dollars for a million tokens:\n\nmodels:\n${lines.join('\n')}`,
  );
}
