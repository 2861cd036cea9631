import {
  countOf,
  formatCost,
  formatCount,
  formatDuration,
  formatPercent,
} from '../../../benchmarks/report/format.js';
import type { Trial } from '../../../benchmarks/report/schema.js';
import { outcomeOf, type Outcome } from '../../../benchmarks/report/trials.js';
import type { Tally } from './tally.js';
import { fit, oneLine } from '../../../agent/text/terminal.js';

const MAX_BAR_COLUMNS = 40;
const ANSWER_COLUMNS = 120;
const OUTCOME_COLUMNS = 'answered'.length;

type Colour = 'green' | 'red' | 'yellow' | 'magenta' | 'dim';

const OUTCOME_COLOURS: Record<Outcome, Colour> = {
  right: 'green',
  wrong: 'red',
  failed: 'yellow',
  answered: 'magenta',
  pending: 'dim',
};

/** `trial` counts from 1. */
export type FinishedTask = Trial & { task_id: string; level?: number; trial: number };

export interface Canvas {
  columns: number;
  paint: (colour: Colour, text: string) => string;
}

export function taskLine(task: FinishedTask, tally: Tally, { columns, paint }: Canvas): string {
  const total = String(tally.run.total);
  const position = `[${String(tally.finished).padStart(total.length)}/${total}]`;
  const outcome = outcomeOf(task);

  const facts = task.level === undefined ? [] : [`level ${task.level}`];
  if (task.trial > 1) facts.push(`trial ${task.trial}`);
  facts.push(countOf(task.tool_calls, 'tool call'), formatDuration(task.seconds));
  if (task.cost_usd !== null) facts.push(formatCost(task.cost_usd));
  if (task.fail_safe) facts.push('fail-safe');

  const result = oneLine(task.error ?? task.answer ?? '', ANSWER_COLUMNS);
  const line = [position, outcome.padEnd(OUTCOME_COLUMNS), oneLine(task.task_id), result];
  const fitted = fit(`${line.join(' ').trimEnd()} (${facts.join(', ')})`, columns);
  return fitted.replace(outcome, paint(OUTCOME_COLOURS[outcome], outcome));
}

function barLine({ finished, run }: Tally, { columns, paint }: Canvas): string {
  const counts = ` ${formatCount(finished)}/${formatCount(run.total)}`;
  const width = Math.min(MAX_BAR_COLUMNS, columns - counts.length);
  if (width <= 0) return fit(counts.trim(), columns);
  const filled = finished >= run.total ? width : Math.floor((width * finished) / run.total);
  return paint('magenta', '█'.repeat(filled)) + paint('dim', '░'.repeat(width - filled)) + counts;
}

function countsLine({ right, scored, failed, running }: Tally): string {
  const parts = [`${formatCount(running)} running`];
  if (scored > 0) {
    const counts = `${formatCount(right)} of ${formatCount(scored)}`;
    parts.unshift(`${formatPercent(right / scored)} right so far (${counts})`);
  }
  if (failed > 0) parts.push(`${formatCount(failed)} failed`);
  return parts.join(' · ');
}

function timeLine(tally: Tally, elapsedSeconds: number): string {
  const elapsed = `${formatDuration(elapsedSeconds)} elapsed`;
  const left = tally.secondsLeft(elapsedSeconds);
  return left === null ? elapsed : `${elapsed} · about ${formatDuration(left)} left`;
}

function costLine(tally: Tally): string {
  if (tally.spent === null) return 'cost unknown';
  const { maxCost } = tally.run;
  const projected = tally.projectedCost();
  const parts = [`${formatCost(tally.spent)} spent`];
  if (projected !== null) parts.push(`about ${formatCost(projected)} in all`);
  if (maxCost !== undefined) {
    const willStop = projected !== null && projected > maxCost;
    parts.push(`${willStop ? 'over the cap of' : 'cap'} ${formatCost(maxCost)}`);
  }
  return parts.join(' · ');
}

/** The lines that are redrawn in place. None is wider than the canvas. */
export function statusLines(tally: Tally, elapsedSeconds: number, canvas: Canvas): string[] {
  const { columns, paint } = canvas;
  const { runId, label } = tally.run;
  const figures = [countsLine(tally), timeLine(tally, elapsedSeconds), costLine(tally)];
  return [
    '',
    oneLine(`Run ${runId}`, columns),
    ...(label === null ? [] : [paint('yellow', oneLine(label, columns))]),
    barLine(tally, canvas),
    ...figures.map((line) => fit(line, columns)),
  ];
}
