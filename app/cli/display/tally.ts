import type { Trial } from '../../../benchmarks/report/schema.js';
import { addCost, isFinished } from '../../../benchmarks/report/trials.js';

export interface RunSoFar {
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
