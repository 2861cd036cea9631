import { InputError } from '../../../protocol/errors.js';
import { chooseTools } from '../../host/tools.js';
import { freezeScenarioAgent, targetOf } from '../../services/nm2/agent.js';
import { selectScenarios, type ScenarioChoice } from '../../services/nm2/selection.js';
import { chooseModel } from '../../services/runs/model-choice.js';
import { checkRunId, Runs } from '../../services/runs/runs.js';
import { embeddingsOf } from '../../settings/embeddings.js';
import { loadSettings } from '../../settings/settings.js';
import { say, type ExitCode } from '../output.js';
import { runLocally, type SessionFlags } from '../runs/local.js';
import { NM2_REPORTER } from './report.js';

const SCRIPTED_AGENT =
  'LILITH_MODEL is not set, so the bundled scripted model plays the scenarios.';
const SCRIPTED_USER = 'LILITH_MODEL is not set, so the bundled scripted model plays the user.';

export interface ScenarioRunOptions extends ScenarioChoice, SessionFlags {
  targetModel?: string;
}

export async function nm2Run(scenarios: string[], flags: ScenarioRunOptions): Promise<ExitCode> {
  const options = { ...flags, scenarios };
  if (options.runId !== undefined) checkRunId(options.runId);
  if (options.targetModel !== undefined && options.target === undefined) {
    throw new InputError('--target-model needs --target.');
  }
  const user = await loadSettings();
  const target =
    options.target === undefined
      ? undefined
      : targetOf(options.target, options.targetModel, user.environment);
  const work = await selectScenarios({ ...options, target: target?.shown });
  if (work.note) say(work.note);
  if (options.nats !== undefined) {
    const { runOnCluster } = await import('../runs/cluster.js');
    return runOnCluster(user, work, { ...options, heuristics: false }, NM2_REPORTER);
  }

  // Beside a target, a model is needed only to play a simulated user.
  const isSampleEnough = work.isSample || (target !== undefined && !work.simulatesUser);
  const model = await chooseModel(user, { isSampleEnough });
  try {
    const tiers = { ...model.tiers, agent: target?.tier ?? model.tiers.agent };
    if (model.note && !target) say(SCRIPTED_AGENT);
    if (model.note && target && work.simulatesUser) say(SCRIPTED_USER);
    const { settings: tools } = await chooseTools(user, { names: [] });
    const agent = freezeScenarioAgent(tiers, { isOutside: target !== undefined });
    const embeddings = embeddingsOf(user.environment);
    return await Runs.use(user.home, (runs) =>
      runLocally(
        { runs, work, agent, tiers, embeddings, tools, configPath: user.file.path },
        options,
        NM2_REPORTER,
      ),
    );
  } finally {
    await model.close();
  }
}
