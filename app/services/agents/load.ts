import { plain } from '../../../agent/text/plain.js';
import type { Catalogue } from '../../../protocol/skills.js';
import type { AssistantUser } from '../../host/assistant/settings.js';
import { loadSettings } from '../../settings/settings.js';
import { trustHere, type Need, type Trust } from '../../settings/trust.js';
import { buildCatalogue } from './catalogue.js';

export interface LoadOptions {
  /** The path of an `agent-config.yml`. */
  config?: string;
  /** By default, warnings go to standard error. */
  warn?: (warning: string) => void;
  /** By default, that which the user has given the current folder. */
  trust?: Trust;
}

interface Agents {
  user: AssistantUser;
  catalogue: Catalogue;
}

/** The user's settings, and the skills that they give. Throws `TrustNeeded` as `loadSettings` does. */
export async function loadAgents(options: LoadOptions = {}): Promise<Agents> {
  const { config, warn = (text) => console.warn(plain(text)), trust = await trustHere() } = options;
  const user = await loadSettings({ trust });
  const warnings = new Set<string>();
  const needs: Need[] = [];
  const { catalogue, mcpServers } = await buildCatalogue(config, {
    user,
    warn: (warning) => void warnings.add(warning),
    needTrust: (need) => void needs.push(need),
  });
  await trust.require(needs, config);
  const leftOut = Object.keys(user.dotEnv).filter((name) => !user.environment[name]);
  if (trust.isGiven && leftOut.length > 0) {
    warn(`.env: programs do not get ${leftOut.join(', ')} until you run \`lilith trust\` again.`);
  }
  for (const warning of warnings) warn(warning);
  return { user: { ...user, mcpServers }, catalogue };
}
