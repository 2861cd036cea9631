import { realpath } from 'node:fs/promises';
import { INSTRUCTIONS } from '../../actors/coordinator/prompt.js';
import {
  checkAttachments,
  loadDataset,
  type Split,
  type Task,
} from '../../benchmarks/gaia/data/dataset.js';
import { parseLevels, selectTasks } from '../../benchmarks/gaia/data/selection.js';
import { hashAttachments } from '../../benchmarks/gaia/plan.js';
import type { Settings } from '../../benchmarks/report/schema.js';
import { SAMPLE_FOLDER } from '../../benchmarks/sample/folder.js';
import type { Profile } from '../../protocol/task.js';
import { Tier } from '../../protocol/usage.js';
import { byTier, type Tiers, type TierSettings } from '../settings/models.js';
import type { UserSettings } from '../settings/settings.js';
import { chooseTools, type ChosenTools } from '../tools.js';

/** The flags that say what a run measures. */
export interface MeasureOptions {
  /** Undefined means the bundled sample. */
  data?: string;
  split?: Split;
  level?: string;
  limit?: number;
  taskId?: string[];
  golden?: boolean;
  repeat: number;
  tools?: string[];
  maxToolCalls?: number;
  allowUnconfined?: boolean;
}

/** A run whose input has all been checked, and on which nothing has been spent. */
export interface PreparedRun {
  tasks: Task[];
  tools: ChosenTools;
  profile: Profile;
  settings: Settings;
}

export async function prepareRun(
  options: MeasureOptions,
  user: UserSettings,
  tiers: Tiers,
): Promise<PreparedRun> {
  const levels = parseLevels(options.level ?? 'all');
  const taskIds = [...new Set(options.taskId)].sort();
  const { limit = null, golden = false, maxToolCalls = null, allowUnconfined = false } = options;

  const dataset = await loadDataset(options.data ?? SAMPLE_FOLDER, options.split);
  const tasks = selectTasks(dataset.tasks, { levels, taskIds, limit, golden });
  await checkAttachments(tasks);
  const hidden = [dataset.root, await realpath(dataset.metadataPath)];
  const tools = await chooseTools(user, { names: options.tools, allowUnconfined, hidden });

  const profile: Profile = {
    instructions: INSTRUCTIONS,
    tools: JSON.stringify(tools.toolbox.specs()),
    maxToolCalls,
    contextWindowTokens: tiers.agent.contextWindow ?? null,
  };
  const settings: Settings = {
    data_sha256: dataset.sha256,
    attachments_sha256: await hashAttachments(tasks),
    split: dataset.split,
    levels,
    limit,
    task_ids: taskIds,
    golden,
    repeat: options.repeat,
    models: byTier((tier) => tiers[tier].model),
    model_options: modelOptionsOf(tiers),
    tools: tools.toolbox.names,
    max_tool_calls: maxToolCalls,
    unconfined: tools.settings.sandbox?.kind === 'unconfined',
  };
  return { tasks, tools, profile, settings };
}

function modelOptionsOf(tiers: Tiers): Settings['model_options'] {
  const entries = Tier.options.map((tier) => [tier, optionsOf(tiers[tier])] as const);
  return Object.fromEntries(entries.filter(([, options]) => Object.keys(options).length > 0));
}

function optionsOf({
  options,
  contextWindow,
  maxOutputTokens,
}: TierSettings): Settings['model_options'][string] {
  return {
    ...(options as Settings['model_options'][string]),
    ...(contextWindow && { context_window: contextWindow }),
    ...(maxOutputTokens && { max_output_tokens: maxOutputTokens }),
  };
}
