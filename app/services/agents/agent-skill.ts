import { TERMINATE } from '../../../actors/skills/names.js';
import { TOOL_SEARCH } from '../../../actors/skills/search/tool.js';
import type { AgentSkill, Delegate, McpTools } from '../../../protocol/skills.js';
import { SEE_THE_DOCS } from './format.js';
import type { Declaration } from './loading.js';
import { modelConfigOf } from './model-choice.js';
import type { Body, Declarations } from './declarations.js';
import { aliasesAmong, isSameName, toolNamed } from './tool-names.js';

const DEFAULT_MAX_STEPS = 10;
const MAX_HISTORY_TOKENS = 80_000;

type Tools = Pick<AgentSkill, 'tools' | 'delegates' | 'mcpTools' | 'aliases'>;

const NO_TOOLS: Tools = { tools: [], delegates: [], mcpTools: [] };

/** A `simple` agent is a `react` one with no tools. */
export function simpleSkillOf(agent: Declaration): Body<AgentSkill> {
  const { systemPrompt, prompt } = agent.config;
  const instructions = (systemPrompt ?? prompt)?.trim();
  if (!instructions) return agent.yaml.at('systemPrompt').fail('is required, and is missing.');
  const maxHistoryTokens = historyTokensOf(agent);
  return { type: 'agent', instructions, ...NO_TOOLS, maxToolCalls: 0, maxHistoryTokens };
}

export function reactSkillOf(
  agent: Declaration,
  subAgents: Delegate[],
  declarations: Declarations,
): Body<AgentSkill> {
  const { react = {}, mcp: { policy = {} } = {} } = agent.config;
  const listed = { ...localToolsOf(agent, subAgents, declarations), mcpTools: mcpToolsOf(agent) };
  const held = policy.mode === 'disable' ? NO_TOOLS : listed;
  const isEmptyHanded = held.delegates.length + held.mcpTools.length === 0;
  if (policy.mode === 'force' && isEmptyHanded && held.tools.every((name) => name === TERMINATE)) {
    agent.yaml.at('mcp', 'policy', 'mode').fail('is force, but the agent has no tool to call.');
  }
  return {
    ...simpleSkillOf(agent),
    ...held,
    maxToolCalls: react.maxSteps ?? DEFAULT_MAX_STEPS,
    knowsSite: held.tools.some((name) => name !== TOOL_SEARCH && name !== TERMINATE),
    toolTimeoutSeconds: react.toolTimeout,
    toolRetries: policy.retryOnFail,
    mustCallTool: policy.mode === 'force',
    hidesResults: react.observationEnabled === false,
    isVerbose: react.verbose,
  };
}

function historyTokensOf(agent: Declaration): number | undefined {
  const { conversation = true, maxHistoryTokens, contextWindow } = modelConfigOf(agent);
  if (!conversation) return 0;
  const half = contextWindow && Math.min(Math.floor(contextWindow / 2), MAX_HISTORY_TOKENS);
  return maxHistoryTokens ?? half;
}

/** With no list of tools, an agent may call each of its sub-agents. */
function localToolsOf(
  { config, yaml }: Declaration,
  subAgents: Delegate[],
  declarations: Declarations,
): Omit<Tools, 'mcpTools'> {
  const names = config.mcp?.localTools;
  if (!names) return { tools: [], delegates: subAgents };
  const tools = new Set<string>();
  const delegates = new Set<Delegate>();
  for (const [index, name] of names.entries()) {
    const entry = yaml.at('mcp', 'localTools', index);
    const isMeant = ({ tool }: Delegate): boolean => isSameName(tool, name);
    const own = subAgents.find(isMeant);
    const delegate = own ?? declarations.builtInDelegates.find(isMeant);
    const tool = toolNamed(name);
    if (delegate) delegates.add(delegate);
    else if (tool) tools.add(tool);
    else entry.fail(`there is no tool or sub-agent named ${name}. ${SEE_THE_DOCS}`);
    if (delegate && !own) declarations.noteUse(delegate.skill, entry);
  }
  return { tools: [...tools], delegates: [...delegates], aliases: aliasesAmong(names) };
}

/** What `onlineTool` names or, without it, all of the servers that the agent itself declares. */
function mcpToolsOf({ config, yaml, servers }: Declaration): McpTools[] {
  const declared = Object.keys({ ...config.app?.mcp?.custom?.nodes, ...config.mcpServers });
  const online = config.mcp?.onlineTool ?? {};
  const named = Object.keys(online);
  return (named.length > 0 ? named : declared).flatMap((name) => {
    if (!servers.has(name)) {
      yaml.at('mcp', 'onlineTool', name).fail('no MCP server of this name is declared.');
    }
    const server = servers.get(name);
    const only = online[name]?.includes('*') ? undefined : online[name];
    return server ? [{ server, only }] : [];
  });
}
