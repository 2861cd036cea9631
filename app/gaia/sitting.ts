import { BroadcastChannel } from 'node:worker_threads';
import {
  driverOf,
  PROGRESS_TOPIC,
  TaskProgress,
  type RunHeader,
  type Start,
} from '../../benchmarks/driver/messages.js';
import { listingOf, type StoredRun } from '../../benchmarks/driver/stored-run.js';
import { storePlan } from '../../benchmarks/gaia/plan.js';
import { formatCost } from '../../benchmarks/report/format.js';
import { addCost } from '../../benchmarks/report/trials.js';
import { coordinatorContract } from '../../protocol/task.js';
import { Suspended, type Suspension } from '../../runtime/errors.js';
import type { RuntimeEvent } from '../../runtime/router/router.js';
import { Runtime } from '../../runtime/runtime.js';
import type { Progress } from '../cli/display/progress.js';
import type { RunSoFar } from '../cli/display/tally.js';
import { pricesOf } from '../settings/models.js';
import { VERSION } from '../version.js';
import { RETRY_CHANNEL, type WorkerSettings } from '../worker-settings.js';
import type { ModelChoice } from './model-choice.js';
import type { PreparedRun } from './prepare.js';
import { refuseChangedSettings, type ClaimedRun } from './resume.js';
import type { Runs } from './runs.js';

const TASKS = coordinatorContract.role;

/** One task can meet a server error of its own. When the next does too, the endpoint is down. */
const OUTAGES_IN_A_ROW_TO_STOP = 2;

/** Others may go on after these: each task meets the cost cap itself, when its paid call is stored. */
const REASONS_OF_ONE_TASK = ['cost', 'replay', 'outage'];

const RETRY_NOTE_INTERVAL_MS = 10_000;
const RUNNING_COUNT_INTERVAL_MS = 200;

export interface SittingOptions extends ClaimedRun {
  runs: Runs;
  prepared: PreparedRun;
  model: ModelChoice;
  workspaces: string;
  concurrency: number;
  workers: number;
  maxCost?: number;
  rerunFailed: boolean;
  /** Stops the run cleanly. */
  signal: AbortSignal;
  showProgress(run: RunSoFar): Progress;
}

/** One process's turn at a run: it starts or resumes it, and works until it ends or has to stop. */
export class Sitting {
  private readonly runtime: Runtime;
  private progress: Progress | undefined;
  private stop: Suspension | undefined;
  private isStopping = false;
  private outagesInARow = 0;

  constructor(private readonly options: SittingOptions) {
    const { runs, model, prepared, workspaces, concurrency } = options;
    const settings: WorkerSettings = {
      endpoints: model.tiers,
      tools: prepared.tools.settings,
      workspaces,
    };
    this.runtime = new Runtime({
      backend: runs.backend,
      workers: {
        entry: new URL('../worker.js', import.meta.url),
        settings,
        threads: options.workers,
      },
      concurrency: { [TASKS]: concurrency },
      onEvent: (event) => this.observe(event),
    });
  }

  /** Returns why work was left undone, if any was. */
  async run(): Promise<Suspension | undefined> {
    const { signal } = this.options;
    const interrupt = (): void =>
      this.halt({ reason: 'interrupted', message: 'Stopped on request.' });
    signal.addEventListener('abort', interrupt);
    if (signal.aborted) interrupt();
    try {
      await this.start();
      await this.work();
    } catch (error) {
      if (!(error instanceof Suspended)) throw error;
      this.halt(error.suspension);
    } finally {
      signal.removeEventListener('abort', interrupt);
      await this.runtime.close();
      this.progress?.close();
    }
    return this.stop;
  }

  /** No task runs until the driver has taken in what a crash left, and has this sitting's terms. */
  private async start(): Promise<void> {
    const { runs, scope, prepared, model, concurrency, maxCost = null, rerunFailed } = this.options;
    this.runtime.pause(TASKS);
    await this.recover();

    const listing = listingOf(runs.backend, scope);
    if (listing) refuseChangedSettings(listing.header, prepared.settings);
    const header = listing?.header ?? (await this.newHeader());
    const earlier = listing && (await runs.open(listing));
    this.showProgress(header, earlier);

    const driver = driverOf(scope);
    // Without a cap, tasks report their usage only when they finish.
    const unreported = maxCost === null ? [] : (earlier?.unreportedUsage() ?? []);
    await Promise.all(
      unreported.map((spent) => this.runtime.tell(driver, { type: 'spent', ...spent })),
    );
    // Twice the concurrency, so that a freed slot never waits for the driver.
    const terms = { window: 2 * concurrency, maxCost, prices: pricesOf(model.tiers) };
    await this.runtime.ask(driver, { type: 'start', header, terms, rerunFailed } satisfies Start);
    await this.runtime.idle();
  }

  private async work(): Promise<void> {
    if (this.isStopping) return;
    const retries = this.noteRetries();
    const count = (): void => this.progress?.setRunning(this.runtime.runningCount(TASKS));
    const counting = setInterval(count, RUNNING_COUNT_INTERVAL_MS);
    try {
      this.runtime.unpause(TASKS);
      await this.recover();
    } finally {
      clearInterval(counting);
      retries.close();
    }
  }

  private recover(): Promise<void> {
    this.options.runs.backend.delivery.recover(this.options.scope);
    return this.runtime.idle();
  }

  private async newHeader(): Promise<RunHeader> {
    const { runs, runId, scope, model } = this.options;
    const { tasks, profile, settings } = this.options.prepared;
    const { repeat } = settings;
    const plan = await storePlan((bytes) => runs.backend.files.put(scope, bytes), {
      tasks,
      repeat,
      profile,
    });
    const startedAt = new Date().toISOString();
    return {
      runId,
      startedAt,
      version: VERSION,
      label: model.label,
      settings,
      jobs: tasks.length * repeat,
      plan,
    };
  }

  private showProgress({ runId, label, jobs }: RunHeader, earlier: StoredRun | undefined): void {
    const { maxCost, model, rerunFailed } = this.options;
    const finishedBefore = (earlier?.finishedTrials() ?? []).filter(
      ({ status }) => !(rerunFailed && status === 'failed'),
    );
    // A task that is half done adds all of its cost when it finishes.
    const spentBefore = model.tiers.agent.prices
      ? finishedBefore.map(({ cost_usd }) => cost_usd).reduce(addCost, 0)
      : null;
    this.progress = this.options.showProgress({
      runId,
      label,
      total: jobs,
      finishedBefore,
      spentBefore,
      maxCost,
    });
    const opening = earlier
      ? `Resuming run ${runId}: ${finishedBefore.length} of ${jobs} done.`
      : `Starting run ${runId}: ${jobs} to do.`;
    this.progress.note(opening);
  }

  private observe(event: RuntimeEvent): void {
    if (event.kind === 'announced' && event.topic === PROGRESS_TOPIC) {
      this.outagesInARow = 0;
      this.progress?.taskFinished(TaskProgress.parse(event.body));
    }
    if (event.kind === 'restarted')
      this.progress?.note(`Restarting ${event.address}. ${event.cause}`);
    if (event.kind === 'suspended' && event.reason !== 'paused') this.weigh(event);
  }

  private weigh({ reason, message }: Suspension): void {
    const capReached = `The cost cap of ${formatCost(this.options.maxCost ?? null)} was reached.`;
    const suspension = { reason, message: reason === 'cost' ? capReached : message };
    const isEndpointDown = reason === 'outage' && ++this.outagesInARow >= OUTAGES_IN_A_ROW_TO_STOP;
    if (isEndpointDown || !REASONS_OF_ONE_TASK.includes(reason)) this.halt(suspension);
    else this.stop ??= suspension;
  }

  private halt(suspension: Suspension): void {
    if (this.isStopping) return;
    this.isStopping = true;
    this.stop = suspension;
    this.runtime.pause(TASKS);
  }

  private noteRetries(): BroadcastChannel {
    const channel = new BroadcastChannel(RETRY_CHANNEL);
    let lastNoted = -Infinity;
    channel.onmessage = (message) => {
      if (performance.now() - lastNoted < RETRY_NOTE_INTERVAL_MS) return;
      lastNoted = performance.now();
      this.progress?.note((message as { data: string }).data);
    };
    return channel;
  }
}
