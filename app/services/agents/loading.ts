import type { UserSettings } from '../../settings/settings.js';
import type { Need } from '../../settings/trust.js';
import type { YamlValue } from '../../settings/yaml-file.js';
import type { AgentConfig } from './format.js';

/** What every part of one load shares. */
export interface Loading {
  user: UserSettings;
  warn(warning: string): void;
  /** Notes a setting of the current folder that fails the load unless the user approves it. */
  needTrust(need: Need): void;
}

/** What an agent gets from the one that declares it. */
export interface Heritage {
  /** Whether its file is the user's own, and not the current folder's. */
  isTrusted: boolean;
  /** For each MCP server in sight, its name in the settings, or undefined if it was left out. */
  servers: ReadonlyMap<string, string | undefined>;
  /** The real paths of the files that led to it. */
  files: readonly string[];
  depth: number;
  /** The `model` of the chain, router or parallel agent that it is a part of. */
  model?: YamlValue;
}

/** One agent of a file. */
export interface Declaration extends Heritage {
  name: string;
  config: AgentConfig;
  yaml: YamlValue;
}
