import { TaskProgress, TOPICS } from '../../benchmarks/driver/messages.js';
import { listingOf } from '../../benchmarks/driver/stored-run.js';
import type { Report } from '../../benchmarks/report/schema.js';
import { partsOf, type Address } from '../../protocol/address.js';
import type { Announcement } from '../../protocol/envelope.js';
import type { NatsBackend } from '../../runtime/nats/backend.js';
import { GAIA } from '../cluster/subjects.js';
import type { Runs } from '../gaia/runs.js';
import type { Log } from './log.js';
import type { Metrics } from './metrics.js';

/** Publishes what a driver announces on the subjects that people and scripts listen to. */
export async function publishAnnouncement(
  { runs, log, metrics }: { runs: Runs<NatsBackend>; log: Log; metrics: Metrics },
  from: Address,
  { topic, body }: Announcement,
): Promise<void> {
  const { broker } = runs.backend;
  const listing = await listingOf(runs.backend, partsOf(from).scope);
  if (!listing) return;
  const { runId, label } = listing.header;

  if (topic === TOPICS.progress) {
    const task = TaskProgress.parse(body);
    metrics.tasks.inc({ status: task.status });
    broker.signal(GAIA.progress(runId), toBytes({ ...task, label }));
  }
  if (topic === TOPICS.ended) {
    const report = await runs.report(listing);
    broker.signal(GAIA.done(runId), fitted(report, broker.maxPayload));
    const { finished, total, correct } = report;
    log.info({ run_id: runId, finished, total, correct, label }, 'a run has ended');
  }
  await broker.connection.flush();
}

function toBytes(value: unknown): Buffer {
  return Buffer.from(JSON.stringify(value));
}

/** Leaves out the lists of tasks, the longest first, until the report fits in a message. */
function fitted(report: Report, maxBytes: number): Buffer {
  const whole = toBytes(report);
  if (whole.length <= maxBytes) return whole;
  const summary = toBytes({ ...report, tasks: undefined });
  if (summary.length <= maxBytes) return summary;
  return toBytes({
    ...report,
    tasks: undefined,
    since_last_run: undefined,
    settings: { ...report.settings, task_ids: undefined },
  });
}
