import { resolve } from 'node:path';
import { Tier } from '../../protocol/usage.js';
import { readConfigFile, type ConfigFile } from './config-file.js';
import { filledIn, Home, type Environment } from './environment.js';
import { CLAUDE } from './models.js';
import { mendHome } from './private-home.js';
import { readOptionalText } from './text-file.js';
import { needsOfFile, needsOfVariables } from './trust-needs.js';
import { trustHere, type Need, type Trust } from './trust.js';

/** All that the user has set, apart from flags. */
export interface UserSettings {
  environment: Environment;
  /** What `.env` would add to the user's own variables. `environment` has only the approved ones. */
  dotEnv: Environment;
  home: Home;
  /** False if the folder's `.env` chose the home, whose files then count as the folder's. */
  isHomeTrusted: boolean;
  file: ConfigFile;
}

interface LoadOptions {
  /** A program's own variables, over those of the process. */
  env?: Environment;
  /** By default, that which the user has given the current folder. */
  trust?: Trust;
  /** If given, a broken lilith.yml counts as missing. */
  onBrokenFile?: (error: unknown) => void;
}

const OF_A_MODEL = ['prices', 'context_window', 'max_output_tokens', 'options'] as const;
const OF_A_PROVIDER = ['api', 'api_key_env', 'headers'] as const;

/**
 * The one way in for settings: the process's variables, over those of `.env`, and the current
 * folder's lilith.yml and the home's. Throws `TrustNeeded` rather than go on without any.
 */
export async function loadSettings(options: LoadOptions = {}): Promise<UserSettings> {
  const own = { ...filledIn(process.env), ...filledIn(options.env ?? {}) };
  const trust = options.trust ?? (await trustHere(options.env));
  const written = await readDotEnv();
  const dotEnv = Object.fromEntries(Object.entries(written).filter(([name]) => !own[name]));
  const home = new Home({ ...dotEnv, ...own });
  const isHomeTrusted = home.root === new Home(own).root;
  const read = (folder: string): Promise<ConfigFile | undefined> =>
    readConfigFile(folder).catch((error: unknown) => {
      if (!options.onBrokenFile) throw error;
      return void options.onBrokenFile(error);
    });
  const [folderFile, homeFile] = [await read(resolve()), await read(home.root)];
  const needs: Need[] = [];
  let file = folderFile ?? homeFile ?? { path: resolve('lilith.yml'), config: {} };
  if (folderFile && needsOfFile(folderFile, dotEnv).length > 0) {
    needs.push(...needsOfFile(folderFile, dotEnv, home.root === resolve() ? {} : homeFile?.config));
  } else if (homeFile) {
    if (folderFile) file = overlay(folderFile, homeFile, { ...dotEnv, ...own });
    if (!isHomeTrusted) needs.push(...needsOfFile(homeFile, dotEnv));
  }

  const variables = needsOfVariables(written, { own, config: file.config });
  await trust.require([...variables.values(), ...needs]);
  await mendHome(home.root);
  const environment = { ...dotEnv };
  for (const [name, need] of variables) if (!trust.approves(need)) delete environment[name];
  return { environment: { ...environment, ...own }, dotEnv, home, isHomeTrusted, file };
}

async function readDotEnv(): Promise<Environment> {
  const text = await readOptionalText(resolve('.env'));
  if (text === undefined) return {};
  // Node 20's own parser loses the variable that follows a line of spaces.
  const { parse } = (await import('dotenv')).default;
  // A Lilith that this one starts would take it for the user's word.
  return filledIn({ ...parse(text), LILITH_TRUST: undefined });
}

/** Lays a file of harmless settings over the home's, so that it hides none of the services there. */
function overlay(top: ConfigFile, base: ConfigFile, environment: Environment): ConfigFile {
  const { models: baseModels = {}, mcpServers } = base.config;
  const agentUrl = environment.OPENAI_BASE_URL ?? baseModels.agent?.base_url;
  const models = { ...baseModels };
  for (const tier of Tier.options) {
    const own = top.config.models?.[tier];
    if (!own) continue;
    const { model = baseModels.agent?.model, base_url: url = agentUrl } = baseModels[tier] ?? {};
    const kept = { ...baseModels[tier] };
    if (model && own.model && own.model !== model) {
      for (const key of OF_A_MODEL) delete kept[key];
      // With no endpoint set, the name chooses the provider, who must not get another's key.
      const isElsewhere = !url && CLAUDE.test(model) !== CLAUDE.test(own.model);
      if (isElsewhere) for (const key of OF_A_PROVIDER) delete kept[key];
    }
    const options = own.options ? { ...kept.options, ...own.options } : kept.options;
    models[tier] = { ...kept, ...own, options };
  }
  const servers = { ...mcpServers, ...top.config.mcpServers };
  const config = { ...base.config, ...top.config, models, mcpServers: servers };
  return { path: top.path, basePath: base.path, config };
}
