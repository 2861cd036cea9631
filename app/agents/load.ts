import { realpath } from 'node:fs/promises';
import type { Catalogue } from '../../protocol/skills.js';
import type { AssistantUser } from '../assistant/settings.js';
import { say } from '../cli/output.js';
import { processEnvironment, readDotEnv } from '../settings/environment.js';
import { loadSettings, type UserSettings } from '../settings/settings.js';
import { buildCatalogue } from './catalogue.js';
import type { Loading } from './loading.js';
import { askForTrust, refusalNotice } from './trust/question.js';
import { isUsersKey, restrictedSettings } from './trust/restricted.js';
import { TrustedFolders } from './trust/trusted-folders.js';

export interface LoadOptions {
  /** The path of an `agent-config.yml`. */
  config?: string;
  /** By default, warnings go to standard error. */
  warn?: (warning: string) => void;
  /** Whether the user may be asked for trust, if there is a terminal. Default: true. */
  mayAsk?: boolean;
}

interface Agents {
  user: AssistantUser;
  catalogue: Catalogue;
}

/** The user's settings, as far as the current folder is trusted, and the skills that they give. */
export async function loadAgents(options: LoadOptions = {}): Promise<Agents> {
  const { config, warn = say, mayAsk = true } = options;
  const trusted = new TrustedFolders();
  const folder = await realpath('.');
  let loaded = await load(config, await trusted.has(folder));
  if (loaded.refused.length > 0 && mayAsk && (await askForTrust(folder, loaded.refused))) {
    await trusted.add(folder);
    loaded = await load(config, true);
  }
  const { agents, warnings, refused } = loaded;
  for (const warning of warnings) warn(warning);
  if (refused.length > 0) warn(refusalNotice(refused));
  return agents;
}

/** Only the settings, for a command that runs no skill. A broken agent file does not stop it. */
export async function loadUser(): Promise<UserSettings> {
  if (await new TrustedFolders().has(await realpath('.'))) return loadSettings();
  return restrictedSettings(processEnvironment(), await readDotEnv(), () => {});
}

async function load(
  config: string | undefined,
  isTrusted: boolean,
): Promise<{ agents: Agents; warnings: string[]; refused: string[] }> {
  const [warnings, refused] = [new Set<string>(), new Set<string>()];
  const warn = (warning: string): void => void warnings.add(warning);
  const refuse = (setting: string): void => void refused.add(setting);
  const [own, dotEnv] = [processEnvironment(), await readDotEnv()];
  const user = await (isTrusted ? loadSettings() : restrictedSettings(own, dotEnv, refuse));
  const loading: Loading = {
    user,
    isTrusted,
    variables: isTrusted ? user.environment : own,
    isUsersKey: (key) => isUsersKey(key, own, dotEnv),
    warn,
    refuse,
  };
  const { catalogue, mcpServers } = await buildCatalogue(config, loading);
  const agents = { user: { ...user, mcpServers }, catalogue };
  return { agents, warnings: [...warnings], refused: [...refused] };
}
