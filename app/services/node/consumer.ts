import { nanos } from 'nats';
import type { BenchmarkName } from '../../../benchmarks/driver/benchmarks.js';
import { InputError, messageOf } from '../../../protocol/errors.js';
import { ScopeErased, Suspended } from '../../../runtime/errors.js';
import type { Broker } from '../../../runtime/nats/broker.js';
import { ensureConsumer } from '../../../runtime/nats/lanes.js';
import { STREAMS } from '../../../runtime/nats/names.js';
import { Puller, type Pulled } from '../../../runtime/nats/puller.js';
import { publishRefusal } from '../cluster/order.js';
import type { Log } from './log.js';

const RETRY_MS = 500;
const SHORTEST_LEASE_MS = 1000;
const MAX_ERROR_CHARS = 8000;

/** This node cannot do what a request asks, and another might. The request stays queued. */
export class LeftToOthers extends Error {
  override name = 'LeftToOthers';
}

export interface ConsumerOptions {
  broker: Broker;
  log: Log;
  benchmark: BenchmarkName;
  subject: string;
  leaseMs: number;
  isOpen(): boolean;
  handle(request: Pulled): Promise<void>;
  quote(request: Pulled): unknown;
  onLeft(why: string): void;
  onRefused(): void;
}

/** Takes one subject's requests, one at a time. Each is deleted only once it is done or refused. */
export class RequestConsumer {
  private puller: Puller | undefined;
  private isStopped = false;
  private handling: Promise<void> | undefined;

  constructor(private readonly options: ConsumerOptions) {}

  async open(): Promise<void> {
    const { broker, subject, leaseMs } = this.options;
    const name = subject.replaceAll('.', '-');
    const stream = STREAMS.requests;
    await ensureConsumer(broker, { stream, name, leaseMs, filter: subject });
    await broker.persist(() =>
      broker.manager.consumers.update(stream, name, { ack_wait: nanos(leaseMs) }),
    );
    if (this.isStopped) return;
    this.puller = new Puller(broker, {
      stream,
      consumer: name,
      // Another node may set a shorter lease on the same consumer.
      leaseMs: () => SHORTEST_LEASE_MS,
      hasRoom: () => !this.handling && this.options.isOpen(),
      take: (request) => this.take(request),
    });
  }

  /** Call it when `isOpen` may have changed. */
  review(): void {
    this.puller?.pull();
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    await this.puller?.stop();
  }

  async idle(): Promise<void> {
    await this.handling;
  }

  private take(request: Pulled): void {
    if (this.handling || !this.options.isOpen()) return request.retryIn(0);
    this.handling = this.settle(request).finally(() => {
      this.handling = undefined;
      this.review();
    });
  }

  private async settle(request: Pulled): Promise<void> {
    try {
      await this.options.handle(request);
    } catch (error) {
      if (error instanceof LeftToOthers) this.options.onLeft(error.message);
      if (error instanceof LeftToOthers || error instanceof Suspended) {
        return request.retryIn(RETRY_MS);
      }
      // A later request has erased this one's run, and taken its place.
      if (!(error instanceof ScopeErased)) this.refuse(request, error);
    }
    request.ack();
  }

  private refuse(request: Pulled, cause: unknown): void {
    const { broker, benchmark, log } = this.options;
    const error = messageOf(cause).slice(0, MAX_ERROR_CHARS);
    log[cause instanceof InputError ? 'warn' : 'error']({ error }, 'refused a request');
    this.options.onRefused();
    publishRefusal(broker, benchmark, error, this.options.quote(request));
  }
}
