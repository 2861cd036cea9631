import type { SearchSettings, WebSettings } from '../../agent/tools/web/settings.js';
import type { Config } from './config-file.js';
import type { Environment } from './environment.js';

export function resolveWeb(environment: Environment, config: Config): WebSettings {
  return {
    allowHosts: environment.LILITH_ALLOW_HOSTS?.match(/[^\s,;]+/g) ?? [],
    search: searchOf(environment, config),
    jina: jinaOf(environment, config),
  };
}

/** The file's providers in its order, or else those that the environment has a key or URL for. */
function searchOf(environment: Environment, config: Config): SearchSettings[] {
  const known: SearchSettings[] = [
    { provider: 'tavily', key: environment.TAVILY_API_KEY },
    { provider: 'brave', key: environment.BRAVE_API_KEY },
    { provider: 'serper', key: environment.SERPER_API_KEY },
    { provider: 'searxng', url: environment.SEARXNG_URL },
  ];
  if (!config.search) return known.filter(({ key, url }) => key ?? url);
  return config.search.map(({ provider, url }) => {
    const fromEnvironment = known.find((service) => service.provider === provider);
    return { provider, key: fromEnvironment?.key, url: fromEnvironment?.url ?? url };
  });
}

function jinaOf({ JINA_API_KEY: key }: Environment, { jina }: Config): WebSettings['jina'] {
  if (typeof jina === 'object') return { key, url: jina.url };
  return (jina ?? key !== undefined) ? { key } : undefined;
}
