import { styleText } from 'node:util';
import type { createLogUpdate } from 'log-update';
import { plain } from '../../../agent/text/plain.js';
import { fit, oneLine } from '../../../agent/text/terminal.js';
import {
  countOf,
  formatCost,
  formatCount,
  formatDuration,
  formatPercent,
} from '../../../benchmarks/report/format.js';
import type { Trial } from '../../../benchmarks/report/schema.js';
import { addCost, isFinished, outcomeOf, type Outcome } from '../../../benchmarks/report/trials.js';
import type { Progress } from '../../services/runs/start.js';

const MAX_BAR_COLUMNS = 40;
const ANSWER_COLUMNS = 120;
const OUTCOME_COLUMNS = 'answered'.length;
const REDRAW_MS = 200;
/** The report has the rest. */
const MAX_WARNINGS = 10;

type Colour = 'green' | 'red' | 'yellow' | 'magenta' | 'dim';

const OUTCOME_COLOURS: Record<Outcome, Colour> = {
  right: 'green',
  wrong: 'red',
  failed: 'yellow',
  answered: 'magenta',
  pending: 'dim',
};

/** `trial` counts from 1. */
type FinishedTask = Trial & { task_id: string; level?: number; trial: number };

interface LineStyle {
  columns: number;
  paint: (colour: Colour, text: string) => string;
}

function taskLine(task: FinishedTask, tally: Tally, { columns, paint }: LineStyle): string {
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

function barLine({ finished, run }: Tally, { columns, paint }: LineStyle): string {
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

/** The lines that are redrawn in place. None is wider than `style.columns`. */
export function statusLines(tally: Tally, elapsedSeconds: number, style: LineStyle): string[] {
  const { columns, paint } = style;
  const { runId, label } = tally.run;
  const figures = [countsLine(tally), timeLine(tally, elapsedSeconds), costLine(tally)];
  return [
    '',
    oneLine(`Run ${runId}`, columns),
    ...(label === null ? [] : [paint('yellow', oneLine(label, columns))]),
    barLine(tally, style),
    ...figures.map((line) => fit(line, columns)),
  ];
}

interface RunSoFar {
  runId: string;
  label: string | null;
  /** Trials, not tasks: with repeats, a task has several. */
  total: number;
  /** What earlier sessions of a resumed run finished. */
  finishedBefore: Trial[];
  /** Null when the prices are unknown. */
  spentBefore: number | null;
  maxCost?: number;
}

/** Running totals, and what they predict for the rest of the run. */
export class Tally {
  finished = 0;
  scored = 0;
  right = 0;
  failed = 0;
  running = 0;
  spent: number | null;
  private costOfFinished = 0;
  private readonly finishedBefore: number;

  constructor(readonly run: RunSoFar) {
    for (const trial of run.finishedBefore.filter(isFinished)) this.count(trial);
    this.finishedBefore = this.finished;
    this.spent = run.spentBefore;
  }

  add(trial: Trial): void {
    this.spent = addCost(this.spent, trial.cost_usd);
    if (isFinished(trial)) this.count(trial);
  }

  /** Null until this session has finished something. */
  secondsLeft(elapsedSeconds: number): number | null {
    const finishedNow = this.finished - this.finishedBefore;
    if (finishedNow === 0) return null;
    // Tasks in flight are half done on average. Leaving them out would inflate early estimates.
    const underWay = Math.min(this.running, this.remaining) / 2;
    return (elapsedSeconds * (this.remaining - underWay)) / (finishedNow + underWay);
  }

  projectedCost(): number | null {
    if (this.spent === null || this.finished === 0) return null;
    return this.spent + (this.costOfFinished / this.finished) * this.remaining;
  }

  private get remaining(): number {
    return Math.max(0, this.run.total - this.finished);
  }

  private count(trial: Trial): void {
    this.finished++;
    if (trial.correct !== null) this.scored++;
    if (trial.correct) this.right++;
    if (trial.status === 'failed') this.failed++;
    this.costOfFinished += trial.cost_usd ?? 0;
  }
}

const PLAIN: LineStyle = { columns: Infinity, paint: (_, text) => text };

function plainProgress(stream: NodeJS.WriteStream, tally: Tally): Progress {
  return {
    taskFinished(task) {
      tally.add(task);
      stream.write(`${taskLine(task, tally, PLAIN)}\n`);
    },
    setRunning() {},
    note: (text) => void stream.write(`${plain(text)}\n`),
    close() {},
  };
}

function styleOf(stream: NodeJS.WriteStream): LineStyle {
  const paint: LineStyle['paint'] = (colour, text) => styleText(colour, text, { stream });
  // Some terminals wrap as soon as the last column is written.
  return { columns: stream.columns - 1, paint };
}

function liveProgress(stream: NodeJS.WriteStream, tally: Tally): Progress {
  const startedAt = performance.now();
  let status: ReturnType<typeof createLogUpdate> | undefined;
  let unprinted: string[] = [];
  let isClosed = false;

  function draw(): void {
    if (unprinted.length > 0) {
      status?.clear();
      stream.write(`${unprinted.join('\n')}\n`);
      unprinted = [];
    }
    if (isClosed) return;
    const elapsedSeconds = (performance.now() - startedAt) / 1000;
    status?.(statusLines(tally, elapsedSeconds, styleOf(stream)).join('\n'));
  }

  const timer = setInterval(draw, REDRAW_MS).unref();
  void import('log-update').then(({ createLogUpdate }) => {
    if (isClosed) return;
    // Hiding the cursor would install signal handlers, and `kill -9` would leave it hidden.
    status = createLogUpdate(stream, { showCursor: true });
    draw();
  });

  return {
    taskFinished(task) {
      tally.add(task);
      unprinted.push(taskLine(task, tally, styleOf(stream)));
      if (isClosed) draw();
    },
    setRunning(count) {
      tally.running = count;
    },
    note(text) {
      unprinted.push(plain(text));
      draw();
    },
    close() {
      isClosed = true;
      clearInterval(timer);
      status?.clear();
      status = undefined;
      draw();
    },
  };
}

/** A live display on a terminal, and one plain line a task anywhere else. */
export function showProgress(stream: NodeJS.WriteStream, run: RunSoFar): Progress {
  const canRedraw = stream.isTTY && stream.columns > 0 && process.env.TERM !== 'dumb';
  const tally = new Tally(run);
  return withWarnings(canRedraw ? liveProgress(stream, tally) : plainProgress(stream, tally));
}

/** Each is shown when it first comes, while there is still time to stop the run and fix it. */
function withWarnings(progress: Progress): Progress {
  const shown = new Set<string>();
  return {
    ...progress,
    taskFinished(task) {
      progress.taskFinished(task);
      for (const warning of task.warnings ?? []) {
        if (shown.has(warning) || shown.size >= MAX_WARNINGS) continue;
        shown.add(warning);
        progress.note(`Warning: ${warning}`);
      }
    },
  };
}
