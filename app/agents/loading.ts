import type { Environment } from '../settings/environment.js';
import type { UserSettings } from '../settings/settings.js';
import type { YamlValue } from '../settings/yaml-file.js';
import type { AgentConfig } from './format.js';

/** What every part of one load shares. */
export interface Loading {
  user: UserSettings;
  /** Whether the current folder's own settings may do all that the user's may. */
  isTrusted: boolean;
  /** What `${NAME}` may stand for. It holds nothing of an untrusted folder's. */
  variables: Environment;
  /** Whether a key is the user's, and not one that the folder brought. */
  isUsersKey(key: string | undefined): boolean;
  warn(warning: string): void;
  /** Notes a setting that was left out for lack of trust. */
  refuse(setting: string): void;
}

/** What an agent gets from the one that declares it. */
export interface Heritage {
  /** Whether its file may start programs and use the user's keys. */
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
