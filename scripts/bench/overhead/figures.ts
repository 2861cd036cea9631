import { median, type Contender, type Measurement } from './results.js';
import { stepsOf } from './workload.js';

export type Figure = (run: Measurement) => number;

export const cpuMsPerStep: Figure = (run) => run.cpuMs / stepsOf(run.job);

export const cpuMsPerTask: Figure = (run) => run.cpuMs / run.job.tasks;

export const privateMb: Figure = ({ privateBytes = NaN }) => privateBytes / 1e6;

export const storeKbPerStep: Figure = (run) => run.storeBytes / 1000 / stepsOf(run.job);

export const memoryKbPerTask: Figure = ({ peakBytes, basePeakBytes = NaN, job }) =>
  (peakBytes - basePeakBytes) / 1000 / job.concurrency;

/** The median over one contender's runs, or NaN if it had none. */
export function figureOf(figure: Figure, contender: Contender, runs: Measurement[] = []): number {
  return median(runs.filter((run) => run.contender === contender).map(figure));
}

/** Those that ran, lowest figure first. */
export function ranked(figure: Figure, runs: Measurement[]): Contender[] {
  return [...new Set(runs.map(({ contender }) => contender))].sort(
    (left, right) => figureOf(figure, left, runs) - figureOf(figure, right, runs),
  );
}
