import { benchmarkOf } from '../../../benchmarks/driver/benchmarks.js';
import {
  isRunOf,
  labelOf,
  listingOf,
  type RunListing,
} from '../../../benchmarks/driver/listing.js';
import { TaskProgress, TOPICS, type SettingsOf } from '../../../benchmarks/driver/messages.js';
import { partsOf, type Address } from '../../../protocol/address.js';
import type { Announcement } from '../../../protocol/envelope.js';
import type { NatsBackend } from '../../../runtime/nats/backend.js';
import { subjectsOf } from '../../host/subjects.js';
import { readReport } from '../gaia/report.js';
import { readScenarioRun } from '../nm2/report.js';
import type { Runs } from '../runs/runs.js';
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
  const { runId } = listing.header;
  const label = labelOf(listing.header);
  const subjects = subjectsOf(benchmarkOf(listing.scope));

  if (topic === TOPICS.progress) {
    const task = TaskProgress.parse(body);
    metrics.tasks.inc({ status: task.status });
    broker.signal(subjects.progress(runId), toBytes({ ...task, label }));
  }
  if (topic === TOPICS.ended) {
    const { versions, figures } = await conclusionOf(runs, listing);
    broker.signal(subjects.done(runId), firstThatFits(versions, broker.maxPayload));
    log.info({ run_id: runId, ...figures, label }, 'a run has ended');
  }
  await broker.connection.flush();
}

function toBytes(value: unknown): Buffer {
  return Buffer.from(JSON.stringify(value));
}

/** The report, then versions of it without its lists, and what the log says of it. */
async function conclusionOf(
  runs: Runs,
  listing: RunListing,
): Promise<{ versions: object[]; figures: object }> {
  if (isRunOf('nm2', listing)) {
    const { summary } = await readScenarioRun(runs, listing);
    const settings = { ...summary.settings, scenarios: undefined };
    const versions = [summary, { ...summary, scenarios: undefined, settings }];
    return { versions, figures: { finished: summary.finished, total: listing.header.jobs } };
  }
  const report = await readReport(runs, listing as RunListing<SettingsOf['gaia']>);
  const { finished, total, correct } = report;
  const brief = { ...report, tasks: undefined };
  const settings = { ...report.settings, task_ids: undefined };
  const versions = [report, brief, { ...brief, since_last_run: undefined, settings }];
  return { versions, figures: { finished, total, correct } };
}

function firstThatFits(versions: object[], maxBytes: number): Buffer {
  return toBytes(
    versions.find((version) => toBytes(version).length <= maxBytes) ?? versions.at(-1),
  );
}
