export interface ServiceSettings {
  key?: string;
  /** Replaces the service's own address. The user chose it, so it may be private. */
  url?: string;
}

export interface SearchSettings extends ServiceSettings {
  provider: 'tavily' | 'brave' | 'serper' | 'searxng' | 'duckduckgo';
}

/** Plain data, since it crosses to worker threads. */
export interface WebSettings {
  /** Private hosts that the model's URLs may reach, on any port. */
  allowHosts: string[];
  /** Tried in order. Empty means keyless Tavily, then DuckDuckGo. */
  search: SearchSettings[];
  /** When set, public pages go to Jina Reader first. */
  jina?: ServiceSettings;
  /** Whether pages that publish GAIA's answers are kept from the model. By default they are. */
  blocksAnswers?: boolean;
}

/** Why work is suspended when every search service has a wrong key, a wrong setting or no quota. */
export const NO_SEARCH = 'search';
