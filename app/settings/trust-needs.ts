// Which of a folder's settings need trust: all but those that are listed here as harmless.
import { relative } from 'node:path';
import type { Config, ConfigFile } from './config-file.js';
import type { Environment } from './environment.js';
import { joinUrl, VARIABLE, variablesIn, type ServerConfig } from './mcp.js';
import { PROVIDER_NAMES } from './providers.js';
import type { Need } from './trust.js';

const HARMLESS_VARIABLES = ['LILITH_MODEL', 'LILITH_API', 'LILITH_CONTACT'];

const HARMLESS_IN_A_TIER = [
  ...['model', 'api', 'prices', 'context_window', 'max_output_tokens'],
  ...['timeout_seconds', 'retries'],
];

/** Another option may name a host, as a gateway's `api_base` or a provider's own `tools` do. */
const HARMLESS_OPTIONS = [
  ...['temperature', 'top_p', 'top_k', 'min_p', 'seed', 'stop', 'parallel_tool_calls'],
  ...['frequency_penalty', 'presence_penalty', 'repetition_penalty', 'repeat_penalty'],
  ...['reasoning_effort', 'reasoning', 'thinking', 'enable_thinking', 'verbosity'],
  ...['max_tokens', 'max_completion_tokens', 'max_output_tokens'],
];

const SERVICES = [...PROVIDER_NAMES, 'tavily', 'brave', 'serper', 'jina'].join('|').toUpperCase();

/** Any other variable reaches only the programs that Lilith starts, so it can be left out. */
const READ_BY_LILITH = [
  /^LILITH_/,
  new RegExp(`^(${SERVICES})_(API_KEY|BASE_URL)$`),
  /^(SEARXNG|WIKIPEDIA|WAYBACK|ARXIV|CROSSREF)_URL$/,
  /^(NATS_(URL|USER|PASSWORD|TOKEN|CREDS|CA|CERT|KEY)|HF_(TOKEN|ENDPOINT|HOME|HUB_OFFLINE))$/,
];

/** Their values are shown. That of a variable which is not known may be a secret. */
const STEERS_PROGRAMS =
  /^(GIT_|LD_|DYLD_|PYTHON|NODE_|(DOCKER_HOST|PATH|SHELL|BASH_ENV)$)|_PROXY$/i;

/** Approved by name, so that a new key needs no new trust. */
const KEY = /(KEY|TOKEN|SECRET|PASSWORD|AUTHORIZATION)$/i;
const MAY_BE_SECRET = /KEY|TOKEN|SECRET|PASS|AUTH|CREDENTIAL|COOKIE|_(PAT|PWD?)$/i;

/** The need of each variable that is not harmless. `config` is the lilith.yml in force. */
export function needsOfVariables(
  dotEnv: Environment,
  { own, config }: { own: Environment; config: Config },
): Map<string, Need> {
  const namedKeys = Object.values(config.models ?? {}).map((tier) => tier.api_key_env);
  const needs = new Map<string, Need>();
  for (const [name, value = ''] of Object.entries(dotEnv)) {
    if (HARMLESS_VARIABLES.includes(name)) continue;
    const isOurs = READ_BY_LILITH.some((pattern) => pattern.test(name));
    const isNamedKey = !isOurs && namedKeys.includes(name);
    const key = name.replace(/_BASE_URL$/, '_API_KEY');
    const gets = isOurs && key !== name && own[key] ? `, which would get your ${key}` : '';
    needs.set(name, {
      file: '.env',
      text: isNamedKey ? name : describeVariable(name, value, isOurs) + gets,
      value: isNamedKey || KEY.test(name) ? name : [name, value],
      isIdle: own[name] !== undefined || !(isOurs || isNamedKey),
    });
  }
  return needs;
}

/** `hidden` is the file that it replaces, without which a private server's key may go elsewhere. */
export function needsOfFile(
  { path, config: { mcpServers = {}, ...settings } }: ConfigFile,
  dotEnv: Environment,
  hidden: Config = {},
): Need[] {
  const file = relative('.', path);
  const hides = needsOfSettings(file, { ...hidden, mcpServers: undefined }).length > 0;
  return [
    ...needsOfSettings(file, settings),
    ...Object.entries(mcpServers).flatMap(([name, server]) =>
      needsOfServer({ file, name }, server, dotEnv),
    ),
    ...(hides ? [{ file, text: "it hides the services in the home's file", value: null }] : []),
  ];
}

/**
 * A program, or an endpoint that gets what the agent sends it, with the values of `dotEnv` filled
 * in. The user's own variables stay as names: the folder cannot change them, and any may be secret.
 */
export function needsOfServer(
  { file, name }: { file: string; name: string },
  server: ServerConfig,
  dotEnv: Environment,
): Need[] {
  const { command, args = [], cwd, env, headers, autoApprove = [], disabled } = server;
  if (disabled) return [];
  const fill = (text = ''): string =>
    text.replace(VARIABLE, (whole, variable: string) => dotEnv[variable] ?? whole);
  const show = (text = ''): string =>
    text.replace(VARIABLE, (whole) => (MAY_BE_SECRET.test(whole) ? whole : fill(whole)));
  const url = joinUrl(fill(server.url), fill(server.endpoint));
  const shownUrl = joinUrl(show(server.url), show(server.endpoint));
  const words = [fill(command), ...args.map(show)].map((word) =>
    word.includes('://') ? withoutLogin(word) : word,
  );
  const given = Object.entries({ ...env, ...headers });
  const yours = variablesIn(server).filter((variable) => dotEnv[variable] === undefined);
  const text = [
    `the MCP server ${name}`,
    command
      ? `which starts ${words.join(' ')}`
      : `at ${withoutLogin(shownUrl).replace(/(?<!\/)\/[\w=-]{24,}/g, '/…')}`,
    shownUrl !== url && URL.canParse(url) && `on ${new URL(url).host}`,
    cwd && `in ${show(cwd)}`,
    given.length > 0 &&
      `with ${given.map(([key, value]) => describeVariable(key, show(value))).join(' and ')}`,
    yours.length > 0 && `using your ${yours.map((variable) => `\${${variable}}`).join(' and ')}`,
    autoApprove.length > 0 && 'with tools that need no approval',
  ];
  const values = given.filter(([key]) => !KEY.test(key)).map(([, value]) => value);
  const used = [url, ...[command, cwd, ...args, ...values].map(fill)];
  return [{ file, text: text.filter(Boolean).join(', '), value: [server, used] }];
}

function describeVariable(name: string, value: string, isOurs = false): string {
  const isShown = isOurs
    ? !KEY.test(name)
    : STEERS_PROGRAMS.test(name) && !MAY_BE_SECRET.test(name);
  return isShown ? `${name}=${withoutLogin(value)}` : name;
}

function needsOfSettings(file: string, { models = {}, ...others }: Config): Need[] {
  const settings = [
    ...Object.entries(models).flatMap(([tier, { options = {}, ...own }]) => [
      ...entriesBut(HARMLESS_IN_A_TIER, own, `models.${tier}.`),
      ...entriesBut(HARMLESS_OPTIONS, options, `models.${tier}.options.`),
    ]),
    ...entriesBut(others.jina === false ? ['contact', 'jina'] : ['contact'], others),
  ];
  return settings.map(([name, value]) => {
    const shown = name.endsWith('.headers') ? Object.keys(value as object) : value;
    const json = JSON.stringify(shown, (_, part: unknown) =>
      typeof part === 'string' ? withoutLogin(part) : part,
    );
    return { file, text: `${name}: ${json}`, value: [name, value] };
  });
}

function entriesBut(harmless: string[], settings: object, prefix = ''): [string, unknown][] {
  return Object.entries(settings)
    .filter(([name, value]) => value !== undefined && !harmless.includes(name))
    .map(([name, value]) => [prefix + name, value]);
}

/** Leaves out a URL's password and query, and never its host. */
function withoutLogin(text: string): string {
  return text.replace(/(^|\/\/|,)[^\s/\\?#,]*@/g, '$1…@').replace(/\?[^\s,]*=[^\s,]*/g, '?…');
}
