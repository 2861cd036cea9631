import { resolve } from 'node:path';
import type { Arm, ScenarioData } from '../../../protocol/scenario.js';
import {
  hashScenarios,
  loadScenarios,
  storeScenarioPlan,
  type LoadedScenario,
} from '../../../benchmarks/nm2/scenario/load.js';
import { LabTool } from '../../../benchmarks/nm2/scenario/schema.js';
import { InputError } from '../../../protocol/errors.js';
import type { Work } from '../runs/start.js';
import type { Target } from './target.js';

export interface ScenarioChoice {
  /** Shipped names, files and folders. None means every shipped scenario. */
  scenarios?: string[];
  arm?: Arm | 'both';
  repeat?: number;
  /** Lab tools for every scenario, besides its own. */
  tools?: string[];
  target?: Pick<Target, 'shown' | 'bySession' | 'hasStore'>;
  /** Those of the run that is resumed. It goes on without any that Lilith has added since. */
  resumed?: ScenarioData['scenarios'];
}

export interface ScenarioWork extends Work<ScenarioData> {
  simulatesUser: boolean;
  /** The scenarios' files, which hold the assertions. */
  paths: string[];
  /** What to tell the user about the choice. */
  note?: string;
}

/** Scenarios that have all been checked, and on which nothing has been spent. */
export async function selectScenarios(
  choice: ScenarioChoice,
  locate?: (path: string) => Promise<string>,
): Promise<ScenarioWork> {
  const { arm = 'both', repeat = 1, target, resumed, scenarios: named = [] } = choice;
  const tools = (choice.tools ?? []).map(labToolOf);
  const isAdded = (loaded: LoadedScenario): boolean =>
    resumed?.includes(loaded.name) === false &&
    (named.length === 0 || (target !== undefined && needsStore(loaded)));
  const loaded = (await loadScenarios(named, locate)).filter((one) => !isAdded(one));
  const unfit = target?.hasStore === false ? loaded.filter(needsStore) : [];
  const scenarios = loaded
    .filter((one) => !unfit.includes(one))
    .map((one) => withTools(one, tools));
  const names = unfit.map(({ name }) => name).join(', ');
  const why = `The target server cannot be given preloaded records or knobs, which these need: ${names}.`;
  if (scenarios.length === 0) {
    throw new InputError(unfit.length > 0 ? why : 'That run has other scenarios. Name them again.');
  }

  const lab_tools = LabTool.options.filter((name) =>
    scenarios.some(({ scenario }) => scenario.lab_tools?.includes(name)),
  );
  const data: ScenarioData = {
    scenarios: scenarios.map(({ name }) => name),
    scenarios_sha256: hashScenarios(scenarios),
    arms: arm === 'both' ? ['on', 'off'] : [arm],
    repeat,
    target: target?.shown ?? null,
    ...(target && { target_sessions: target.bySession }),
    ...(lab_tools.length > 0 && { lab_tools }),
  };
  return {
    benchmark: 'nm2',
    data,
    taskCount: scenarios.length * data.arms.length,
    isSample: scenarios.every(({ isShipped }) => isShipped),
    simulatesUser: scenarios.some(simulatesUser),
    paths: scenarios.map(({ path }) => resolve(path)),
    storePlan: (put) => storeScenarioPlan(put, scenarios, data),
    note: unfit.length > 0 ? `${why} They are left out.` : undefined,
  };
}

function labToolOf(name: string): LabTool {
  const tool = LabTool.safeParse(name).data;
  if (tool) return tool;
  throw new InputError(
    `A scenario cannot have the tool ${name}. Choose from ${LabTool.options.join(', ')}.`,
  );
}

/** A scenario's scripted tool keeps its name. */
function withTools(loaded: LoadedScenario, tools: LabTool[]): LoadedScenario {
  const { scenario } = loaded;
  const added = tools.filter((name) => !scenario.tools?.some((own) => own.name === name));
  if (added.length === 0) return loaded;
  const lab_tools = [...new Set([...(scenario.lab_tools ?? []), ...added])].sort();
  return { ...loaded, scenario: { ...scenario, lab_tools } };
}

function needsStore({ scenario }: LoadedScenario): boolean {
  return scenario.knobs !== undefined || scenario.conversations.some(({ preload }) => preload);
}

function simulatesUser({ scenario }: LoadedScenario): boolean {
  return scenario.conversations.some(({ messages }) => messages.some(({ simulate }) => simulate));
}
