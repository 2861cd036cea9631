import {
  SIGNIFICANCE_LEVEL,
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
import { differenceRows, shortList, taskList } from './lists.js';
import { oneLine, paragraphs, table } from '../../../agent/text/terminal.js';

const ANSWER_COLUMNS = 40;
const SMALLEST_P_SHOWN = 0.0001;
const TEST_NAMES = { mcnemar: 'exact McNemar test', sign: 'exact sign test over trials' };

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

function formatP(p: number): string {
  return p < SMALLEST_P_SHOWN ? `p < ${SMALLEST_P_SHOWN}` : `p = ${Number(p.toPrecision(3))}`;
}

export function verdict(diff: RunDiff): string {
  if (diff.shared_tasks === 0) return 'No task was finished by both runs, so nothing was tested.';
  if (diff.test === null || diff.p_value === null) {
    return 'No shared task has a true answer, so nothing was tested.';
  }
  const tasks = countOf(diff.scored_tasks, 'task');
  const evidence = `(${formatP(diff.p_value)}; ${TEST_NAMES[diff.test]}, ${tasks})`;
  if (diff.newly_right.length === diff.newly_wrong.length) {
    return `Neither run is ahead ${evidence}.`;
  }
  const direction = diff.regression ? 'worse' : 'better';
  if (diff.significant) return `B is significantly ${direction} than A ${evidence}.`;
  return `B did ${direction}, but not significantly at ${SIGNIFICANCE_LEVEL} ${evidence}.`;
}

/** What `gaia diff` prints, without a final newline. */
export function formatDiff(diff: RunDiff): string {
  return paragraphs([
    [title('A', diff.a), title('B', diff.b)],
    diff.warnings.map((warning) => `Warning: ${oneLine(warning)}`),
    settingLines(diff),
    figureLines(diff),
    changeLines(diff),
    [verdict(diff)],
  ]);
}
