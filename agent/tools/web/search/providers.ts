import { z } from 'zod';
import { bundled } from '../../../bundle.js';
import { dayOf } from '../../dates.js';
import { runIsolated } from '../../isolation/isolate.js';
import { ToolError } from '../../tool.js';
import { readJson, Text } from '../net/service.js';
import type { SearchSettings } from '../settings.js';
import { nameOf, type Filters } from './filters.js';
import { MAX_RESULTS, WrongSetting, type Hit, type Provider } from './provider.js';

const JSON_BODY = { 'content-type': 'application/json' };
const SERPER_PAGE_SIZE = 10;

const DAY_MS = 86_400_000;
const EARLIEST_DAY = '1970-01-01';

/** Tavily's and SearXNG's, which differ only in the name of the date. */
const Results = z.array(
  z
    .object({ title: Text, url: Text, content: Text, published_date: Text, publishedDate: Text })
    .transform(({ title, url, content, ...dates }) => ({
      title,
      url,
      snippet: content,
      date: dates.published_date || dates.publishedDate,
    })),
);

/** Where Tavily's name for a country is not Unicode's. */
const TAVILY_COUNTRIES: Record<string, string> = { CZ: 'czech republic', TR: 'turkey' };

const tavily: Provider = {
  name: 'Tavily',
  origin: 'https://api.tavily.com',
  path: '/search',
  keyVariable: 'TAVILY_API_KEY',
  rate: { requests: 100, perMs: 60_000 },
  longest: { chars: 400 },
  statuses: { 432: 'The quota is spent', 433: 'The spending limit is reached' },
  lastPage: 1,
  hasSiteParameter: true,
  request({ text, count, page, filters, endpoint, key }) {
    const { from, to, site, language, country } = filters;
    const access: Record<string, string> = key
      ? { authorization: `Bearer ${key}` }
      : { 'x-tavily-access-mode': 'keyless' };
    const body = JSON.stringify({
      query: text,
      max_results: Math.min(count * page, MAX_RESULTS),
      include_published_date: true,
      start_date: from,
      // It refuses a range whose ends are the same.
      end_date: to && to === from ? dayAfter(Date.parse(to)) : to,
      include_domains: site && [site],
      language: language?.language,
      filter_by_language: language && true,
      country: country && (TAVILY_COUNTRIES[country] ?? nameOf('region', country)?.toLowerCase()),
    });
    return { url: endpoint, headers: { ...JSON_BODY, ...access }, body };
  },
  read: (reply) => parse(reply, z.object({ results: Results })).results,
};

const BraveResults = z.object({
  results: z.array(
    z.object({ title: Text, url: Text, description: Text, page_age: Text, age: Text }),
  ),
});
// With no match `web` is absent, so something else must show that this is a search reply.
const BraveReply = z
  .object({ type: Text, query: z.unknown().optional(), web: BraveResults.optional() })
  .refine(({ type, query, web }) => type === 'search' || Boolean(query ?? web));

const brave: Provider = {
  name: 'Brave',
  origin: 'https://api.search.brave.com',
  path: '/res/v1/web/search',
  keyVariable: 'BRAVE_API_KEY',
  rate: { requests: 1, perMs: 1_000 },
  longest: { chars: 400, words: 50 },
  lastPage: 10,
  request({ text, count, page, filters, endpoint, key }) {
    return {
      url: withQuery(endpoint, {
        q: text,
        count,
        text_decorations: 'false',
        offset: page > 1 ? page - 1 : undefined,
        freshness: daysOf(filters)?.join('to'),
        search_lang: filters.language && braveLanguage(filters.language),
        country: filters.country,
      }),
      headers: { accept: 'application/json', 'x-subscription-token': requireKey(key, brave) },
    };
  },
  read(reply) {
    const results = parse(reply, BraveReply).web?.results ?? [];
    return results.map(({ description, page_age, age, ...hit }) => ({
      ...hit,
      snippet: description,
      date: page_age || age,
    }));
  },
};

function braveLanguage(locale: Intl.Locale): string {
  const { language, script = '', region } = locale.maximize();
  if (language === 'zh') return `zh-${script.toLowerCase()}`;
  if (language === 'pt') return region === 'BR' ? 'pt-br' : 'pt-pt';
  return { ja: 'jp', no: 'nb' }[language] ?? language;
}

const SerperReply = z.object({
  organic: z.array(z.object({ title: Text, link: Text, snippet: Text, date: Text })),
  knowledgeGraph: z
    .object({
      title: Text,
      description: Text,
      descriptionLink: Text,
      attributes: z.record(z.string(), Text).catch({}),
    })
    .nullish(),
});

const serper: Provider = {
  name: 'Serper',
  origin: 'https://google.serper.dev',
  path: '/search',
  keyVariable: 'SERPER_API_KEY',
  rate: { requests: 5, perMs: 1_000 },
  lastPage: Infinity,
  request({ text, count, page, filters, endpoint, key }) {
    const [first, last] =
      daysOf(filters)?.map((day) => day.replace(/(\d+)-(\d+)-(\d+)/, '$2/$3/$1')) ?? [];
    const body = JSON.stringify({
      q: text,
      num: count > SERPER_PAGE_SIZE || page > 1 ? count : undefined,
      page: page > 1 ? page : undefined,
      tbs: first && `cdr:1,cd_min:${first},cd_max:${last}`,
      hl: filters.language && googleLanguage(filters.language),
      gl: filters.country?.toLowerCase(),
    });
    return { url: endpoint, headers: { ...JSON_BODY, 'x-api-key': requireKey(key, serper) }, body };
  },
  read(reply) {
    const { organic, knowledgeGraph: panel } = parse(reply, SerperReply);
    const hits = organic.map(({ link, ...hit }) => ({ ...hit, url: link }));
    if (!panel) return hits;
    const facts = Object.entries(panel.attributes).map(([name, value]) => `${name}: ${value}.`);
    const snippet = [panel.description, ...facts].join(' ');
    return [{ title: panel.title, url: panel.descriptionLink, snippet, date: '' }, ...hits];
  },
};

function googleLanguage(locale: Intl.Locale): string {
  const { language, script } = locale.maximize();
  if (language !== 'zh') return language;
  return script === 'Hant' ? 'zh-tw' : 'zh-cn';
}

const SearxngReply = z.object({
  results: Results,
  unresponsive_engines: z.array(z.unknown()).catch([]),
});

const searxng: Provider = {
  name: 'SearXNG',
  path: '/search',
  rate: { requests: 5, perMs: 1_000 },
  statuses: {
    403: 'JSON replies are off: add json to search.formats in its settings.yml',
    429:
      'Its limiter allows at most four JSON requests an hour: set server.limiter to false in its ' +
      "settings.yml, or add this machine's address to pass_ip in its limiter.toml",
  },
  lastPage: Infinity,
  // Its time_range counts back from today only, and a country is only a part of a locale.
  lacks: ({ from, to, language, country }) => [
    ...(from || to ? (['dates'] as const) : []),
    ...(country && !language ? (['country'] as const) : []),
  ],
  request({ text, page, filters: { language, country = language?.region }, endpoint }) {
    const locale = language && [language.language, country].filter(Boolean).join('-');
    const pageno = page > 1 ? page : undefined;
    return { url: withQuery(endpoint, { q: text, format: 'json', pageno, language: locale }) };
  },
  read(reply) {
    const { results, unresponsive_engines: failed } = parse(reply, SearxngReply);
    if (results.length === 0 && failed.length > 0) {
      throw new ToolError(`Its engines were blocked or failed: ${JSON.stringify(failed)}`);
    }
    return results;
  },
};

const duckduckgo: Provider = {
  name: 'DuckDuckGo',
  origin: 'https://html.duckduckgo.com',
  path: '/html/',
  rate: { requests: 1, perMs: 1_000 },
  longest: { chars: 499 },
  // Asking for a later page without its browser's token gets the address blocked.
  lastPage: 1,
  request({ text, filters, endpoint }) {
    const form = { q: text, df: daysOf(filters)?.join('..'), kl: duckRegion(filters) };
    return { url: endpoint, body: withQuery(new URL('form:'), form).searchParams };
  },
  read(reply, signal) {
    const module = bundled('duckduckgo-page');
    return runIsolated<Hit[]>({ module, name: 'readResultsPage', input: reply }, signal);
  },
};

/** DuckDuckGo's own spellings of a country with a language. */
const DUCK_REGIONS: Record<string, string> = {
  'jp-ja': 'jp-jp',
  'kr-ko': 'kr-kr',
  'tw-zh': 'tw-tzh',
  'hk-zh': 'hk-tzh',
  'no-nb': 'no-no',
  'eg-ar': 'xa-ar',
  'sa-ar': 'xa-ar',
  'si-sl': 'sl-sl',
};

/** It takes the two only as a pair, so one that is missing is the likeliest for the other. */
function duckRegion({
  language,
  country = language?.maximize().region,
}: Filters): string | undefined {
  if (!country) return undefined;
  const spoken = language ?? new Intl.Locale(`und-${country}`).maximize();
  const pair = `${country === 'GB' ? 'uk' : country.toLowerCase()}-${spoken.language}`;
  return DUCK_REGIONS[pair] ?? pair;
}

export const PROVIDERS: Record<SearchSettings['provider'], Provider> = {
  tavily,
  brave,
  serper,
  searxng,
  duckduckgo,
};

function parse<T>(reply: string, schema: z.ZodType<T>): T {
  const value = readJson(reply, schema);
  if (value === undefined) throw new ToolError(`The reply is not a list of results: ${reply}`);
  return value;
}

/** Both ends of a range of days, for a service that needs both. */
function daysOf({ from, to }: Filters): [string, string] | undefined {
  return from || to ? [from ?? EARLIEST_DAY, to ?? dayAfter(Date.now())] : undefined;
}

function dayAfter(time: number): string {
  return dayOf(new Date(time + DAY_MS).toISOString());
}

function withQuery(endpoint: URL, parameters: Record<string, string | number | undefined>): URL {
  const url = new URL(endpoint);
  for (const [name, value] of Object.entries(parameters)) {
    if (value !== undefined) url.searchParams.set(name, String(value));
  }
  return url;
}

function requireKey(key: string | undefined, { keyVariable }: Provider): string {
  if (!key) throw new WrongSetting(`It needs a key, in ${keyVariable}.`);
  return key;
}
