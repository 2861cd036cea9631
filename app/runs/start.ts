import type { BenchmarkName } from '../../benchmarks/driver/benchmarks.js';
import { listingOf } from '../../benchmarks/driver/listing.js';
import {
  driverOf,
  type RunHeader,
  type RunSettings,
  type Start,
} from '../../benchmarks/driver/messages.js';
import { StoredRun } from '../../benchmarks/driver/stored-run.js';
import { encode } from '../../protocol/codec.js';
import type { Profile } from '../../protocol/task.js';
import type { PricesByTier } from '../../protocol/usage.js';
import type { Files } from '../../runtime/actor.js';
import type { Backend } from '../../runtime/backend.js';
import type { Runtime } from '../../runtime/runtime.js';
import { courseOf } from '../heuristics/settings.js';
import { VERSION } from '../version.js';
import { labelOf } from './model-choice.js';
import { refuseChangedSettings } from './resume.js';

/** The settings that come with a run's tasks, and those that come with its agent. */
type DataSettings = Partial<RunSettings> & Pick<RunSettings, 'repeat'>;
type AgentSettings = Omit<RunSettings, 'repeat'>;

/** Tasks that have all been checked, and on which nothing has been spent. */
export interface Work<Data extends DataSettings = DataSettings> {
  benchmark: BenchmarkName;
  data: Data;
  taskCount: number;
  /** Whether the bundled scripted model can do it. */
  isSample: boolean;
  /** Stores all that a node needs of the tasks, and returns the plan's hash. */
  storePlan(put: Files['put']): Promise<string>;
}

/** The agent that a run is frozen with. */
export interface FrozenAgent<Settings extends AgentSettings = AgentSettings> {
  profile: Profile;
  settings: Settings;
  /** What a node must offer to run it. */
  needs: string[];
  /** False if it has whatever tools there are. */
  namesTools: boolean;
  /** For a score that rests on a scripted model other than its own. */
  label?: string | null;
}

interface NewRun {
  runId: string;
  scope: string;
  /** The hash of the stored plan. */
  plan: string;
  /** The hash of the stored set of rules, if the run has one. */
  ruleSet?: string;
  taskCount: number;
  data: DataSettings;
  agent: FrozenAgent;
}

/** What a display needs of a run that starts or resumes. */
export interface StartedRun {
  header: RunHeader;
  prices: PricesByTier;
  /** The run as it stood before, if it is resumed. */
  earlier: StoredRun | undefined;
}

export async function newHeader({ files, scopes }: Backend, run: NewRun): Promise<RunHeader> {
  const { runId, plan, ruleSet, data, agent } = run;
  const settings = { ...data, ...agent.settings };
  return {
    runId,
    startedAt: new Date().toISOString(),
    version: VERSION,
    label: labelOf(agent.settings.models.agent ?? '') ?? agent.label ?? null,
    settings,
    jobs: run.taskCount * data.repeat,
    plan,
    profile: await files.put(run.scope, encode(agent.profile)),
    needs: agent.needs,
    namesTools: agent.namesTools,
    ruleSet,
    course: await courseOf(scopes, settings),
  };
}

/** Starts the run, or resumes it on new terms. The same `id` again does neither. */
export async function startDriver(
  { runtime, backend }: { runtime: Runtime; backend: Backend },
  scope: string,
  start: Omit<Start, 'type'>,
  id?: string,
): Promise<void> {
  const driver = driverOf(scope);
  const listing = start.terms.maxCost === null ? undefined : await listingOf(backend, scope);
  // Without a cap, tasks reported their usage only when they finished.
  const unreported = listing ? (await StoredRun.open(backend, listing)).unreportedUsage() : [];
  await Promise.all(unreported.map((spent) => runtime.tell(driver, { type: 'spent', ...spent })));

  const conflicting = await runtime.ask(driver, { type: 'start', ...start }, id);
  if (conflicting) refuseChangedSettings(conflicting, start.header.settings);
}
