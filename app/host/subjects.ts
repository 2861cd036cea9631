import type { BenchmarkName } from '../../benchmarks/driver/benchmarks.js';

interface Subjects {
  /** These four are for people and scripts, and carry JSON. */
  run: string;
  error: string;
  progress: (runId: string) => string;
  done: (runId: string) => string;
  /** Requests whose tasks are already in the object store. */
  orders: string;
}

export function subjectsOf(benchmark: BenchmarkName): Subjects {
  return {
    run: `${benchmark}.run`,
    error: `${benchmark}.error`,
    progress: (runId) => `${benchmark}.progress.${runId}`,
    done: (runId) => `${benchmark}.done.${runId}`,
    orders: `lilith.orders.${benchmark}`,
  };
}

export const PRESENCE = { beat: 'lilith.nodes.beat', hello: 'lilith.nodes.hello' };
