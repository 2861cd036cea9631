import { BENCHMARKS } from '../../../benchmarks/driver/benchmarks.js';
import { driverOf } from '../../../benchmarks/driver/messages.js';
import { partsOf, type Address } from '../../../protocol/address.js';
import { subAgentContract } from '../../../protocol/delegation.js';
import {
  libraryContract,
  reflectionContract,
  timerContract,
} from '../../../protocol/heuristics.js';
import { compactorContract, supervisorContract } from '../../../protocol/team.js';
import { PAUSED, type Suspension } from '../../../runtime/errors.js';
import type { Runtime } from '../../../runtime/runtime.js';

/** All that spends money or waits for that, and so stops and starts together. */
const SPENDERS = [
  ...Object.values(BENCHMARKS).map(({ worker }) => worker.role),
  subAgentContract.role,
  supervisorContract.role,
  compactorContract.role,
  reflectionContract.role,
  timerContract.role,
];
/** No trouble of theirs stops a run. */
const LEARNERS = [reflectionContract.role, libraryContract.role];
/** One task can meet a server error of its own. When the next does too, the endpoint is down. */
const OUTAGES_IN_A_ROW_TO_STOP = 2;

/** Each task meets the cost cap itself, once its paid call is stored, and the driver tells of it. */
const REASONS_TO_IGNORE = [PAUSED.reason, 'cost'];
const REASONS_OF_ONE_TASK = ['replay', 'outage'];

/** Holds a run's spending back, and decides which suspensions stop the run. */
export class StopPolicy {
  /** What stopped the run, or else what first put one of its tasks aside. */
  stop: Suspension | undefined;
  isHalted = false;
  /** Tasks that met an outage in an earlier session prove nothing by meeting another. */
  stalledBefore = 0;
  private outagesInARow = 0;

  constructor(
    private readonly runtime: Runtime,
    private readonly run: { scope: string; taskRole: string },
  ) {}

  hold(): void {
    for (const role of SPENDERS) this.runtime.pause(role);
  }

  release(): void {
    for (const role of SPENDERS) this.runtime.unpause(role);
  }

  halt(suspension: Suspension): void {
    if (this.isHalted) return;
    this.isHalted = true;
    this.stop = suspension;
    this.hold();
  }

  taskFinished(): void {
    this.outagesInARow = 0;
  }

  onSuspended({ address, reason, message }: Suspension & { address: Address }): void {
    const { role } = partsOf(address);
    if (LEARNERS.includes(role) || REASONS_TO_IGNORE.includes(reason)) return;
    if (!REASONS_OF_ONE_TASK.includes(reason)) return this.halt({ reason, message });
    this.stop ??= { reason, message };
    // A sub-agent's task is put aside with it, and counts for both.
    if (role !== this.run.taskRole) return;
    // Only a failing disk can refuse this, and the next write reports that.
    this.runtime.tell(driverOf(this.run.scope), { type: 'stalled', task: address }).catch(() => {});
    const isEndpointDown =
      reason === 'outage' && ++this.outagesInARow >= OUTAGES_IN_A_ROW_TO_STOP + this.stalledBefore;
    if (isEndpointDown) this.halt({ reason, message });
  }
}
