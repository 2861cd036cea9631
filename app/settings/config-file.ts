import { join } from 'node:path';
import { z } from 'zod';
import { API_NAMES } from '../../agent/model/model.js';
import { Prices, Tier } from '../../protocol/usage.js';
import { ServerConfigs, TimeoutSeconds } from './mcp.js';
import { readOptionalText } from './text-file.js';
import { parseYaml } from './yaml-file.js';

const FILE_NAME = 'lilith.yml';

const TierConfig = z.strictObject({
  model: z.string().min(1).optional(),
  base_url: z.string().optional(),
  api: z.string().toLowerCase().pipe(z.enum(API_NAMES)).optional(),
  headers: z
    .record(
      z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "is no header's name"),
      z
        .union([z.string(), z.number(), z.boolean()])
        .transform(String)
        .pipe(z.string().regex(/^[ -~]*$/, 'must be one line of ASCII')),
    )
    .optional(),
  /** The name of the variable that holds the key, so that this file can be shared. */
  api_key_env: z
    .string()
    .regex(/^[A-Z_][A-Z0-9_]*$/, "must be a variable's name, not the key")
    .optional(),
  context_window: z.int().positive().optional(),
  max_output_tokens: z.int().positive().optional(),
  options: z.record(z.string(), z.json()).optional(),
  timeout_seconds: TimeoutSeconds.optional(),
  retries: z.int().nonnegative().optional(),
  prices: Prices.optional(),
});
export type TierConfig = z.infer<typeof TierConfig>;

const SearchConfig = z.strictObject({
  provider: z.enum(['tavily', 'brave', 'serper', 'searxng', 'duckduckgo']),
  url: z.string().optional(),
});

const ServiceConfig = z.strictObject({ url: z.string().optional() });

const upTo = (most: number): z.ZodOptional<z.ZodInt> =>
  z.int(`must be a whole number from 1 to ${most}`).min(1).max(most).optional();

export const PythonConfig = z.strictObject({
  max_seconds: upTo(86_400),
  max_interpreters: upTo(1000),
});
export type PythonConfig = z.infer<typeof PythonConfig>;

const Config = z.strictObject({
  models: z.partialRecord(Tier, TierConfig).optional(),
  search: z.array(SearchConfig).optional(),
  jina: z.union([z.boolean(), z.strictObject({ url: z.string() })]).optional(),
  contact: z.string().optional(),
  wikipedia: ServiceConfig.optional(),
  wayback: ServiceConfig.optional(),
  arxiv: ServiceConfig.optional(),
  crossref: ServiceConfig.optional(),
  python: PythonConfig.optional(),
  mcpServers: ServerConfigs.optional(),
});
export type Config = z.infer<typeof Config>;

export interface ConfigFile {
  /** Where the file is, or where a new one would be found first. */
  path: string;
  config: Config;
  /** The home's file, if this one is laid over it. Every service and program is then from there. */
  basePath?: string;
}

/** Undefined if the folder has none. */
export async function readConfigFile(folder: string): Promise<ConfigFile | undefined> {
  const path = join(folder, FILE_NAME);
  const text = await readOptionalText(path);
  if (text === undefined) return undefined;
  const yaml = await parseYaml(text, path);
  return { path, config: yaml.parse(Config, 'docs/settings.md lists what the file may hold.') };
}
