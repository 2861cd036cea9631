import { InputError } from '../../../protocol/errors.js';
import { chooseTools } from '../../host/tools.js';
import { freezeScenarioAgent } from '../../services/nm2/agent.js';
import { selectScenarios, type ScenarioChoice } from '../../services/nm2/selection.js';
import { noteOnStop, openTarget, type TargetFlags } from '../../services/nm2/target.js';
import { chooseModel } from '../../services/runs/model-choice.js';
import { checkRunId, Runs } from '../../services/runs/runs.js';
import { embeddingsOf } from '../../settings/embeddings.js';
import { loadSettings, type UserSettings } from '../../settings/settings.js';
import { EXIT, say, type ExitCode } from '../output.js';
import { runLocally, type SessionFlags } from '../runs/local.js';
import { NM2_REPORTER } from './report.js';

const SCRIPTED_AGENT =
  'LILITH_MODEL is not set, so the bundled scripted model plays the scenarios.';
const SCRIPTED_USER = 'LILITH_MODEL is not set, so the bundled scripted model plays the user.';

export interface ScenarioRunOptions
  extends Pick<ScenarioChoice, 'arm' | 'repeat' | 'tools'>, TargetFlags, SessionFlags {
  allowUnconfined?: boolean;
}

export async function nm2Run(scenarios: string[], options: ScenarioRunOptions): Promise<ExitCode> {
  if (options.runId !== undefined) checkRunId(options.runId);
  const user = await loadSettings();
  const target = await openTarget(options, user.environment);
  if (target?.note) say(target.note);
  const resumed = await scenariosResumed(user, options);
  const work = await selectScenarios({ ...options, scenarios, target, resumed });
  if (work.note) say(work.note);
  if (options.nats !== undefined) {
    const { runOnCluster } = await import('../runs/cluster.js');
    return runOnCluster(
      user,
      work,
      { ...options, tools: undefined, heuristics: false },
      NM2_REPORTER,
    );
  }

  const names = work.data.lab_tools ?? [];
  const tools = await chooseTools(user, { ...options, names, hidden: work.paths });
  // Without one of its tools, a scenario would measure something else.
  if (tools.missing) throw new InputError(tools.missing);

  // Beside a target, a model is needed only to play a simulated user.
  const isSampleEnough = work.isSample || (target !== undefined && !work.simulatesUser);
  const model = await chooseModel(user, { isSampleEnough });
  try {
    const tiers = { ...model.tiers, agent: target?.tier ?? model.tiers.agent };
    if (model.note && !target) say(SCRIPTED_AGENT);
    if (model.note && target && work.simulatesUser) say(SCRIPTED_USER);
    const agent = freezeScenarioAgent(tiers, tools, target);
    if (agent.settings.unconfined) {
      say("No sandbox works here: the model's commands run with your rights.");
    }
    const embeddings = embeddingsOf(user.environment);
    const parts = {
      work,
      agent,
      tiers,
      embeddings,
      tools: tools.settings,
      configPath: user.file.path,
    };
    const flags = target?.bySession ? { ...options, concurrency: 1 } : options;
    const code = await Runs.use(user.home, (runs) =>
      runLocally({ ...parts, runs }, flags, NM2_REPORTER),
    );
    const note = code === EXIT.stopped && target?.bySession && (await noteOnStop(target));
    if (note) say(note);
    return code;
  } finally {
    await model.close();
  }
}

async function scenariosResumed(
  { home }: UserSettings,
  { runId, force, nats }: ScenarioRunOptions,
): Promise<string[] | undefined> {
  if (runId === undefined || force || nats !== undefined) return undefined;
  return (await Runs.use(home, (runs) => runs.find(runId)))?.header.settings.scenarios;
}
