import { unescape } from 'node:querystring';
import type { Tier } from '../../protocol/usage.js';
import { httpUrlOf } from '../http-url.js';
import { settingNamesOf, unavailable, type SettingNames } from './advice.js';

/** Plain data, which crosses to worker threads. */
export interface Endpoint {
  model: string;
  baseUrl: string;
  /** Local servers need none. */
  apiKey?: string;
  maxOutputTokens?: number;
  /** Extra fields of the request body, such as `temperature` or `reasoning_effort`. */
  options?: Record<string, unknown>;
  /** The deadline of one attempt, its body included. Default: 600. */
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
  query: Record<string, string>;
  authorization?: string;
  secrets: string[];
}

const HEADER_TEXT = /^[ -~]*$/;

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

  const user = unescape(url.username);
  const password = unescape(url.password);
  const login = user || password ? Buffer.from(`${user}:${password}`).toString('base64') : '';
  const basic = login ? `Basic ${login}` : undefined;
  const query = Object.fromEntries(url.searchParams);
  return {
    // People often paste the whole route from a provider's example.
    baseUrl:
      url.origin + url.pathname.replace(/(\/chat\/completions|\/audio\/transcriptions)?\/?$/, ''),
    query,
    authorization: key ? `Bearer ${key}` : basic,
    secrets: [key, login, password, user, ...Object.values(query)],
  };
}
