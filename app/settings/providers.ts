import type { Endpoint } from '../../agent/model/client.js';
import type { ConfigFile } from './config-file.js';
import type { Environment } from './environment.js';
import { ANTHROPIC_BASE_URL, DEFAULT_BASE_URL } from './models.js';

const BASE_URLS = {
  openai: DEFAULT_BASE_URL,
  anthropic: ANTHROPIC_BASE_URL,
  ollama: 'http://localhost:11434/v1',
  dashscope: 'https://dashscope.aliyuncs.com/compatible-mode/v1',
  deepseek: 'https://api.deepseek.com/v1',
  moonshot: 'https://api.moonshot.cn/v1',
  zhipu: 'https://open.bigmodel.cn/api/paas/v4',
};

export const PROVIDER_NAMES = Object.keys(BASE_URLS);

/** The providers that are set up, by name. */
export type Providers = Record<string, Pick<Endpoint, 'baseUrl' | 'apiKey'> | undefined>;

export function variablesOf(provider: string): { key: string; baseUrl: string } {
  const prefix = provider.toUpperCase();
  return { key: `${prefix}_API_KEY`, baseUrl: `${prefix}_BASE_URL` };
}

/** A provider is set up by its key, or by an endpoint that may need none. */
export function resolveProviders(environment: Environment, file: ConfigFile): Providers {
  const providers: Providers = {};
  for (const [name, usualUrl] of Object.entries(BASE_URLS)) {
    const variables = variablesOf(name);
    const apiKey = environment[variables.key];
    const ownUrl = environment[variables.baseUrl] ?? urlInFile(variables.key, file);
    if (apiKey || ownUrl || name === 'ollama') {
      providers[name] = { baseUrl: ownUrl ?? usualUrl, apiKey };
    }
  }
  return providers;
}

/** A key that lilith.yml sends elsewhere is no key of the provider whose variable holds it. */
function urlInFile(keyVariable: string, { config }: ConfigFile): string | undefined {
  const { base_url: url, api_key_env: variable = 'OPENAI_API_KEY' } = config.models?.agent ?? {};
  return variable === keyVariable ? url : undefined;
}
