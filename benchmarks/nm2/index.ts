// NM2 measures long-term memory: it plays scripted conversations with memory on and off.
import type { LazyActor } from '../../runtime/actor.js';
import { scenarioContract } from '../../protocol/scenario.js';
import type { ScenarioServices } from './trial/actor.js';

export function scenarioActors(services: ScenarioServices): LazyActor[] {
  const load: LazyActor['load'] = async () =>
    (await import('./trial/actor.js')).createScenarioActor(services);
  return [{ role: scenarioContract.role, load }];
}
