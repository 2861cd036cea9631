import { BENCHMARK_NAMES } from '../../../benchmarks/driver/benchmarks.js';
import { decode } from '../../../protocol/codec.js';
import type { NatsBackend } from '../../../runtime/nats/backend.js';
import { DEFAULT_LEASE_MS } from '../../../runtime/nats/lanes.js';
import type { Pulled } from '../../../runtime/nats/puller.js';
import type { Host } from '../../host/host.js';
import type { NodeState } from '../cluster/presence.js';
import { subjectsOf } from '../../host/subjects.js';
import type { Runs } from '../runs/runs.js';
import { RequestConsumer } from './consumer.js';
import { TAKE_REQUEST } from './intake.js';
import type { MemberOptions } from './member.js';
import { quoteRequest } from '../cluster/request.js';
import { RunStarter } from './run-starter.js';

interface Parts extends MemberOptions {
  runs: Runs<NatsBackend>;
  host: Host;
  /** The other live nodes. */
  peers: () => NodeState[];
  coordinates: () => boolean;
}

/** For each benchmark, one consumer that takes requests and one that takes orders. */
export function consumersFor(parts: Parts): RequestConsumer[] {
  const { runs, equipment, health, log, metrics, peers, coordinates } = parts;
  const starter = new RunStarter(parts);
  return BENCHMARK_NAMES.flatMap((benchmark) => {
    const subjects = subjectsOf(benchmark);
    const common = {
      broker: runs.backend.broker,
      benchmark,
      log,
      leaseMs: parts.leaseMs ?? DEFAULT_LEASE_MS,
      onLeft: (why: string) => health.note(why),
      onRefused: () => metrics.refusals.inc(),
    };
    const requests = new RequestConsumer({
      ...common,
      subject: subjects.run,
      // The sample is for clusters in which no node has data.
      isOpen: () =>
        equipment.data !== undefined || (coordinates() && !peers().some(({ hasData }) => hasData)),
      handle: (request) => TAKE_REQUEST[benchmark]({ runs, root: equipment.data }, request),
      quote: (request) => quoteRequest(request.data),
    });
    const orders = new RequestConsumer({
      ...common,
      subject: subjects.orders,
      isOpen: coordinates,
      handle: (order) => starter.takeOrder(order),
      quote: requestIn,
    });
    return [requests, orders];
  });
}

function requestIn(order: Pulled): unknown {
  try {
    return (decode(order.data) as { request?: unknown }).request ?? null;
  } catch {
    return null;
  }
}
