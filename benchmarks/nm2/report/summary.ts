import pLimit from 'p-limit';
import { costOf, totalUsage } from '../../../protocol/usage.js';
import { whyStopped } from '../../driver/listing.js';
import { jobOf, tokensOf } from '../../driver/state.js';
import type { ScenarioSettings } from '../../driver/messages.js';
import type { StoredRun } from '../../driver/stored-run.js';
import type { Report, Trial } from '../../report/schema.js';
import { mean, sum } from '../../report/statistics.js';
import { isFinished } from '../../report/trials.js';
import type { Arm, ScenarioTask, TrialResult } from '../../../protocol/scenario.js';
import { allPassed, type Row } from '../rows.js';

const FILES_AT_ONCE = 16;
const MAX_PROBLEMS = 10;
const HOW_TO_COMPARE =
  'Compare the arms by their replies. Store assertions are checked only where there is a store ' +
  'to look at: not in the off arm.';

export type ScenarioRun = StoredRun<ScenarioSettings, ScenarioTask>;

export interface PlayedTrial extends Trial {
  /** Counts from 1. */
  trial: number;
  /** Empty until it has ended. */
  rows: Row[];
}

export interface TaskResults {
  task: ScenarioTask;
  trials: PlayedTrial[];
}

export function resultsOf(run: ScenarioRun): Promise<TaskResults[]> {
  const limit = pLimit(FILES_AT_ONCE);
  const numbers = Array.from({ length: run.plan.repeat }, (_, index) => index + 1);

  async function read(job: number, trial: number): Promise<PlayedTrial> {
    const result: TrialResult | undefined = run.resultOf(job);
    const hash = result?.rows;
    const rows = hash === undefined ? [] : ((await run.readFile(hash)) as Row[]);
    return { ...run.trial(job), trial, rows };
  }

  return Promise.all(
    run.plan.tasks.map(async (task, index) => ({
      task,
      trials: await limit.map(numbers, (trial) => read(jobOf(run.plan, index, trial), trial)),
    })),
  );
}

/** A rate is null if nothing could be checked. A pending or failed trial counts as not passed. */
export interface Score {
  trials: number;
  passed: number;
  /** Those in which a model gave no reply, or an outside server could not be set up. */
  failed: number;
  pending: number;
  /** The share of trials in which every assertion that could be checked held. */
  pass_rate: number | null;
  /** The same by the reply assertions alone, which every arm has. */
  reply_pass_rate: number | null;
  /** The share of scenarios that passed in all k trials. */
  pass_hat_k: number | null;
  assertions: { passed: number; checked: number; skipped: number };
  /** At the end of a trial, over all its users: the mean. Null if they were not shown. */
  active_records: number | null;
  seconds_per_turn: number | null;
  /** Those from which nothing could be learned, since the cheap tier failed or was unreadable. */
  unlearned_turns: number;
}

type RunFacts = Pick<Report, 'run_id' | 'label' | 'finished' | 'stopped_because' | 'started_at'>;
type Costs = Pick<Report, 'model_calls' | 'unmetered_calls' | 'tokens' | 'cost_usd'>;

/** `summary.json`. */
export interface Summary extends RunFacts, Costs {
  lilith_version: string;
  k: number;
  note: string;
  /** What an outside server could not do, and why trials broke off. Each is given once. */
  problems: string[];
  arms: Partial<Record<Arm, Score>>;
  scenarios: (Score & { scenario: string; arm: Arm })[];
  settings: ScenarioSettings;
}

function meanOf(values: (number | boolean | null)[]): number | null {
  const known = values.filter((value) => value !== null).map(Number);
  return known.length === 0 ? null : mean(known);
}

function repliesPassed({ status, rows }: PlayedTrial): boolean | null {
  if (status !== 'answered') return false;
  return allPassed(rows.flatMap(({ checks }) => checks).filter(({ on }) => on === 'reply'));
}

function alwaysPassed({ trials }: TaskResults): boolean | null {
  if (trials.every(({ correct }) => correct === null)) return null;
  return trials.every(({ correct }) => correct);
}

function activeAtEnd({ rows }: PlayedTrial): number | null {
  const latest = new Map(rows.map(({ user, active_records }) => [user, active_records]));
  const counts = [...latest.values()].filter((count) => count !== null);
  return counts.length === 0 ? null : sum(counts);
}

function scoreOf(results: readonly TaskResults[]): Score {
  const trials = results.flatMap((result) => result.trials);
  const rows = trials.flatMap((trial) => trial.rows);
  const verdicts = rows.flatMap(({ checks }) => checks).map(({ passed }) => passed);
  const checked = verdicts.filter((passed) => passed !== null);
  return {
    trials: trials.length,
    passed: trials.filter(({ correct }) => correct).length,
    failed: trials.filter(({ status }) => status === 'failed').length,
    pending: trials.filter((trial) => !isFinished(trial)).length,
    pass_rate: meanOf(trials.map(({ correct }) => correct)),
    reply_pass_rate: meanOf(trials.map(repliesPassed)),
    pass_hat_k: meanOf(results.map(alwaysPassed)),
    assertions: {
      passed: checked.filter(Boolean).length,
      checked: checked.length,
      skipped: verdicts.length - checked.length,
    },
    active_records: meanOf(trials.map(activeAtEnd)),
    seconds_per_turn: meanOf(rows.map(({ seconds }) => seconds)),
    unlearned_turns: rows.filter(({ memory }) => memory?.learn?.problem).length,
  };
}

function problemsIn(results: readonly TaskResults[]): string[] {
  const trials = results.flatMap((result) => result.trials);
  const rows = trials.flatMap((trial) => trial.rows);
  const problems = [
    ...rows.flatMap(({ checks, target }) => [...checks, target].map((part) => part?.problem)),
    ...trials.map(({ error }) => error),
  ];
  return [...new Set(problems.flatMap((problem) => problem ?? []))].slice(0, MAX_PROBLEMS);
}

export function summaryOf(run: ScenarioRun, results: readonly TaskResults[]): Summary {
  const { runId, label, startedAt, version, settings } = run.header;
  const finished = results.every(({ trials }) => trials.every(isFinished));
  const usage = run.usage();
  const { calls, unmeteredCalls } = totalUsage(usage);
  const inArm = (arm: Arm): TaskResults[] => results.filter(({ task }) => task.arm === arm);
  return {
    run_id: runId,
    label,
    finished,
    stopped_because: finished ? null : whyStopped(run),
    started_at: startedAt,
    lilith_version: version,
    k: settings.repeat,
    note: HOW_TO_COMPARE,
    problems: problemsIn(results),
    arms: Object.fromEntries(settings.arms.map((arm) => [arm, scoreOf(inArm(arm))])),
    scenarios: results.map((result) => {
      const { scenario, arm } = result.task;
      return { scenario, arm, ...scoreOf([result]) };
    }),
    model_calls: calls,
    unmetered_calls: unmeteredCalls,
    tokens: tokensOf(usage),
    cost_usd: costOf(usage, run.progress.prices),
    settings,
  };
}
