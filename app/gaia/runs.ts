import { randomBytes } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { detailsOf, reportOf, taskReportsOf } from '../../benchmarks/driver/report.js';
import { listingOf, StoredRun, type RunListing } from '../../benchmarks/driver/stored-run.js';
import { writeRunFiles } from '../../benchmarks/gaia/run-files.js';
import type { Changes, Report, Settings } from '../../benchmarks/report/schema.js';
import { changesSince } from '../../benchmarks/report/score.js';
import { scopeOf, splitScope } from '../../protocol/address.js';
import { InputError } from '../../protocol/errors.js';
import { EmbeddedBackend } from '../../runtime/embedded/backend.js';
import type { Home } from '../settings/environment.js';

const CLAIM_PREFIX = 'gaia.';
const RUN_ID = /^\w[\w.-]{0,99}$/;

export function checkRunId(runId: string): void {
  if (RUN_ID.test(runId)) return;
  throw new InputError(
    `${JSON.stringify(runId)} cannot be a run id. Use up to 100 letters, digits, "_", "-" and ".", ` +
      'and start with a letter or digit.',
  );
}

/** Such as `20260131-094500-3fa2`, in UTC. */
export function newRunId(): string {
  const time = new Date().toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-');
  return `${time}-${randomBytes(2).toString('hex')}`;
}

/** The GAIA runs of one home. */
export class Runs {
  private constructor(
    readonly home: Home,
    readonly backend: EmbeddedBackend,
  ) {}

  static async use<Result>(home: Home, work: (runs: Runs) => Promise<Result>): Promise<Result> {
    const backend = await EmbeddedBackend.open(home.store);
    try {
      return await work(new Runs(home, backend));
    } finally {
      await backend.close();
    }
  }

  find(runId: string): RunListing | undefined {
    return RUN_ID.test(runId) ? this.listing(CLAIM_PREFIX + runId) : undefined;
  }

  require(runId: string): RunListing {
    const listing = this.find(runId);
    if (listing) return listing;
    const latest = this.newestFirst()
      .slice(0, 5)
      .map(({ header }) => header.runId);
    const hint = latest.length > 0 ? ` The latest are ${latest.join(', ')}.` : '';
    throw new InputError(`There is no run ${JSON.stringify(runId)} in ${this.home.root}.${hint}`);
  }

  latestWith(settings: Settings): RunListing | undefined {
    return this.newestFirst().find(({ header }) => isDeepStrictEqual(header.settings, settings));
  }

  /** Takes the run for this process and returns its scope. Throws `AlreadyClaimed`. */
  async claim(runId: string, { afresh }: { afresh: boolean }): Promise<string> {
    let scope = await this.backend.claim(CLAIM_PREFIX + runId);
    if (afresh) {
      // Before the renewal, so that no crash can leave an old report beside a new run.
      await rm(this.home.run(runId), { recursive: true, force: true });
      await this.removeEarlierWorkspaces(scope);
      scope = await this.backend.renew(scope);
    }
    await this.removeEarlierWorkspaces(scope);
    return scope;
  }

  open(listing: RunListing): Promise<StoredRun> {
    return StoredRun.open(this.backend, listing);
  }

  /** Writes the run's folder from its journals, and returns its report. */
  async writeReport(runId: string, stoppedBecause: string | null): Promise<Report> {
    const run = await this.open(this.require(runId));
    const report = reportOf(run);
    report.stopped_because = report.finished ? null : stoppedBecause;
    report.since_last_run = await this.changesSinceLastRun(report);
    await writeRunFiles(this.home.run(runId), report, detailsOf(run, report));
    return report;
  }

  /** Against the latest earlier run on the same data that finished some of the same tasks. */
  private async changesSinceLastRun(report: Report): Promise<Changes | null> {
    if (report.correct === null) return null;
    const comparable = this.newestFirst().filter(
      ({ header }) =>
        header.startedAt < report.started_at &&
        header.settings.data_sha256 === report.settings.data_sha256 &&
        header.label === report.label,
    );
    for (const listing of comparable) {
      const tasks = taskReportsOf(await this.open(listing));
      const changes = changesSince({ run_id: listing.header.runId, tasks }, report.tasks);
      if (changes) return changes;
    }
    return null;
  }

  private newestFirst(): RunListing[] {
    return this.backend.claims
      .names(CLAIM_PREFIX)
      .flatMap((name) => this.listing(name) ?? [])
      .sort((left, right) => right.header.startedAt.localeCompare(left.header.startedAt));
  }

  private listing(name: string): RunListing | undefined {
    const scope = this.backend.claims.currentScope(name);
    return scope === undefined ? undefined : listingOf(this.backend, scope);
  }

  private async removeEarlierWorkspaces(scope: string): Promise<void> {
    const { name, generation } = splitScope(scope);
    await rm(join(this.home.workspaces, scopeOf(name, generation - 1)), {
      recursive: true,
      force: true,
    });
  }
}
