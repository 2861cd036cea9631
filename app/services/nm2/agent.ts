import { INSTRUCTIONS, toolSpecs } from '../../../benchmarks/nm2/trial/profile.js';
import { modelNeed, modelOptionsOf } from '../../host/needs.js';
import type { FrozenAgent } from '../runs/start.js';
import type { Tiers } from '../../settings/models.js';

/** The cheap tier learns from turns, and plays a simulated user. */
const SCENARIO_TIERS = ['agent', 'cheap'] as const;

/** One agent for both arms. */
export function freezeScenarioAgent(tiers: Tiers, kind: { isOutside: boolean }): FrozenAgent {
  const specs = toolSpecs(kind);
  const settings = {
    models: Object.fromEntries(SCENARIO_TIERS.map((tier) => [tier, tiers[tier].model])),
    model_options: modelOptionsOf(tiers, SCENARIO_TIERS),
    tools: specs.map(({ name }) => name),
  };
  return {
    profile: {
      instructions: INSTRUCTIONS,
      tools: JSON.stringify(specs),
      maxToolCalls: null,
      contextWindowTokens: tiers.agent.contextWindow ?? null,
      compactorNeeds: [modelNeed(settings, 'cheap')],
    },
    settings,
    needs: SCENARIO_TIERS.map((tier) => modelNeed(settings, tier)),
    namesTools: false,
  };
}
