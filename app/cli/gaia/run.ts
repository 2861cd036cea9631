import { freezeAgent } from '../../services/gaia/agent.js';
import { chooseModel, type ModelChoice } from '../../services/runs/model-choice.js';
import { selectData, type SelectionOptions } from '../../services/gaia/selection.js';
import { toolboxNames, type AgentChoice } from '../../services/gaia/team.js';
import { chooseSet } from '../../services/heuristics/choice.js';
import { checkRunId, Runs } from '../../services/runs/runs.js';
import { loadSettings, type UserSettings } from '../../settings/settings.js';
import { chooseTools } from '../../host/tools.js';
import { say, type ExitCode } from '../output.js';
import { runLocally, type SessionFlags } from '../runs/local.js';
import { GAIA_REPORTER } from './report.js';

export interface RunOptions extends SelectionOptions, AgentChoice, SessionFlags {
  /** A file, `library`, or false for none. */
  heuristics?: string | false;
  allowUnconfined?: boolean;
  plugin?: string[];
}

export async function gaiaRun(data: string | undefined, flags: RunOptions): Promise<ExitCode> {
  const options = { ...flags, data };
  if (options.runId !== undefined) checkRunId(options.runId);
  const user = await loadSettings();
  if (options.nats !== undefined) {
    const { runOnCluster } = await import('../runs/cluster.js');
    return runOnCluster(user, await selectData(options), options, GAIA_REPORTER);
  }
  const model = await chooseModel(user, { isSampleEnough: options.data === undefined });
  try {
    return await runWith(model, user, options);
  } finally {
    await model.close();
  }
}

async function runWith(
  { tiers, note }: ModelChoice,
  user: UserSettings,
  options: RunOptions,
): Promise<ExitCode> {
  const { allowUnconfined } = options;
  const work = await selectData(options);
  const tools = await chooseTools(user, {
    names: toolboxNames(options),
    plugins: options.plugin,
    allowUnconfined,
    hidden: work.hidden,
  });
  if (note) say(note);
  if (tools.missing) say(tools.missing);

  return Runs.use(user.home, async (runs) => {
    const set = await chooseSet(runs.backend, work.questions, options.heuristics);
    const agent = freezeAgent(tiers, tools, options, set?.settings);
    if (agent.settings.unconfined) {
      say("No sandbox works here: the model's code runs with your rights.");
    }
    const parts = { runs, work, agent, ruleSet: set?.bytes, tiers, tools: tools.settings };
    return runLocally({ ...parts, configPath: user.file.path }, options, GAIA_REPORTER);
  });
}
