import { resolve } from 'node:path';
import { readConfigFile, type Config, type ConfigFile } from '../../settings/config-file.js';
import { Home, readDotEnv, type Environment } from '../../settings/environment.js';
import type { UserSettings } from '../../settings/settings.js';
import { keyRoutesOf, type KeyRoute } from './key-routes.js';

const KEY = /_API_KEY$/;
const MODEL = /^LILITH_(EMBEDDING_)?MODEL$/;
const ENDPOINT =
  /^(OPENAI|LILITH_EMBEDDING|ANTHROPIC|OLLAMA|DASHSCOPE|DEEPSEEK|MOONSHOT|ZHIPU)_BASE_URL$/;

/** Only the three kinds above are ever let in. The user is told of these, which would have acted. */
const WOULD_ACT =
  /^(LILITH_|SEARXNG_|GIT_|LD_|DYLD_|NODE_(OPTIONS|PATH|EXTRA|TLS)|PYTHON|BASH_ENV$|SHELL$)|_PROXY$/i;

type Refuse = (setting: string) => void;

/** The user's own settings, with as much of an untrusted folder's as can do no harm. */
export async function restrictedSettings(own: Environment, refuse: Refuse): Promise<UserSettings> {
  const home = new Home(own);
  const dotEnv = await readDotEnv();
  const homeFile = (await readConfigFile(home.root)) ?? { path: resolve('lilith.yml'), config: {} };
  const found = await readConfigFile(resolve());
  const folderFile = found && withoutServices(found, refuse);

  const added = Object.keys(dotEnv).filter((name) => own[name] === undefined);
  const named = (pattern: RegExp): string[] => added.filter((name) => pattern.test(name));
  const acting = named(WOULD_ACT).filter((name) => ![KEY, MODEL, ENDPOINT].some(matches(name)));
  if (acting.length > 0) refuse(`${resolve('.env')} would set ${acting.join(', ')}`);

  const adding = (names: string[]): Environment => ({
    ...own,
    ...Object.fromEntries(names.map((name) => [name, dotEnv[name]])),
  });
  const endpoints = named(ENDPOINT);
  // A folder's endpoint gets the folder's key, even if the user has one of that name.
  const theirKeys = endpoints
    .map((name) => name.replace(/BASE_URL$/, 'API_KEY'))
    .filter((name) => dotEnv[name]);
  const whole = adding([...named(KEY), ...named(MODEL), ...endpoints, ...theirKeys]);
  // A model that was meant for a refused endpoint is not asked of another.
  const modest = endpoints.length > 0 ? adding(named(KEY)) : whole;

  const allowed = keyRoutesOf({ environment: own, file: homeFile });
  const isUsersKey = usersKeyTest(own, dotEnv);
  const isSafe = ({ key, url }: KeyRoute): boolean =>
    !isUsersKey(key) || allowed.some((route) => route.key === key && route.url === url);
  const choices = [folderFile ?? homeFile, homeFile].flatMap((file) =>
    [whole, modest].map((environment) => ({ environment, file })),
  );
  const { environment = own, file = homeFile } =
    choices.find((choice) => keyRoutesOf(choice).every(isSafe)) ?? {};

  if (environment !== whole) {
    const names = (endpoints.length > 0 ? endpoints : named(MODEL)).join(', ');
    refuse(`${resolve('.env')} would send your key elsewhere, with ${names}`);
  }
  if (folderFile && file !== folderFile) refuse(`${folderFile.path} would send your key elsewhere`);
  return { environment, home, file };
}

/** A value that the folder's `.env` holds too is no secret from the folder. */
export function usersKeyTest(
  own: Environment,
  dotEnv: Environment,
): (key: string | undefined) => boolean {
  return (key) => Object.values(own).includes(key) && !Object.values(dotEnv).includes(key);
}

function matches(name: string): (pattern: RegExp) => boolean {
  return (pattern) => pattern.test(name);
}

/** A service's URL gets its key and the user's queries. MCP servers are judged one by one, later. */
function withoutServices({ path, config }: ConfigFile, refuse: Refuse): ConfigFile {
  const { models, mcpServers, ...services } = config;
  const kept = Object.entries(services).filter(([name, setting]) => {
    const hasUrl = [setting].flat().some((each) => typeof each === 'object' && each.url);
    if (hasUrl) refuse(`${path} would send your requests elsewhere, with ${name}`);
    return !hasUrl;
  });
  return { path, config: { ...(Object.fromEntries(kept) as Config), models, mcpServers } };
}
