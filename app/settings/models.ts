import { apiOf, type Endpoint } from '../../agent/model/endpoint.js';
import { API_NAMES, type ApiName } from '../../agent/model/model.js';
import { InputError } from '../../protocol/errors.js';
import { Tier, type Prices, type PricesByTier } from '../../protocol/usage.js';
import type { ConfigFile, TierConfig } from './config-file.js';
import type { Environment } from './environment.js';
import { listingOf } from './price-table.js';

export const DEFAULT_BASE_URL = 'https://api.openai.com/v1';
export const ANTHROPIC_BASE_URL = 'https://api.anthropic.com/v1';

export const CLAUDE = /^claude-/i;
const ANTHROPIC_KEY = /^sk-ant-/;
const ANTHROPIC_NAMES = {
  key: 'ANTHROPIC_API_KEY',
  baseUrl: 'ANTHROPIC_BASE_URL',
  model: 'LILITH_MODEL',
};

export interface TierSettings extends Endpoint {
  prices?: Prices;
  /** Whether `contextWindow` is the table's. That may change under a run, and is no setting of it. */
  isWindowListed?: boolean;
}

export type Tiers = Record<Tier, TierSettings>;

/** Where a model is served, and how a request gets in. */
type Server = Pick<Endpoint, 'baseUrl' | 'api' | 'apiKey' | 'headers' | 'settingNames'>;

export const HOW_TO_SET_A_MODEL = `Set these in the environment or in .env:
  LILITH_MODEL      the model's name
  OPENAI_BASE_URL   its endpoint, unless that is OpenAI's or Anthropic's own
  OPENAI_API_KEY    its key, if it needs one (for Claude, ANTHROPIC_API_KEY)`;
export const NO_MODEL_IS_SET = `No model is set. ${HOW_TO_SET_A_MODEL}`;

export function byTier<Value>(valueOf: (tier: Tier) => Value): Record<Tier, Value> {
  return Object.fromEntries(Tier.options.map((tier) => [tier, valueOf(tier)])) as Record<
    Tier,
    Value
  >;
}

/** Undefined if no model is set. */
export function resolveTiers(environment: Environment, file: ConfigFile): Tiers | undefined {
  const tiers = configuredTiers(environment, file);
  return tiers && byTier((tier) => withListing(tiers[tier], tier));
}

/** Only what the user has set. */
export function configuredTiers(
  environment: Environment,
  { config }: ConfigFile,
): Tiers | undefined {
  const agentConfig = config.models?.agent ?? {};
  const agent = resolveAgent(environment, agentConfig);
  if (!agent) return undefined;
  const isEndpointSet = (environment.OPENAI_BASE_URL ?? agentConfig.base_url) !== undefined;
  return byTier((tier) => {
    const own = config.models?.[tier];
    const settings =
      tier === 'agent' || !own ? agent : resolveOther(environment, own, agent, isEndpointSet);
    check(tier, settings);
    return settings;
  });
}

/** Adds the table's prices and context window, where the user has given none. */
export function withListing(settings: TierSettings, tier: Tier): TierSettings {
  const { contextWindow, ...costs } = listingOf(settings, tier);
  return {
    ...settings,
    ...(!settings.prices && costs),
    ...(!settings.contextWindow && contextWindow && { contextWindow, isWindowListed: true }),
  };
}

function resolveAgent(environment: Environment, own: TierConfig): TierSettings | undefined {
  const model = environment.LILITH_MODEL ?? own.model;
  if (model === undefined) return undefined;
  const baseUrl = environment.OPENAI_BASE_URL ?? own.base_url;
  const usual: Server =
    baseUrl === undefined
      ? homeOf(model, environment)
      : { baseUrl, apiKey: usualKey(baseUrl, environment) };
  // What the file says of one endpoint or model does not hold for another that overrides it.
  const isOwnModel = model === (own.model ?? model);
  const ownUrl = own.base_url ?? baseUrl ?? homeOf(own.model ?? model, environment).baseUrl;
  const server = ownUrl === usual.baseUrl ? withOwn(usual, own, environment) : usual;
  return {
    model,
    ...server,
    api: apiIn(environment) ?? server.api,
    timeoutSeconds: own.timeout_seconds,
    retries: own.retries,
    ...(isOwnModel && traitsOf(own)),
  };
}

function resolveOther(
  environment: Environment,
  own: TierConfig,
  agent: TierSettings,
  isEndpointSet: boolean,
): TierSettings {
  const { model = agent.model } = own;
  const baseUrl = own.base_url ?? (isEndpointSet ? agent.baseUrl : undefined);
  const usual = baseUrl === undefined ? homeOf(model, environment) : { baseUrl };
  // One provider's key and headers are never sent to another.
  const { api, apiKey, headers, settingNames } = agent;
  const shared = usual.baseUrl === agent.baseUrl && { api, apiKey, headers, settingNames };
  return {
    model,
    ...withOwn({ ...usual, ...shared }, own, environment),
    timeoutSeconds: own.timeout_seconds ?? agent.timeoutSeconds,
    retries: own.retries ?? agent.retries,
    ...traitsOf(own, model === agent.model ? agent : {}),
  };
}

/** With no endpoint set, Claude is asked at Anthropic and any other model at OpenAI. */
function homeOf(model: string, environment: Environment): Server {
  if (!CLAUDE.test(model)) return { baseUrl: DEFAULT_BASE_URL, apiKey: environment.OPENAI_API_KEY };
  const {
    ANTHROPIC_BASE_URL: baseUrl = ANTHROPIC_BASE_URL,
    ANTHROPIC_API_KEY,
    OPENAI_API_KEY = '',
  } = environment;
  const isMisfiled = baseUrl === ANTHROPIC_BASE_URL && ANTHROPIC_KEY.test(OPENAI_API_KEY);
  const apiKey = ANTHROPIC_API_KEY ?? (isMisfiled ? OPENAI_API_KEY : undefined);
  return { baseUrl, apiKey, api: 'messages', settingNames: ANTHROPIC_NAMES };
}

function usualKey(baseUrl: string, environment: Environment): string | undefined {
  const isAnthropic = baseUrl.startsWith(`${new URL(ANTHROPIC_BASE_URL).origin}/`);
  return (isAnthropic ? environment.ANTHROPIC_API_KEY : undefined) ?? environment.OPENAI_API_KEY;
}

function withOwn(server: Server, own: TierConfig, environment: Environment): Server {
  return {
    ...server,
    api: own.api ?? server.api,
    apiKey: keyOf(environment, own) ?? server.apiKey,
    headers: own.headers ? { ...server.headers, ...own.headers } : server.headers,
  };
}

function apiIn({ LILITH_API: written }: Environment): ApiName | undefined {
  const api = API_NAMES.find((name) => name === written?.toLowerCase());
  if (api || written === undefined) return api;
  throw new InputError(
    `LILITH_API must be ${API_NAMES.join(', ')}, not ${JSON.stringify(written)}.`,
  );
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

function check(tier: Tier, { baseUrl, apiKey, model, headers }: TierSettings): void {
  if (!/^https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl)) {
    const source =
      tier === 'agent' ? 'OPENAI_BASE_URL, or base_url in lilith.yml' : 'base_url in lilith.yml';
    throw new InputError(
      `The ${tier} tier's endpoint (${source}) must be an http:// or https:// URL.`,
    );
  }
  const maker = { [DEFAULT_BASE_URL]: 'OpenAI', [ANTHROPIC_BASE_URL]: 'Anthropic' }[baseUrl];
  if (!maker || apiKey !== undefined || headers) return;
  const variable =
    tier === 'agent' ? `${maker.toUpperCase()}_API_KEY` : `api_key_env for the ${tier} tier`;
  throw new InputError(
    `${model} at ${maker} needs a key. Set ${variable}, or another endpoint in OPENAI_BASE_URL.`,
  );
}

/** Of these tiers, the first for each model, endpoint and key. */
export function distinctTiers(tiers: Tiers, order: readonly Tier[]): Tier[] {
  return order.filter(
    (tier) => order.find((other) => isSameModel(tiers[tier], tiers[other])) === tier,
  );
}

export function isSameModel(left: Endpoint, right: Endpoint): boolean {
  return (
    left.model === right.model &&
    left.baseUrl === right.baseUrl &&
    left.apiKey === right.apiKey &&
    apiOf(left) === apiOf(right)
  );
}

export function pricesOf(tiers: Tiers): PricesByTier {
  return Object.fromEntries(
    Tier.options.flatMap((tier) => (tiers[tier].prices ? [[tier, tiers[tier].prices]] : [])),
  );
}

/** A cap is only as good as its prices, which a run may have `kept`. The error has the lines to add. */
export function requirePrices(tiers: Tiers, configPath: string, kept: PricesByTier = {}): void {
  const prices = { ...kept, ...pricesOf(tiers) };
  // Prices that are written for the agent hold for each tier with its model. The table's do not.
  const needsOwnPrices = (tier: Tier): boolean =>
    tier === 'agent' || tiers[tier].model !== tiers.agent.model || prices.agent !== undefined;
  const unpriced = Tier.options.filter((tier) => !prices[tier] && needsOwnPrices(tier));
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
    `--max-cost needs the prices of every model, and knows only those of well-known hosts. Add these lines to ${configPath}, ` +
      `with each PRICE in US dollars for a million tokens:\n\nmodels:\n${lines.join('\n')}`,
  );
}
