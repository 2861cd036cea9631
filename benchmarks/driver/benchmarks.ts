// All that the driver has to know of each benchmark.
import type { Contract } from '../../protocol/contract.js';
import { coordinatorContract, type TaskResult } from '../../protocol/task.js';
import { scenarioContract, type TrialResult } from '../../protocol/scenario.js';
import type { PlannedTask, Task, TaskProgress } from './messages.js';

export type BenchmarkName = 'gaia' | 'nm2';

interface Roles {
  /** A role for each, so that a node of an older release leaves alone what it cannot read. */
  driver: string;
  /** Does one job. */
  worker: Contract<unknown, TaskResult>;
}

export const BENCHMARKS: Record<BenchmarkName, Roles> = {
  gaia: { driver: 'driver', worker: coordinatorContract },
  nm2: { driver: 'nm2-driver', worker: scenarioContract },
};

export const BENCHMARK_NAMES = Object.keys(BENCHMARKS) as BenchmarkName[];

/** The name of a run's scope. */
export function scopeNameOf(benchmark: BenchmarkName, runId: string): string {
  return `${benchmark}.${runId}`;
}

export function benchmarkOf(scope: string): BenchmarkName {
  return scope.startsWith(scopeNameOf('nm2', '')) ? 'nm2' : 'gaia';
}

export type Scorer = (answer: string, truth: string) => boolean;

export function isQuestion(task: Task): task is PlannedTask {
  return 'question' in task;
}

/** What a worker is told of its task. Never the true answer. */
export function briefOf(task: Task): object {
  if (!isQuestion(task)) {
    const { arm, file, isOutside, bySession } = task;
    return { arm, file, isOutside, ...(bySession !== undefined && { bySession }) };
  }
  return { question: task.question, level: task.level, attachment: task.attachment };
}

/** What progress messages say of a task. */
export function identityOf(
  task: Task,
): Pick<TaskProgress, 'task_id' | 'level' | 'scenario' | 'arm'> {
  if (isQuestion(task)) return { task_id: task.id, level: task.level };
  return { task_id: task.id, scenario: task.scenario, arm: task.arm };
}

export function isScored(task: Task): boolean {
  return !isQuestion(task) || task.truth !== null;
}

/** Null if there is nothing to judge it by. A scenario's trial has checked itself. */
export function judge(task: Task, result: TrialResult, isCorrect: Scorer): boolean | null {
  if (!isQuestion(task)) return result.passed === undefined ? false : result.passed;
  if (task.truth === null) return null;
  return result.kind === 'answered' && isCorrect(result.answer, task.truth);
}
