import type { Hygiene, Metrics } from '../../../actors/goal/hygiene.js';
import { GoalRefusal } from '../../../actors/goal/refusal.js';
import { InputError } from '../../../protocol/errors.js';
import { audit } from '../../goals/audit.js';
import { loadEnvironment, type Environment } from '../../settings/environment.js';
import { paragraphs, table } from '../display/text.js';
import { printResult } from '../output.js';
import type { RunsOptions } from '../with-runs.js';

export interface HygieneOptions extends RunsOptions {
  goalId?: string;
  runId?: string;
  limit: number;
}

export async function trajectoryHygiene(options: HygieneOptions): Promise<void> {
  const { goalId, runId } = options;
  if ((goalId === undefined) === (runId === undefined)) {
    throw new InputError('Give either --goal-id or --run-id.');
  }
  const subject = goalId === undefined ? { run_id: runId ?? '' } : { goal_id: goalId };
  const environment = await (goalId === undefined ? loadEnvironment() : environmentOfGoals());
  const hygiene = await audit(environment, subject, options).catch((error: unknown) => {
    throw error instanceof GoalRefusal ? new InputError(error.message) : error;
  });
  printResult(hygiene, options.json, formatHygiene);
}

/** A folder's own settings count for goals only once it is trusted. */
async function environmentOfGoals(): Promise<Environment> {
  const { loadAgents } = await import('../../agents/load.js');
  return (await loadAgents({ mayAsk: false })).user.environment;
}

function formatHygiene({ rows, channels, metrics, previous, delta }: Hygiene): string {
  const counts = Object.entries(channels).map(([name, count]) => `${count} ${name}`);
  const names = Object.keys(metrics) as (keyof Metrics)[];
  const cells = names.map((name) => [
    name,
    metrics[name].toFixed(4),
    previous?.metrics[name].toFixed(4) ?? '-',
    delta ? `${delta[name] < 0 ? '' : '+'}${delta[name].toFixed(4)}` : '-',
  ]);
  return paragraphs([
    [
      `The latest ${rows} rows: ${counts.join(', ')}.`,
      previous
        ? `The previous window is the ${previous.rows} before them.`
        : 'No row is older, so there is no change to show. A lower --limit makes two windows.',
    ],
    table([['Ratio', 'Latest', 'Previous', 'Change'], ...cells]),
  ]);
}
