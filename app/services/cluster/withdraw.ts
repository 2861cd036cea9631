import type { StoredMsg } from 'nats';
import { z } from 'zod';
import { BENCHMARK_NAMES, type BenchmarkName } from '../../../benchmarks/driver/benchmarks.js';
import { listingOf } from '../../../benchmarks/driver/listing.js';
import { decode } from '../../../protocol/codec.js';
import type { NatsBackend } from '../../../runtime/nats/backend.js';
import type { Broker } from '../../../runtime/nats/broker.js';
import { STREAMS } from '../../../runtime/nats/names.js';
import { subjectsOf } from '../../host/subjects.js';
import { cancelledBeforeStart, hasStarted, Order, publishRefusal } from './order.js';
import { parseRequest, RUN_FIELDS } from './request.js';

const AnyRequest = z.looseObject(RUN_FIELDS);

/** Takes back a run's requests that no node has started. Returns whether there were any. */
export async function withdraw(backend: NatsBackend, runId: string): Promise<boolean> {
  const found = await Promise.all(
    BENCHMARK_NAMES.map((name) => withdrawFrom(name, backend, runId)),
  );
  return found.includes(true);
}

async function withdrawFrom(
  benchmark: BenchmarkName,
  backend: NatsBackend,
  runId: string,
): Promise<boolean> {
  const { broker } = backend;
  const subjects = subjectsOf(benchmark);
  let isWithdrawn = false;
  async function takeBack(sequence: number, request: unknown): Promise<void> {
    await broker.remove(STREAMS.requests, sequence);
    publishRefusal(broker, benchmark, cancelledBeforeStart(runId), request);
    isWithdrawn = true;
  }

  // Requests first, since a node may be turning one into an order.
  const parse = (bytes: Uint8Array): z.infer<typeof AnyRequest> => parseRequest(bytes, AnyRequest);
  for await (const [sequence, request] of waitingOn(broker, subjects.run, parse)) {
    if (request.run_id === runId) await takeBack(sequence, request);
  }
  const parseOrder = (bytes: Uint8Array): Order => Order.parse(decode(bytes));
  for await (const [sequence, order] of waitingOn(broker, subjects.orders, parseOrder)) {
    if (order.runId !== runId || (await hasStarted(backend, order))) continue;
    await takeBack(sequence, order.request);
    // This frees the upload, and stops a node that has the order in hand.
    if (!(await listingOf(backend, order.scope))) await backend.scopes.renew(order.scope);
  }
  return isWithdrawn;
}

async function* waitingOn<Content>(
  broker: Broker,
  subject: string,
  parse: (bytes: Uint8Array) => Content,
): AsyncGenerator<[sequence: number, content: Content]> {
  const next = (after: number): Promise<StoredMsg | undefined> =>
    broker.next(STREAMS.requests, subject, after);
  for (let message = await next(0); message; message = await next(message.seq)) {
    try {
      yield [message.seq, parse(message.data)];
    } catch {
      // What cannot be read is for a node to refuse.
    }
  }
}
