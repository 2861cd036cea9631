import { Searcher } from '../../../agent/tools/web/search/searcher.js';
import type { SearchSettings } from '../../../agent/tools/web/settings.js';
import { resolveReference } from '../../settings/reference.js';
import type { UserSettings } from '../../settings/settings.js';
import { resolveWeb } from '../../settings/web.js';
import { failed, ok, warning, type Finding } from './finding.js';

const QUERY = 'tide';
const HOW_TO_SET_SEARCH = 'Set TAVILY_API_KEY, BRAVE_API_KEY, SERPER_API_KEY or SEARXNG_URL.';

export async function checkWeb(user: UserSettings, tryDefaults: boolean): Promise<Finding[]> {
  const { search } = resolveWeb(user.environment, user.file.config);
  const searches = search.length > 0 ? search.map(checkSearch) : [checkDefaultSearch(tryDefaults)];
  return [...(await Promise.all(searches)), checkContact(user)];
}

function checkSearch(service: SearchSettings): Promise<Finding> {
  const name = `search (${service.provider})`;
  const fix = 'Check its key and its address: docs/web-tools.md lists them.';
  return trySearch([service]).then(
    () => ok(name, 'It answers.'),
    (error: unknown) => failed(name, error, fix),
  );
}

async function checkDefaultSearch(mayTry: boolean): Promise<Finding> {
  const detail = 'None is set. The keyless ones have small quotas, and';
  if (!mayTry) {
    return warning('search', `${detail} were not asked (--try-default-search).`, HOW_TO_SET_SEARCH);
  }
  return trySearch([]).then(
    () => warning('search', `${detail} answer for now.`, HOW_TO_SET_SEARCH),
    (error: unknown) => failed('search', error, HOW_TO_SET_SEARCH),
  );
}

function trySearch(services: SearchSettings[]): Promise<string> {
  const { signal } = new AbortController();
  return new Searcher(services).search(QUERY, 1, { signal, warn: () => {} });
}

function checkContact({ environment, file }: UserSettings): Finding {
  const { contact, limits } = resolveReference(environment, file.config).wikipedia;
  const pace = `Wikipedia allows ${limits.requests} requests a minute`;
  if (contact) return ok('contact', `It is set, so ${pace}.`);
  const fix = 'Set LILITH_CONTACT to an e-mail address or a URL at which you can be reached.';
  return warning('contact', `None is set, so ${pace}.`, fix);
}
