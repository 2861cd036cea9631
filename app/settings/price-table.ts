import { createRequire } from 'node:module';
import type * as GenAiPrices from '@pydantic/genai-prices';
import { httpUrlOf } from '../../agent/http/url.js';
import type { Endpoint } from '../../agent/model/endpoint.js';
import { TOKENS_PER_AUDIO_SECOND } from '../../agent/model/metering.js';
import type { Prices, Tier } from '../../protocol/usage.js';

const AUDIO_MILLIONS_PER_HOUR = (TOKENS_PER_AUDIO_SECOND * 3600) / 1_000_000;

export type Listing = Pick<Endpoint, 'contextWindow' | 'longPrompt'> & { prices?: Prices };

/**
 * What the bundled table says of a model today. It goes by the host as well as the name, so a
 * server of the user's own never gets a hosted model's price.
 */
export function listingOf({ model, baseUrl }: Endpoint, tier: Tier): Listing {
  const url = httpUrlOf(baseUrl);
  // The table takes 70 ms to load, and has only https hosts.
  if (url?.protocol !== 'https:') return {};
  const { calcPrice } = createRequire(import.meta.url)(
    '@pydantic/genai-prices',
  ) as typeof GenAiPrices;
  const found = calcPrice({}, model, { providerApiUrl: url.origin + url.pathname });
  if (!found) return {};
  // The table's pattern matches any host that starts with the provider's name.
  const [matched = ''] = new RegExp(found.provider.api_pattern).exec(url.href) ?? [];
  if (!matched.startsWith(url.origin) && !matched.endsWith('.')) return {};

  const listed = found.model_price;
  const steps = typeof listed.input_mtok === 'object' ? listed.input_mtok.tiers : [];
  const aboveTokens = steps.at(-1)?.start;
  const long = aboveTokens !== undefined && pricesAt(aboveTokens + 1, listed, tier);
  return {
    contextWindow: found.model.context_window,
    prices: pricesAt(0, listed, tier),
    ...(long && { longPrompt: { aboveTokens, prices: long } }),
  };
}

/** For a prompt of this many tokens. Undefined for a model that is priced in some other way. */
function pricesAt(tokens: number, listed: GenAiPrices.ModelPrice, tier: Tier): Prices | undefined {
  const priceOf = (name: string): number | undefined => {
    const price = listed[name];
    if (typeof price !== 'object') return price;
    return price.tiers.findLast(({ start }) => tokens > start)?.price ?? price.base;
  };
  const hourly = priceOf('input_audio_hours') ?? priceOf('audio_hours');
  const forAudio = priceOf('input_audio_mtok') ?? (hourly && hourly / AUDIO_MILLIONS_PER_HOUR);
  const isFree = Object.keys(listed).length === 0;
  const input =
    (tier === 'audio' ? forAudio : undefined) ?? priceOf('input_mtok') ?? (isFree ? 0 : undefined);
  if (input === undefined) return undefined;
  return {
    input,
    output: priceOf('output_mtok') ?? 0,
    cached_input: priceOf('cache_read_mtok') ?? input,
    cache_write: priceOf('cache_write_mtok') ?? input,
  };
}
