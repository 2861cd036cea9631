import { z } from 'zod';
import { holdsScenarios } from '../../../benchmarks/nm2/scenario/load.js';
import { oneOrMany, pathUnder, RUN_FIELDS } from './request.js';
import { selectScenarios, type ScenarioWork } from '../nm2/selection.js';

/** The flags of `nm2 run` that a stranger may set. A target is not one. */
export const ScenarioRequest = z.strictObject({
  ...RUN_FIELDS,
  scenarios: oneOrMany.optional(),
  arm: z.enum(['on', 'off', 'both']).optional(),
});
type ScenarioRequest = z.infer<typeof ScenarioRequest>;

/** `root` is the node's `--data`, which may well hold GAIA's data and no scenario. */
export async function requestedScenarios(
  root: string | undefined,
  request: ScenarioRequest,
): Promise<ScenarioWork> {
  const { data, scenarios: named = [] } = request;
  const scenarios = data === undefined ? named : [await pathUnder(root, data), ...named];
  if (scenarios.length === 0 && root && (await holdsScenarios(root))) scenarios.push(root);
  return selectScenarios({ ...request, scenarios }, (path) => pathUnder(root, path));
}
