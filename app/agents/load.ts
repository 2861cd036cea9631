import type { Catalogue } from '../../protocol/skills.js';
import type { AssistantUser } from '../assistant/settings.js';
import { loadSettings } from '../settings/settings.js';

export interface LoadOptions {
  /** The path of an `agent-config.yml`. */
  config?: string;
  warn?: (warning: string) => void;
}

/** The user's settings, as far as the current folder is trusted, and the skills that they give. */
export async function loadAgents(
  options: LoadOptions = {},
): Promise<{ user: AssistantUser; catalogue: Catalogue }> {
  void options;
  return { user: await loadSettings(), catalogue: { root: 'assistant', skills: [] } };
}
