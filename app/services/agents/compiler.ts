import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { MAX_SKILL_DEPTH, type Delegate, type Skill } from '../../../protocol/skills.js';
import type { YamlValue } from '../../settings/yaml-file.js';
import {
  chainOf,
  parallelOf,
  reactSkillOf,
  routerOf,
  simpleSkillOf,
  type Parts,
} from './agent-skill.js';
import {
  readAgentFile,
  type Declaration,
  type Declarations,
  type Inherited,
  type LoadContext,
} from './declarations.js';
import {
  AgentConfig,
  Reference,
  SEE_THE_DOCS,
  warnOfUnusedKeys,
  type AgentType,
} from './format.js';
import { modelChoiceOf, modelConfigOf, pricesOfModel } from './model-choice.js';
import type { Servers } from './servers.js';
import { isSameName, toolNamed } from './tool-names.js';
import { controlsOf } from './validator.js';

/** What providers allow. */
const TOOL_NAME = /^[\w-]{1,64}$/;
const MAX_AGENTS = 500;
const DEFAULT_ROOT = 'assistant';

/** A part of another agent has a `role` there, and may leave its type out. */
function typeOf({ config, yaml }: Declaration, role: string | undefined): AgentType {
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
function isReference(yaml: YamlValue): boolean {
  return ['inline', 'config', 'skill'].some((key) => yaml.at(key).value !== undefined);
}

/** The tool that calls a sub-agent. */
function delegateOf(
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

/** What the declaring agent says of another. */
interface Labels extends Pick<Reference, 'description' | 'tags'> {
  name?: string;
  /** The skill that it is a part of, and its name there if it has none of its own. */
  part?: { of: string; label: string };
  prompt?: string;
}

/** Turns one file, and those that it names, into skills. They are data, so nothing is started. */
export class Compiler {
  private readonly names = new Set<string>();
  /** By name and real path: the skill that a file has already become. */
  private readonly compiled = new Map<string, string>();

  constructor(
    private readonly declarations: Declarations,
    private readonly servers: Servers,
    private readonly context: LoadContext,
  ) {}

  /** Returns the name of the file's own agent, or undefined if there is no such file. */
  async root(
    path: string,
    from: Pick<Inherited, 'isTrusted' | 'servers'>,
  ): Promise<string | undefined> {
    const file = await readAgentFile(path);
    if (file) this.declarations.sources.add(file.realPath);
    return file && this.declare(file.yaml, { ...from, files: [file.realPath], depth: 0 }, {});
  }

  private async declare(yaml: YamlValue, inherited: Inherited, labels: Labels): Promise<string> {
    if (inherited.depth > MAX_SKILL_DEPTH) yaml.fail(`agents nest over ${MAX_SKILL_DEPTH} deep.`);
    if (this.names.size >= MAX_AGENTS) yaml.fail(`there are over ${MAX_AGENTS} agents.`);
    const { prompt, part } = labels;
    const config: AgentConfig = prompt ? { prompt } : yaml.parse(AgentConfig, SEE_THE_DOCS);
    const ownName = labels.name ?? config.agentId ?? config.name;
    const name = this.claim(part ? `${part.of}/${ownName ?? part.label}` : ownName);
    const agent: Declaration = {
      ...inherited,
      name,
      config,
      yaml,
      model: config.model ? yaml.at('model') : inherited.model,
      servers: this.serversOf(config, yaml, inherited),
    };
    const model = modelChoiceOf(agent, this.context);
    const skill = {
      name,
      description: (config.description ?? labels.description ?? '').trim(),
      tags: [...new Set([...(config.tags ?? []), ...(labels.tags ?? [])])],
      isPart: part && true,
      model,
      ...controlsOf(agent),
      ...(await this.bodyOf(agent, part?.label)),
    } as Skill;
    const prices = modelConfigOf(agent).prices ?? pricesOfModel(this.context, model);
    this.declarations.add({ skill, yaml, prices, costBudget: config.runtime?.costBudget });
    return name;
  }

  /** Two agents of one file may have the same name, and neither is lost. */
  private claim(wanted = DEFAULT_ROOT): string {
    let name = wanted;
    for (let number = 2; this.names.has(name); number++) name = `${wanted}-${number}`;
    this.names.add(name);
    return name;
  }

  private async bodyOf(agent: Declaration, role?: string): Promise<Pick<Skill, 'type'>> {
    const type = typeOf(agent, role);
    warnOfUnusedKeys(agent, type, (warning) => this.context.warn(warning));
    const subAgents = await this.subAgentsOf(agent);
    if (type === 'simple') return simpleSkillOf(agent);
    if (type === 'react') return reactSkillOf(agent, subAgents, this.declarations);
    const compose = { chain: chainOf, router: routerOf, parallel: parallelOf }[type];
    return compose(agent, this.partsOf(agent));
  }

  private async subAgentsOf(agent: Declaration): Promise<Delegate[]> {
    const inherited = { ...agent, depth: agent.depth + 1, model: undefined };
    const delegates: Delegate[] = [];
    for (const name of Object.keys(agent.config.subAgents ?? {})) {
      const yaml = agent.yaml.at('subAgents', name);
      const reference = yaml.parse(Reference, SEE_THE_DOCS);
      if (reference.name && reference.name !== name) {
        this.context.warn(`${yaml.at('name').place}: has no effect, as the skill is ${name}.`);
      }
      const skill = await this.follow(yaml, reference, inherited, { ...reference, name });
      delegates.push(delegateOf({ name, skill, reference, yaml }, delegates));
    }
    return delegates;
  }

  private partsOf(agent: Declaration): Parts {
    const inherited = { ...agent, depth: agent.depth + 1 };
    return {
      prompted: (yaml, label, prompt) =>
        this.declare(yaml, inherited, { part: { of: agent.name, label }, prompt }),
      member: async (yaml, label) => {
        const part = { of: agent.name, label };
        if (typeof yaml.value === 'string') return this.use(yaml.value, yaml);
        if (!isReference(yaml)) return this.declare(yaml, inherited, { part });
        const reference = yaml.parse(Reference.omit({ tool: true }), SEE_THE_DOCS);
        return this.follow(yaml, reference, inherited, { ...reference, part });
      },
    };
  }

  private async follow(
    yaml: YamlValue,
    { inline, config, skill }: Reference,
    inherited: Inherited,
    labels: Labels,
  ): Promise<string> {
    if (inline !== undefined) return this.declare(yaml.at('inline'), inherited, labels);
    if (config) return this.declareFile(yaml.at('config'), config, inherited, labels);
    if (!skill) return yaml.fail('needs inline, config or skill.');
    if (labels.tags) this.context.warn(`${yaml.at('tags').place}: ${skill} keeps its own tags.`);
    return this.use(skill, yaml.at('skill'));
  }

  private use(name: string, yaml: YamlValue): string {
    this.declarations.noteUse(name, yaml);
    return name;
  }

  private async declareFile(
    from: YamlValue,
    written: string,
    inherited: Inherited,
    labels: Labels,
  ): Promise<string> {
    const expanded = written.replaceAll('\\', '/').replace(/^~(?=\/)/, () => homedir());
    const path = resolve(dirname(from.path), expanded);
    const { yaml, realPath } = (await readAgentFile(path)) ?? from.fail(`${path} is no file.`);
    this.declarations.sources.add(realPath);
    const files = [...inherited.files, realPath];
    if (inherited.files.includes(realPath)) {
      from.fail(`these files name each other in a cycle: ${files.join(' → ')}.`);
    }
    const key = JSON.stringify([realPath, labels.name, labels.part]);
    const name =
      this.compiled.get(key) ?? (await this.declare(yaml, { ...inherited, files }, labels));
    this.compiled.set(key, name);
    return name;
  }

  private serversOf(config: AgentConfig, yaml: YamlValue, from: Inherited): Inherited['servers'] {
    const visible = new Map(from.servers);
    for (const [declared, section] of [
      [config.app?.mcp?.custom?.nodes, yaml.at('app', 'mcp', 'custom', 'nodes')],
      [config.mcpServers, yaml.at('mcpServers')],
    ] as const) {
      for (const [name, server] of Object.entries(declared ?? {})) {
        const { path, place } = section.at(name);
        const origin = { path, place, isTrusted: from.isTrusted };
        visible.set(name, this.servers.add(name, server, origin));
      }
    }
    return visible;
  }
}
