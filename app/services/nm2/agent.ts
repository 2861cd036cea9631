// NM2 runs: choosing their scenarios, freezing their agent, and reporting on them.
import { INSTRUCTIONS, toolSpecs } from '../../../benchmarks/nm2/trial/profile.js';
import { modelNeed, modelOptionsOf, SANDBOX_NEED, toolNeed } from '../../host/needs.js';
import { CODE_TOOLS, type ChosenTools } from '../../host/tools.js';
import type { Tiers } from '../../settings/models.js';
import type { FrozenAgent } from '../runs/start.js';

/** The cheap tier learns from turns, and plays a simulated user. */
const SCENARIO_TIERS = ['agent', 'cheap'] as const;

/** One agent for both arms. */
export function freezeScenarioAgent(
  tiers: Tiers,
  { toolbox, settings: { sandbox } }: Pick<ChosenTools, 'toolbox' | 'settings'>,
  { hasStore } = { hasStore: true },
): FrozenAgent {
  const specs = [...toolSpecs({ hasStore }), ...toolbox.specs()];
  const runsCode = toolbox.names.some((name) => CODE_TOOLS.includes(name));
  const unconfined = runsCode && sandbox?.kind === 'unconfined';
  const settings = {
    models: Object.fromEntries(SCENARIO_TIERS.map((tier) => [tier, tiers[tier].model])),
    model_options: modelOptionsOf(tiers, SCENARIO_TIERS),
    tools: specs.map(({ name }) => name),
    ...(runsCode && { unconfined }),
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
    needs: [
      ...SCENARIO_TIERS.map((tier) => modelNeed(settings, tier)),
      ...toolbox.names.map(toolNeed),
      ...(runsCode && !unconfined ? [SANDBOX_NEED] : []),
    ],
    namesTools: false,
  };
}
