import type { BenchmarkName } from '../../../benchmarks/driver/benchmarks.js';
import type { Broker } from '../../../runtime/nats/broker.js';
import { plain } from '../../../agent/text/plain.js';
import { subjectsOf } from '../../host/subjects.js';

/** `error` may repeat a stranger's words, and is read in terminals. */
export function publishRefusal(
  broker: Broker,
  benchmark: BenchmarkName,
  error: string,
  request: unknown,
): void {
  const body = JSON.stringify({ error: plain(error), request });
  broker.signal(subjectsOf(benchmark).error, Buffer.from(body));
}

export function cancelledBeforeStart(runId: string): string {
  return `Run ${runId} was cancelled before it started.`;
}
