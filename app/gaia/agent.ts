import { INSTRUCTIONS } from '../../actors/coordinator/prompt.js';
import type { Settings } from '../../benchmarks/report/schema.js';
import type { Profile } from '../../protocol/task.js';
import { Tier } from '../../protocol/usage.js';
import { byTier, type Tiers, type TierSettings } from '../settings/models.js';
import { CODE_TOOLS, type ChosenTools } from '../tools.js';
import type { DataSettings } from './selection.js';

/** The tiers that a task calls. */
export const TASK_TIERS = ['agent', 'cheap'] as const;

export type AgentSettings = Omit<Settings, keyof DataSettings>;

/** The agent that a run is frozen with. */
export interface FrozenAgent {
  profile: Profile;
  settings: AgentSettings;
}

export function freezeAgent(
  tiers: Tiers,
  tools: ChosenTools,
  maxToolCalls: number | null,
): FrozenAgent {
  const { toolbox } = tools;
  const runsCode = toolbox.names.some((name) => CODE_TOOLS.includes(name));
  const profile: Profile = {
    instructions: INSTRUCTIONS,
    tools: JSON.stringify(toolbox.specs()),
    maxToolCalls,
    contextWindowTokens: tiers.agent.contextWindow ?? null,
  };
  const settings: AgentSettings = {
    models: byTier((tier) => tiers[tier].model),
    model_options: modelOptionsOf(tiers),
    tools: toolbox.names,
    max_tool_calls: maxToolCalls,
    unconfined: runsCode && tools.settings.sandbox?.kind === 'unconfined',
  };
  return { profile, settings };
}

/** What a node must have for the run's report to be true of it, as `cluster status` shows it. */
export function needsOf({ models, model_options, tools, unconfined }: AgentSettings): string[] {
  const modelNeeds = TASK_TIERS.map((tier) => {
    const options = model_options[tier];
    const sorted = options && Object.fromEntries(Object.entries(options).sort());
    return `the ${tier} model ${models[tier]}${sorted ? ` with ${JSON.stringify(sorted)}` : ''}`;
  });
  const needsSandbox = !unconfined && tools.some((name) => CODE_TOOLS.includes(name));
  return [...modelNeeds, ...tools.map(toolNeed), ...(needsSandbox ? ['a sandbox'] : [])];
}

export function toolNeed(name: string): string {
  return `the tool ${name}`;
}

function modelOptionsOf(tiers: Tiers): Settings['model_options'] {
  const entries = Tier.options.map((tier) => [tier, optionsOf(tiers[tier])] as const);
  return Object.fromEntries(entries.filter(([, options]) => Object.keys(options).length > 0));
}

function optionsOf({
  options,
  contextWindow,
  maxOutputTokens,
}: TierSettings): Settings['model_options'][string] {
  return {
    ...(options as Settings['model_options'][string]),
    ...(contextWindow && { context_window: contextWindow }),
    ...(maxOutputTokens && { max_output_tokens: maxOutputTokens }),
  };
}
