import type { Arm, ScenarioData } from '../../../protocol/scenario.js';
import {
  hashScenarios,
  loadScenarios,
  storeScenarioPlan,
  type LoadedScenario,
} from '../../../benchmarks/nm2/scenario/load.js';
import { InputError } from '../../../protocol/errors.js';
import type { Work } from '../runs/start.js';

export interface ScenarioChoice {
  /** Shipped names, files and folders. None means every shipped scenario. */
  scenarios?: string[];
  arm?: Arm | 'both';
  repeat?: number;
  /** The outside server's address, without its credentials. */
  target?: string;
}

export interface ScenarioWork extends Work<ScenarioData> {
  simulatesUser: boolean;
  /** What to tell the user about the choice. */
  note?: string;
}

/** Scenarios that have all been checked, and on which nothing has been spent. */
export async function selectScenarios(
  choice: ScenarioChoice,
  locate?: (path: string) => Promise<string>,
): Promise<ScenarioWork> {
  const { arm = 'both', repeat = 1, target = null } = choice;
  const loaded = await loadScenarios(choice.scenarios ?? [], locate);
  const unfit = target === null ? [] : loaded.filter(needsOwnStore);
  const scenarios = loaded.filter((scenario) => !unfit.includes(scenario));
  const names = unfit.map(({ name }) => name).join(', ');
  const why = `An outside server cannot be given preloaded records or knobs, which these need: ${names}.`;
  if (scenarios.length === 0) throw new InputError(why);

  const data: ScenarioData = {
    scenarios: scenarios.map(({ name }) => name),
    scenarios_sha256: hashScenarios(scenarios),
    arms: arm === 'both' ? ['on', 'off'] : [arm],
    repeat,
    target,
  };
  return {
    benchmark: 'nm2',
    data,
    taskCount: scenarios.length * data.arms.length,
    isSample: scenarios.every(({ isShipped }) => isShipped),
    simulatesUser: scenarios.some(simulatesUser),
    storePlan: (put) => storeScenarioPlan(put, scenarios, data),
    note: unfit.length > 0 ? `${why} They are left out.` : undefined,
  };
}

function needsOwnStore({ scenario }: LoadedScenario): boolean {
  return scenario.knobs !== undefined || scenario.conversations.some(({ preload }) => preload);
}

function simulatesUser({ scenario }: LoadedScenario): boolean {
  return scenario.conversations.some(({ messages }) => messages.some(({ simulate }) => simulate));
}
