import type { HistoryRow } from '../../protocol/goal/history.js';

const MATERIAL_OUTCOMES: unknown[] = ['outcome_gap', 'outcome_progress', 'primary_goal_outcome'];

type Channel = 'human_decision' | 'controller' | 'outcome' | 'task_event';

export type Metrics = ReturnType<typeof metricsOf>;

interface Window {
  rows: number;
  channels: Record<Channel, number>;
  metrics: Metrics;
}

export interface Hygiene extends Window {
  schema_version: 'trajectory_hygiene_summary_v0';
  limit: number;
  /** Both are null if no row is older than the latest `limit`. */
  previous: Window | null;
  delta: Metrics | null;
}

/** The latest `limit` rows, against as many before them. `rows` are oldest first. */
export function hygieneOf(rows: HistoryRow[], limit: number): Hygiene {
  const latest = windowOf(rows.slice(-limit));
  const previous = rows.length > limit ? windowOf(rows.slice(-2 * limit, -limit)) : null;
  const delta = previous && changeBetween(previous.metrics, latest.metrics);
  return { schema_version: 'trajectory_hygiene_summary_v0', limit, ...latest, previous, delta };
}

function windowOf(rows: HistoryRow[]): Window {
  const channels = { human_decision: 0, controller: 0, outcome: 0, task_event: 0 };
  for (const row of rows) channels[channelOf(row)]++;
  return { rows: rows.length, channels, metrics: metricsOf(rows) };
}

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- it names the metrics
function metricsOf(rows: HistoryRow[]) {
  const controller = rows.filter((row) => channelOf(row) === 'controller');
  const candidates = rows.filter((row) => channelOf(row) !== 'controller');
  const acted = candidates.filter(actionOf);
  const repeats = acted.length - new Set(acted.map(actionOf)).size;
  return {
    controller_event_ratio: ratio(controller.length, rows.length),
    compact_controller_char_ratio: ratio(charsIn(controller), charsIn(rows)),
    non_material_event_ratio: ratio(rows.filter((row) => !isMaterial(row)).length, rows.length),
    learning_action_coverage: ratio(acted.length, candidates.length),
    learning_outcome_coverage: ratio(candidates.filter(hasOutcome).length, candidates.length),
    decision_anchor_coverage: ratio(acted.filter(hasOutcome).length, candidates.length),
    duplicate_learning_action_ratio: ratio(repeats, acted.length),
  };
}

function channelOf(row: HistoryRow): Channel {
  if (row.human_reward ?? row.operator_gate) return 'human_decision';
  if (/^(state_refreshed$|quota_)/.test(row.classification)) return 'controller';
  return MATERIAL_OUTCOMES.includes(row.delivery_outcome) ? 'outcome' : 'task_event';
}

function isMaterial(row: HistoryRow): boolean {
  return (
    row.material_change === true ||
    channelOf(row) === 'human_decision' ||
    MATERIAL_OUTCOMES.includes(row.delivery_outcome)
  );
}

function actionOf({ recommended_action = '' }: HistoryRow): string {
  return recommended_action.replace(/\s+/g, ' ').trim();
}

function hasOutcome(row: HistoryRow): boolean {
  return row.delivery_outcome !== undefined;
}

function charsIn(rows: HistoryRow[]): number {
  return rows.reduce((sum, row) => sum + JSON.stringify(row).length, 0);
}

function changeBetween(before: Metrics, after: Metrics): Metrics {
  const change = { ...after };
  for (const name of Object.keys(after) as (keyof Metrics)[]) {
    change[name] = ratio(after[name] - before[name], 1);
  }
  return change;
}

/** To four places. */
export function ratio(part: number, whole: number): number {
  return whole === 0 ? 0 : Math.round((part / whole) * 10_000) / 10_000;
}
