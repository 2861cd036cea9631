import type { Delegate } from '../../../protocol/skills.js';
import type { YamlValue } from '../../settings/yaml-file.js';
import type { AgentConfig, Reference } from './format.js';
import type { Declaration } from './loading.js';
import { isSameName, toolNamed } from './tool-names.js';

type Type = NonNullable<AgentConfig['type']>;

/** What providers allow. */
const TOOL_NAME = /^[\w-]{1,64}$/;

/** A part of another agent has a `role` there, and may leave its type out. */
export function typeOf({ config, yaml }: Declaration, role: string | undefined): Type {
  if (!config.type && role === undefined) {
    yaml.at('type').fail('is required: simple, react, chain, router or parallel.');
  }
  if (config.categories && role !== 'classifier') {
    yaml.at('categories').fail("belongs to a router's classifier.");
  }
  const hasTools = config.mcp ?? config.mcpServers ?? config.app ?? config.subAgents;
  return config.type ?? (hasTools ? 'react' : 'simple');
}

/** Whether a step, route or branch says where its agent is, and is not that agent itself. */
export function isReference(yaml: YamlValue): boolean {
  return ['inline', 'config', 'skill'].some((key) => yaml.at(key).value !== undefined);
}

/** The tool that calls a sub-agent. */
export function delegateOf(
  subAgent: { name: string; skill: string; reference: Reference; yaml: YamlValue },
  others: Delegate[],
): Delegate {
  const { name, skill, reference, yaml } = subAgent;
  const tool = reference.tool ?? `call_${name.replace(/-agent$/, '').replace(/[- ]/g, '_')}`;
  if (!TOOL_NAME.test(tool)) {
    yaml.at('tool').fail(`${tool} is no tool name. Give up to 64 of a-z, A-Z, 0-9, _ and -.`);
  }
  if (toolNamed(tool) || others.some((other) => isSameName(other.tool, tool))) {
    yaml.at('tool').fail(`another tool is already named ${tool}.`);
  }
  return { tool, skill, description: reference.description?.trim() ?? '' };
}
