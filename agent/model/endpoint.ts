import { unescape } from 'node:querystring';
import type { Prices, Tier } from '../../protocol/usage.js';
import { httpUrlOf, loginOf } from '../http/url.js';
import { settingNamesOf, unavailable, type SettingNames } from './errors.js';
import type { ApiName } from './model.js';

/** Plain data, which crosses to worker threads. */
export interface Endpoint {
  model: string;
  baseUrl: string;
  /** Default: `chat`, except at OpenAI's and Anthropic's own hosts. */
  api?: ApiName;
  /** Local servers need none. */
  apiKey?: string;
  headers?: Record<string, string>;
  maxOutputTokens?: number;
  /** In tokens. */
  contextWindow?: number;
  /** What a call costs once its prompt is longer than this, where that differs. */
  longPrompt?: { aboveTokens: number; prices: Prices };
  /** Extra fields of the request body, such as `temperature` or `reasoning_effort`. */
  options?: Record<string, unknown>;
  /** How long the server may send nothing. Default: 1800. */
  timeoutSeconds?: number;
  /** Default: 6, or about 30 s of back-off. A rate limit gets ten times as many. */
  retries?: number;
  /** For the advice in errors. Default: the usual variables, and its tier in lilith.yml. */
  settingNames?: SettingNames;
}

/** An endpoint's URL and key, parted into what may be shown and what may not. */
export interface Address {
  /** Holds no credentials and no query. */
  baseUrl: string;
  api: ApiName;
  query: Record<string, string>;
  /** Those that carry the key, and the endpoint's own. Their names are in lower case. */
  headers: Record<string, string>;
  secrets: string[];
}

export const OPENAI_HOST = /^([a-z]{2}\.)?api\.openai\.com$/;
const ANTHROPIC_HOST = /^api\.anthropic\.com$/;
const AZURE_HOST = /\.azure(-api)?\.(com|net|us|cn)$/;

const HEADER_TEXT = /^[ -~]*$/;
const CREDENTIAL_NAME = /key|token|secret|passw|auth|credential|cookie/i;
/** People often paste the whole route from a provider's example. */
const ROUTE = /(?:\/(chat\/completions|responses|messages|embeddings|audio\/transcriptions))?\/?$/;

export function addressOf(endpoint: Endpoint, tier: Tier): Address {
  const names = settingNamesOf(endpoint, tier);
  const url = httpUrlOf(endpoint.baseUrl);
  if (!url) {
    throw unavailable('url', names, 'The base URL is not a valid http:// or https:// address.');
  }
  const key = endpoint.apiKey?.trim() ?? '';
  if (!HEADER_TEXT.test(key)) {
    throw unavailable('key', names, 'The API key holds a line break or a character outside ASCII.');
  }

  const api = apiOf(endpoint);
  const user = unescape(url.username);
  const password = unescape(url.password);
  const login = loginOf(url);
  const query = Object.fromEntries(url.searchParams);
  const own = Object.entries(endpoint.headers ?? {});
  return {
    baseUrl: url.origin + url.pathname.replace(ROUTE, ''),
    api,
    query,
    headers: {
      ...(login && { authorization: `Basic ${login}` }),
      ...(key && keyHeaders(key, url, api)),
      ...Object.fromEntries(own.map(([name, value]) => [name.toLowerCase(), value])),
    },
    secrets: [
      key,
      login,
      password,
      user,
      ...Object.values(query),
      ...credentialsIn(endpoint.headers),
    ],
  };
}

export function apiOf({ api, baseUrl }: Pick<Endpoint, 'api' | 'baseUrl'>): ApiName {
  if (api) return api;
  const { hostname, pathname } = new URL(baseUrl);
  const route = ROUTE.exec(pathname)?.[1];
  if (route === 'responses' || OPENAI_HOST.test(hostname)) return 'responses';
  return route === 'messages' || ANTHROPIC_HOST.test(hostname) ? 'messages' : 'chat';
}

/** Not every value: to strike a folder or `production` from a text would spoil it. */
export function credentialsIn(values: Record<string, string> = {}): string[] {
  return Object.entries(values)
    .filter(([name]) => CREDENTIAL_NAME.test(name))
    .map(([, value]) => value.replace(/^(Bearer|Basic|Token) +/i, ''));
}

/** Where servers differ in the header that they read, the key goes in both. */
function keyHeaders(key: string, url: URL, api: ApiName): Record<string, string> {
  if (api === 'messages' && ANTHROPIC_HOST.test(url.hostname)) return { 'x-api-key': key };
  const isAzure = AZURE_HOST.test(url.hostname) || url.searchParams.has('api-version');
  const isEntraToken = key.startsWith('eyJ');
  return {
    authorization: `Bearer ${key}`,
    ...(api === 'messages' && { 'x-api-key': key }),
    ...(isAzure && !isEntraToken && { 'api-key': key }),
  };
}
