import { oneLine, paragraphs, table } from '../../../agent/text/terminal.js';
import {
  describeSignificance,
  diffRuns,
  type DiffedRun,
  type RunDiff,
} from '../../../benchmarks/report/diff.js';
import {
  countOf,
  formatAccuracy,
  formatCost,
  formatCount,
  formatTokens,
} from '../../../benchmarks/report/format.js';
import type { Difference } from '../../../benchmarks/report/schema.js';
import { findReport } from '../../services/gaia/report.js';
import { EXIT, printResult, type ExitCode } from '../output.js';
import { withRuns, type RunsOptions } from '../runs/with-runs.js';
import { differenceRows, shortList, taskList } from './summary.js';

const ANSWER_COLUMNS = 40;

function title(letter: string, run: DiffedRun): string {
  const label = run.label === null ? '' : ` [${oneLine(run.label)}]`;
  return `${letter}: ${oneLine(run.run_id)}${label}`;
}

function differenceLines(title: string, differences: Difference[]): string[] {
  return differences.length === 0 ? [] : [title, ...differenceRows(differences, ['A', 'B'])];
}

function settingLines({ settings }: RunDiff): string[] {
  if (settings.length === 0) return ['The settings are the same.'];
  return differenceLines('Settings that differ', settings);
}

function figureRows(diff: RunDiff, figuresOf: (run: DiffedRun) => DiffedRun['shared']): string[][] {
  const runs = [diff.a, diff.b];
  const mark = (run: DiffedRun): string => (run.unmetered_calls > 0 ? ' (partly estimated)' : '');
  const cost = (run: DiffedRun): string => {
    const usd = figuresOf(run).cost_usd;
    return formatCost(usd) + (usd === null ? '' : mark(run));
  };
  return [
    ['  Accuracy', ...runs.map((run) => formatAccuracy(figuresOf(run).accuracy))],
    ['  Cost', ...runs.map(cost)],
    ['  Tokens', ...runs.map((run) => formatTokens(figuresOf(run).tokens) + mark(run))],
  ];
}

function figureLines(diff: RunDiff): string[] {
  const rows = [
    ['Whole runs', `A: ${countOf(diff.a.total, 'task')}`, `B: ${countOf(diff.b.total, 'task')}`],
    ...figureRows(diff, (run) => run),
  ];
  if (diff.shared_tasks > 0) {
    rows.push([countOf(diff.shared_tasks, 'shared task')]);
    rows.push(...figureRows(diff, (run) => run.shared));
  }
  return table(rows);
}

function answerLines({ changed_answers: changed }: RunDiff): string[] {
  const show = (answer: string | null): string =>
    answer === null ? 'no answer' : `"${oneLine(answer, ANSWER_COLUMNS)}"`;
  const list = shortList(changed, (first) =>
    table(first.map(({ task_id: id, a, b }) => [oneLine(id), `${show(a)} → ${show(b)}`])),
  );
  return [`Changed answers: ${formatCount(changed.length)}`, ...list];
}

function changeLines(diff: RunDiff): string[] {
  if (diff.shared_tasks === 0) return [];
  if (diff.test === null) return answerLines(diff);
  const isRepeated = diff.test === 'sign';
  return [
    ...taskList(isRepeated ? 'Right more often' : 'Newly right', diff.newly_right),
    ...taskList(isRepeated ? 'Right less often' : 'Newly wrong', diff.newly_wrong),
    ...differenceLines('What else differed in those tasks', diff.in_changed_tasks),
  ];
}

/** What `gaia diff` prints, without a final newline. */
export function formatDiff(diff: RunDiff): string {
  return paragraphs([
    [title('A', diff.a), title('B', diff.b)],
    diff.warnings.map((warning) => `Warning: ${oneLine(warning)}`),
    settingLines(diff),
    figureLines(diff),
    changeLines(diff),
    [describeSignificance(diff)],
  ]);
}

export interface DiffOptions extends RunsOptions {
  failOnRegression?: boolean;
  failOnSignificantRegression?: boolean;
}

export async function gaiaDiff(a: string, b: string, options: DiffOptions): Promise<ExitCode> {
  const diff = await withRuns(options, async (runs) =>
    diffRuns(await findReport(runs, a), await findReport(runs, b)),
  );
  printResult(diff, options.json, formatDiff);
  const isFatal =
    options.failOnRegression || (options.failOnSignificantRegression && diff.significant);
  return diff.regression && isFatal ? EXIT.stopped : EXIT.done;
}
