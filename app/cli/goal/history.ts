import type { Hygiene, Metrics } from '../../../actors/goal/hygiene.js';
import { GoalRefusal } from '../../../protocol/goal/refusal.js';
import { InputError } from '../../../protocol/errors.js';
import { audit } from '../../services/goals/audit.js';
import { loadSettings } from '../../settings/settings.js';
import { paragraphs, table } from '../../../agent/text/terminal.js';
import { printResult } from '../output.js';
import type { RunsOptions } from '../runs/with-runs.js';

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
  const { environment } = await loadSettings();
  const hygiene = await audit(environment, subject, options).catch((error: unknown) => {
    throw error instanceof GoalRefusal ? new InputError(error.message) : error;
  });
  printResult(hygiene, options.json, formatHygiene);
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
