import { mean } from '../../../benchmarks/report/statistics.js';

export interface Timing {
  mean: number;
  p50: number;
  p95: number;
}

export async function millisecondsOf(work: () => unknown): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

export function timingOf(samples: number[]): Timing {
  const sorted = samples.toSorted((left, right) => left - right);
  const at = (share: number): number => sorted[Math.ceil(share * sorted.length) - 1] ?? NaN;
  return { mean: mean(samples), p50: at(0.5), p95: at(0.95) };
}

/** In milliseconds, one after another. */
export async function timeEach<Item>(
  items: Item[],
  work: (item: Item) => unknown,
): Promise<number[]> {
  const samples: number[] = [];
  for (const item of items) samples.push(await millisecondsOf(() => work(item)));
  return samples;
}
