import { z } from 'zod';
import { bundled } from '../../../bundle.js';
import { runIsolated } from '../../isolation/isolate.js';
import { ToolError } from '../../tool.js';
import { readJson, Text } from '../net/service.js';
import type { SearchSettings } from '../settings.js';
import { WrongSetting, type Hit, type Provider } from './provider.js';

const JSON_BODY = { 'content-type': 'application/json' };
const SERPER_PAGE_SIZE = 10;

const Results = z
  .array(z.object({ title: Text, url: Text, content: Text }))
  .transform((results) => results.map(({ content, ...hit }) => ({ ...hit, snippet: content })));

const tavily: Provider = {
  name: 'Tavily',
  origin: 'https://api.tavily.com',
  path: '/search',
  keyVariable: 'TAVILY_API_KEY',
  rate: { requests: 100, perMs: 60_000 },
  longest: { chars: 400 },
  statuses: { 432: 'The quota is spent', 433: 'The spending limit is reached' },
  request({ text, count, endpoint, key }) {
    const access: Record<string, string> = key
      ? { authorization: `Bearer ${key}` }
      : { 'x-tavily-access-mode': 'keyless' };
    const body = JSON.stringify({ query: text, max_results: count });
    return { url: endpoint, headers: { ...JSON_BODY, ...access }, body };
  },
  read: (reply) => parse(reply, z.object({ results: Results })).results,
};

const BraveResults = z.object({
  results: z.array(z.object({ title: Text, url: Text, description: Text })),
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
  request({ text, count, endpoint, key }) {
    return {
      url: withQuery(endpoint, { q: text, count: String(count), text_decorations: 'false' }),
      headers: { accept: 'application/json', 'x-subscription-token': requireKey(key, brave) },
    };
  },
  read(reply) {
    const results = parse(reply, BraveReply).web?.results ?? [];
    return results.map(({ description, ...hit }) => ({ ...hit, snippet: description }));
  },
};

const SerperReply = z.object({
  organic: z.array(z.object({ title: Text, link: Text, snippet: Text })),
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
  request: ({ text, count, endpoint, key }) => ({
    url: endpoint,
    headers: { ...JSON_BODY, 'x-api-key': requireKey(key, serper) },
    body: JSON.stringify({ q: text, num: count > SERPER_PAGE_SIZE ? count : undefined }),
  }),
  read(reply) {
    const { organic, knowledgeGraph: panel } = parse(reply, SerperReply);
    const hits = organic.map(({ link, ...hit }) => ({ ...hit, url: link }));
    if (!panel) return hits;
    const facts = Object.entries(panel.attributes).map(([name, value]) => `${name}: ${value}.`);
    const snippet = [panel.description, ...facts].join(' ');
    return [{ title: panel.title, url: panel.descriptionLink, snippet }, ...hits];
  },
};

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
  request: ({ text, endpoint }) => ({ url: withQuery(endpoint, { q: text, format: 'json' }) }),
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
  request: ({ text, endpoint }) => ({ url: endpoint, body: new URLSearchParams({ q: text }) }),
  read(reply, signal) {
    const module = bundled('duckduckgo-page');
    return runIsolated<Hit[]>({ module, name: 'readResultsPage', input: reply }, signal);
  },
};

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

function withQuery(endpoint: URL, parameters: Record<string, string>): URL {
  const url = new URL(endpoint);
  for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
  return url;
}

function requireKey(key: string | undefined, { keyVariable }: Provider): string {
  if (!key) throw new WrongSetting(`It needs a key, in ${keyVariable}.`);
  return key;
}
