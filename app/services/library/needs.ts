import { modelOptionsOf } from '../gaia/agent.js';
import { modelNeed, SANDBOX_NEED, toolNeed } from '../../host/needs.js';
import { byTier, type Tiers } from '../../settings/models.js';
import { CODE_TOOLS } from '../../host/tools.js';

/** What a process must have to run an agent with these tools, in the words of a node's offers. */
export function needsOfAgent(tiers: Tiers, tools: string[]): string[] {
  const models = byTier((tier) => tiers[tier].model);
  return [
    modelNeed({ models, model_options: modelOptionsOf(tiers) }, 'agent'),
    ...tools.toSorted().map(toolNeed),
    ...(tools.some((name) => CODE_TOOLS.includes(name)) ? [SANDBOX_NEED] : []),
  ];
}
