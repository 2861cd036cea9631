import type { Subscription } from 'nats';
import type { Consumer } from '../backend.js';
import { PeriodicTask } from '../periodic-task.js';
import type { Broker } from './broker.js';
import type { Lane, Lanes, LaneState } from './lanes.js';
import { STREAMS, SUBJECTS } from './names.js';
import { Puller, type Pulled } from './puller.js';
import type { Wakes } from './wakes.js';

/** In case the word of a new lane was lost. */
const LIST_LANES_MS = 5000;

interface IntakeParts {
  broker: Broker;
  lanes: Lanes;
  wakes: Wakes;
  /** Set on each lane that this node comes to serve. Without it, lanes keep the lease they have. */
  leaseMs?: number;
  warn(problem: string): void;
}

/** Pulls wake-ups from the lanes that this node serves, whenever it has a slot for one. */
export class Intake {
  private readonly served = new Map<string, { lane: LaneState; puller: Puller }>();
  private readonly busy = new Map<string, number>();
  /** Wake-ups that have not yet become a lease, nor been settled. */
  private readonly claiming = new Set<Promise<void>>();
  private readonly review: PeriodicTask;
  private readonly changes: Subscription;
  private serves: (lane: Lane) => boolean = () => false;

  constructor(
    private readonly parts: IntakeParts,
    private readonly consumer: Consumer,
  ) {
    this.review = new PeriodicTask(
      LIST_LANES_MS,
      () => this.reviewLanes(),
      (problem) => parts.warn(problem),
    );
    this.changes = parts.broker.listen(SUBJECTS.lanesChanged, () => void this.review.runNow());
  }

  /** Leases that are already granted run to their end. */
  async serveOnly(serves: (lane: Lane) => boolean): Promise<void> {
    this.serves = serves;
    await Promise.all([this.leaveUnservedLanes(), this.review.runNow()]);
  }

  async stop(): Promise<void> {
    this.serves = () => false;
    this.review.stop();
    this.changes.unsubscribe();
    await this.leaveUnservedLanes();
    // One that is cut off would keep its actor from every other node until its lease ran out.
    await this.parts.broker.unlessStalled(Promise.all(this.claiming));
  }

  private async leaveUnservedLanes(): Promise<void> {
    const left = [...this.served.values()].filter(({ lane }) => !this.serves(lane));
    for (const { lane } of left) this.served.delete(lane.name);
    await Promise.all(left.map(({ puller }) => puller.stop()));
  }

  private async reviewLanes(): Promise<void> {
    for (const lane of await this.parts.lanes.list()) {
      const known = this.served.get(lane.name);
      if (known) known.lane.leaseMs = lane.leaseMs;
      else if (this.serves(lane)) await this.join(lane);
    }
  }

  private async join(lane: LaneState): Promise<void> {
    const { broker, lanes, leaseMs = lane.leaseMs } = this.parts;
    if (leaseMs !== lane.leaseMs) await lanes.setLease(lane, leaseMs);
    if (!this.serves(lane)) return;
    lane.leaseMs = leaseMs;
    const puller = new Puller(broker, {
      stream: STREAMS.wake,
      consumer: lane.name,
      leaseMs: () => lane.leaseMs,
      hasRoom: () => this.busyIn(lane) < this.consumer.concurrencyOf(lane.role),
      take: (wake) => void this.take(lane, wake),
    });
    this.served.set(lane.name, { lane, puller });
  }

  private async take(lane: Lane, wake: Pulled): Promise<void> {
    this.busy.set(slotsOf(lane), this.busyIn(lane) + 1);
    let endClaim = (): void => {};
    const claim = new Promise<void>((resolve) => (endClaim = resolve));
    this.claiming.add(claim);
    await this.parts.wakes.handle(wake, (lease) => {
      this.consumer.take(lease);
      endClaim();
    });
    endClaim();
    this.claiming.delete(claim);
    this.busy.set(slotsOf(lane), this.busyIn(lane) - 1);
    for (const { puller } of this.served.values()) puller.pull();
  }

  private busyIn(lane: Lane): number {
    return this.busy.get(slotsOf(lane)) ?? 0;
  }
}

/** Lanes that differ only in their needs share their slots. */
function slotsOf({ role, depth }: Lane): string {
  return `${role} ${depth}`;
}
