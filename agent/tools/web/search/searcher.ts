// Web search: asks the configured providers in turn, within their rate limits.
import { randomInt } from 'node:crypto';
import { z } from 'zod';
import { Suspended } from '../../../../runtime/errors.js';
import { oneLine } from '../../../text/one-line.js';
import { ToolError, type ToolContext } from '../../tool.js';
import { withoutAnswers } from '../answer-keys.js';
import { NoTurn } from '../net/limiter.js';
import { readJson, Service, type ServiceReply } from '../net/service.js';
import { NO_SEARCH, type SearchSettings } from '../settings.js';
import { readFilters, type Filters, type WrittenFilters } from './filters.js';
import { MAX_RESULTS, WrongSetting, type Provider } from './provider.js';
import { PROVIDERS } from './providers.js';
import { formatHit, select } from './results.js';

const KEYLESS: SearchSettings[] = [{ provider: 'tavily' }, { provider: 'duckduckgo' }];
const MAX_QUERY_CHARS = 2_000;
const MAX_WAIT_MS = 15_000;
const MAX_FAILURE_CHARS = 400;

/** The last two are Tavily's. */
const QUOTA_STATUSES = [402, 432, 433];
const LIMIT_STATUSES = [429, ...QUOTA_STATUSES];
const BAD_REQUEST_STATUSES = [400, 422];
const QUOTA_IS_SPENT = /not enough credits|quota_limited|quota\b.{0,12}(?:exceeded|exhausted)/i;
const SERVICES = 'TAVILY_API_KEY, BRAVE_API_KEY, SERPER_API_KEY or SEARXNG_URL';

/** Some services report a failure with the status 200 and an empty list. */
const Complaint = z
  .object({ error: z.unknown(), errors: z.unknown(), detail: z.unknown() })
  .partial();

interface Engine extends Pick<SearchSettings, 'key' | 'url'> {
  provider: Provider;
  service: Service;
}

type SearchContext = Pick<ToolContext, 'signal' | 'warn'>;

export interface SearchRequest extends WrittenFilters {
  query: string;
  max_results: number;
  page?: number;
}

interface Search {
  text: string;
  count: number;
  page: number;
  filters: Filters;
  context: SearchContext;
  /** Whether to wait long for a turn, since no other service is left to ask. */
  isPatient?: boolean;
}

interface Failure {
  engine: Engine;
  /** `query` if the service is known to answer other queries. */
  kind: 'limit' | 'query' | 'other';
  cause: string;
  /** Whether only the user can fix it. */
  isLasting: boolean;
}

/** Asks each search service in turn until one answers, first those that take the whole query. */
export class Searcher {
  private readonly engines: Engine[];

  constructor(
    settings: SearchSettings[],
    private readonly blocksAnswers = true,
  ) {
    this.engines = (settings.length > 0 ? settings : KEYLESS).map(({ provider, key, url }) => ({
      provider: PROVIDERS[provider],
      service: new Service(PROVIDERS[provider].rate, MAX_WAIT_MS),
      key: key?.trim(),
      url,
    }));
  }

  /** Any failure is a ToolError. */
  async search(request: SearchRequest, context: SearchContext): Promise<string> {
    const found = await this.askEach(searchOf(request, context));
    if (typeof found === 'string') return found;
    throw searchFailed(found);
  }

  /**
   * For work that is scored, where an outage must not become a wrong answer. Throws `Suspended` if
   * no service works, and a ToolError if one works and fails for this query alone.
   */
  async searchOrSuspend(request: SearchRequest, context: SearchContext): Promise<string> {
    const search = searchOf(request, context);
    const found = await this.askEach(search);
    if (typeof found === 'string') return found;

    const failures: Failure[] = [];
    for (const failure of found) {
      const retried = await this.retry(failure, { ...search, isPatient: true });
      if (typeof retried === 'string') return retried;
      failures.push(retried);
    }
    const causes = failures.map(({ cause }) => cause.replace(/(?<![.…])$/, '.')).join(' ');
    if (failures.some(({ kind }) => kind === 'query')) {
      // The fault may still be the service's, so the task is no fair test of its rules.
      context.warn(`A search failed, though its service answers others. ${causes}`);
      throw searchFailed(failures);
    }
    const [reason, fix] = found.every(({ isLasting }) => isLasting)
      ? [NO_SEARCH, 'Fix that']
      : ['outage', 'Try again later'];
    const message = `Web search is unavailable. ${causes} ${fix}, or set a service that works: ${SERVICES}.`;
    throw new Suspended(reason, message);
  }

  private async askEach(search: Search): Promise<string | Failure[]> {
    const { text } = search;
    if (text.length > MAX_QUERY_CHARS) {
      throw new ToolError(`Shorten the query to at most ${MAX_QUERY_CHARS} characters.`);
    }
    const takesAll = ({ provider }: Engine): boolean => queryFor(search, provider).rest === '';
    const engines = this.engines.toSorted((a, b) => Number(takesAll(b)) - Number(takesAll(a)));

    const failures: Failure[] = [];
    for (const engine of engines) {
      const found = await this.ask(engine, search);
      if (typeof found === 'string') return found;
      failures.push(found);
    }
    return failures;
  }

  /** No status says whose fault a failure is, so a trivial query decides. */
  private async retry(first: Failure, search: Search): Promise<string | Failure> {
    const { engine } = first;
    if (first.kind === 'limit') {
      const second = await this.ask(engine, search);
      if (typeof second === 'string' || second.kind === 'limit') return second;
    }
    const context = { signal: search.context.signal, warn: () => {} };
    // A postcode's weather: it has results, and no cache holds them.
    const text = `weather ${randomInt(10_000, 100_000)}`;
    const trivial = await this.ask(engine, { ...search, text, page: 1, filters: {}, context });
    if (typeof trivial !== 'string') return trivial;

    const last = await this.ask(engine, search);
    return typeof last === 'string' || last.kind === 'limit' ? last : { ...last, kind: 'query' };
  }

  private async ask(engine: Engine, search: Search): Promise<string | Failure> {
    const { provider, service, key } = engine;
    const { count, page, filters, context, isPatient } = search;
    const { name, lastPage } = provider;
    if (lastPage > 1 && page > lastPage) return `${name} gives no more than ${lastPage} pages.`;
    const { text, rest } = queryFor(search, provider);
    const failure = (message: string, isLimit: boolean, isLasting = false): Failure => ({
      engine,
      kind: isLimit ? 'limit' : 'other',
      cause: `${name}: ${oneLine(hideKey(message, key), MAX_FAILURE_CHARS)}`,
      isLasting: isLasting || QUOTA_IS_SPENT.test(message),
    });
    try {
      const request = provider.request({
        text,
        count,
        page,
        filters,
        endpoint: endpointOf(engine),
        key,
      });
      const reply = await service.call(request, context.signal, { isPatient });
      // Each service knows only some countries and languages, and its list changes.
      const doubted = doubtedFilter(reply, filters);
      if (doubted) {
        const found = await this.ask(engine, {
          ...search,
          filters: { ...filters, [doubted]: undefined },
        });
        if (typeof found !== 'string') return found;
        return `[${name} refused the search, so it was made without the ${doubted}.]\n\n${found}`;
      }
      if (reply.status >= 300) {
        // A public service may lift a block, but not the refusal of a key or by the user's own server.
        const isRefused = isDenied(reply) && Boolean(key || !provider.origin);
        const isLasting = isRefused || QUOTA_STATUSES.includes(reply.status);
        return failure(explain(reply, engine), LIMIT_STATUSES.includes(reply.status), isLasting);
      }
      const hits = await provider.read(reply.text, context.signal);
      if (hits.length === 0 && complains(reply)) {
        return failure(`It reports an error: ${reply.text}`, false);
      }
      const { shown, notes } = select(hits, provider, search);
      if (rest) notes.unshift(`The query is too long for ${name}. Left out: ${rest}`);
      const results = shown.map((hit) => ({ url: hit.url, text: formatHit(hit) }));
      const texts = this.blocksAnswers
        ? withoutAnswers(results, context.warn)
        : results.map(({ text }) => text);
      const isNarrowed = Object.values(filters).some(Boolean);
      const isAllDropped = hits.length > 0 && shown.length === 0 && page < lastPage;
      const none = isAllDropped
        ? `All ${hits.length} results on this page have other dates. Try page ${page + 1}, or put the date in the query.`
        : `No results from ${name}. Try other words${isNarrowed ? ' or fewer filters' : ''}.`;
      return [...notes.map((note) => `[${note}]`), texts.join('\n\n') || none].join('\n\n');
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      return failure(error.message, error instanceof NoTurn, error instanceof WrongSetting);
    }
  }
}

function searchOf(request: SearchRequest, context: SearchContext): Search {
  const { query: text, max_results, page } = request;
  const count = Math.min(max_results, MAX_RESULTS);
  return { text, count, page: page || 1, filters: readFilters(request), context };
}

/** What is sent as the query, and the `rest` that does not fit. */
function queryFor(
  { text, filters: { site } }: Search,
  provider: Provider,
): { text: string; rest: string } {
  const whole = site && !provider.hasSiteParameter ? `site:${site} ${text}` : text;
  const fitting = fitQuery(whole, provider);
  return { text: fitting, rest: whole.slice(fitting.length).trim() };
}

/** The filter that a refusal may be about: the one that it names, or else any that was given. */
function doubtedFilter(
  { status, text }: ServiceReply,
  filters: Filters,
): 'country' | 'language' | undefined {
  if (!BAD_REQUEST_STATUSES.includes(status) || text.includes('TOKEN_INVALID')) return undefined;
  const given = (['country', 'language'] as const).filter((filter) => filters[filter]);
  return given.find((filter) => text.includes(filter.slice(0, 'lang'.length))) ?? given[0];
}

function searchFailed(failures: Failure[]): ToolError {
  return new ToolError(['The search failed.', ...failures.map(({ cause }) => cause)].join('\n'));
}

/** As much of a query's start as the service takes, in whole words where it has spaces. */
export function fitQuery(text: string, { longest }: Pick<Provider, 'longest'>): string {
  if (!longest) return text;
  const { chars, words = Infinity } = longest;
  const ends = [...text.matchAll(/\S+/g)].map(({ index, 0: word }) => index + word.length);
  if (text.length <= chars && ends.length <= words) return text;

  const end = ends.slice(0, words).findLast((end) => end <= chars) ?? 0;
  // Chinese has few spaces, so the last one may lie far back.
  const keepsEnough = end >= chars / 2 || end === ends[words - 1];
  return text.slice(0, keepsEnough ? end : chars).replace(/\p{Cs}$/u, '');
}

/** The user's address is the endpoint itself, or else the root beneath which it lies. */
function endpointOf({ provider, url = provider.origin }: Engine): URL {
  if (!url || !/^https?:/i.test(url) || !URL.canParse(url)) {
    throw new WrongSetting(
      'Its url setting must be an address that starts with http:// or https://.',
    );
  }
  const endpoint = new URL(url);
  const path = endpoint.pathname.replace(/\/$/, '');
  const selfHosted = provider.origin === undefined;
  const isRoot = selfHosted ? !path.endsWith(provider.path) : path === '';
  if (isRoot) endpoint.pathname = path + provider.path;
  return endpoint;
}

function explain(reply: ServiceReply, engine: Engine): string {
  const cause = engine.provider.statuses?.[reply.status] ?? usualCause(reply, engine);
  const isPage = reply.text.trimStart().startsWith('<');
  return `${cause} (HTTP ${reply.status}). ${isPage ? '' : reply.text}`;
}

function complains({ text }: ServiceReply): boolean {
  const fields = Object.values(readJson(text, Complaint) ?? {});
  return fields.some((value) => (Array.isArray(value) ? value.length > 0 : Boolean(value)));
}

function isDenied({ status, text }: ServiceReply): boolean {
  return status === 401 || status === 403 || text.includes('TOKEN_INVALID');
}

function usualCause(reply: ServiceReply, { provider, key }: Engine): string {
  const { status, text } = reply;
  const keyAdvice = !key && provider.keyVariable ? `; set ${provider.keyVariable}` : '';
  if (isDenied(reply) && key) return `The key was refused; check ${provider.keyVariable ?? 'it'}`;
  if (isDenied(reply)) return `The search was blocked${keyAdvice}`;
  if (status === 402 || QUOTA_IS_SPENT.test(text)) return 'The quota is spent';
  if (status === 429) return `The rate limit or quota is used up${keyAdvice}`;
  if (status < 400) return 'It redirects elsewhere; check its url setting';
  return status < 500 ? 'The request was refused' : 'The service is failing';
}

/** Services echo a wrong key in their errors. */
function hideKey(text: string, key: string | undefined): string {
  return key ? text.replaceAll(key, '[key]') : text;
}
