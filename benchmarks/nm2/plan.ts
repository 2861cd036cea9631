import { encode, hashOf } from '../../protocol/codec.js';
import type { Files } from '../../runtime/actor.js';
import type { Plan } from '../driver/messages.js';
import type { ScenarioData, ScenarioTask } from './messages.js';
import type { LoadedScenario } from './scenario/load.js';

/** Of what the scenarios say, and not of how their files are laid out. */
export function hashScenarios(scenarios: readonly LoadedScenario[]): string {
  const contents = scenarios.map(({ name, scenario }) => [name, scenario]);
  return hashOf(JSON.stringify(contents));
}

/** Stores the scenarios, so that no node reads their files. Returns the plan's hash. */
export async function storeScenarioPlan(
  put: Files['put'],
  scenarios: readonly LoadedScenario[],
  { arms, repeat, target }: ScenarioData,
): Promise<string> {
  const tasks: ScenarioTask[] = [];
  for (const { name, scenario } of scenarios) {
    const file = await put(encode(scenario));
    const common = { scenario: name, description: scenario.description ?? '', file };
    for (const arm of arms) {
      tasks.push({ ...common, id: `${name}.${arm}`, arm, isOutside: target !== null });
    }
  }
  return put(encode({ tasks, repeat } satisfies Plan));
}
