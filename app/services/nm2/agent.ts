// NM2 runs: choosing their scenarios, freezing their agent, and reporting on them.
import { httpUrlOf } from '../../../agent/http/url.js';
import { addressOf } from '../../../agent/model/endpoint.js';
import { INSTRUCTIONS, toolSpecs } from '../../../benchmarks/nm2/trial/profile.js';
import { InputError } from '../../../protocol/errors.js';
import { modelNeed, modelOptionsOf } from '../../host/needs.js';
import type { Environment } from '../../settings/environment.js';
import type { Tiers, TierSettings } from '../../settings/models.js';
import type { FrozenAgent } from '../runs/start.js';

/** The cheap tier learns from turns, and plays a simulated user. */
const SCENARIO_TIERS = ['agent', 'cheap'] as const;

/** What `lilith serve` takes for its configured model. */
const DEFAULT_MODEL = 'lilith';

const SETTING_NAMES = { key: 'LILITH_TARGET_TOKEN', baseUrl: '--target', model: '--target-model' };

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

/** The server as an agent tier, and its address as reports show it. No other key goes to it. */
export function targetOf(
  url: string,
  model: string | undefined,
  environment: Environment,
): { tier: TierSettings; shown: string } {
  const parsed = httpUrlOf(url);
  if (!parsed) {
    throw new InputError('--target must be an address such as http://127.0.0.1:8766/v1.');
  }
  if (parsed.pathname === '/') parsed.pathname = '/v1';
  const tier = { model: model ?? DEFAULT_MODEL, baseUrl: parsed.href, settingNames: SETTING_NAMES };
  const apiKey = environment.LILITH_TARGET_TOKEN;
  return { tier: { ...tier, apiKey }, shown: addressOf(tier, 'agent').baseUrl };
}
