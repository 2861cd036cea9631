import { partsOf, type Address } from '../../protocol/address.js';
import { balanceQuery, type Balance } from '../../protocol/allowance.js';
import type { Finished, Outcome } from '../../protocol/envelope.js';
import { TaskResult } from '../../protocol/task.js';
import { addUsage, costOf, subtractUsage, type UsageByTier } from '../../protocol/usage.js';
import {
  defineActor,
  defineQuery,
  type Actor,
  type ActorContext,
  type Keyspace,
} from '../../runtime/actor.js';
import { cachedFileReader } from '../../runtime/file-cache.js';
import {
  driverContract,
  Plan,
  PROGRESS_TOPIC,
  type DriverMessage,
  type RunHeader,
  type Start,
  type TaskProgress,
} from './messages.js';
import { coordinatorOf, jobCount, KEYS, trialOf, type JobState, type Progress } from './state.js';
import { describeTrial, NO_EFFORT } from './trial.js';

export type Scorer = (answer: string, truth: string) => boolean;

const NO_PROGRESS = { nextJob: 0, rerunsQueued: 0, rerunsSent: 0, out: 0, usage: {} };

const readPlan = cachedFileReader((content) => Plan.parse(content));

/** Keeps a window of a run's jobs out, scores what comes back, and holds the cost cap. */
export function createDriver(isCorrect: Scorer): Actor<DriverMessage, null> {
  return defineActor({
    ...driverContract,
    longLived: true,
    queries: [
      defineQuery({
        ...balanceQuery,
        answer: async (_, { keyspace }) => balanceOf(await keyspace.get<Progress>(KEYS.progress)),
      }),
    ],

    async receive(message, context): Promise<null> {
      if (message.type === 'start') await storeStart(message, context.keyspace);
      const run = await Run.load(context, isCorrect);
      if (message.type === 'start' && message.rerunFailed) await run.queueFailedJobs();
      if (message.type === 'spent') await run.account(message.task, message.usage);
      if (message.type === 'finished') await run.receiveResult(message);
      await run.fillWindow();
      run.save();
      return null;
    },
  });
}

function balanceOf(progress: Progress | undefined): Balance {
  if (!progress || progress.maxCost === null) return 'unlimited';
  const cost = costOf(progress.usage, progress.prices);
  // A cost that cannot be known cannot be kept under a cap.
  return cost !== null && cost < progress.maxCost ? 'open' : 'exhausted';
}

/** The first start fixes the header. Every start sets the terms. */
async function storeStart({ header, terms }: Start, keyspace: Keyspace): Promise<void> {
  const earlier = await keyspace.get<Progress>(KEYS.progress);
  if (!earlier) keyspace.set(KEYS.header, header);
  keyspace.set(KEYS.progress, { ...(earlier ?? NO_PROGRESS), ...terms } satisfies Progress);
}

function resultOf(outcome: Outcome): TaskResult {
  if (outcome.kind === 'replied') return TaskResult.parse(outcome.value);
  const error = outcome.kind === 'failed' ? outcome.cause : 'The task was cancelled.';
  return { kind: 'failed', error, failSafe: false, ...NO_EFFORT };
}

/** A run's state while the driver handles one message. */
class Run {
  private constructor(
    private readonly context: ActorContext,
    private readonly isCorrect: Scorer,
    private readonly plan: Plan,
    private readonly progress: Progress,
  ) {}

  static async load(context: ActorContext, isCorrect: Scorer): Promise<Run> {
    const [header, progress] = await Promise.all([
      context.keyspace.get<RunHeader>(KEYS.header),
      context.keyspace.get<Progress>(KEYS.progress),
    ]);
    if (!header || !progress) throw new Error('The run has not been started');
    return new Run(context, isCorrect, await readPlan(context.files, header.plan), progress);
  }

  save(): void {
    this.context.keyspace.set(KEYS.progress, this.progress);
  }

  async queueFailedJobs(): Promise<void> {
    const { keyspace } = this.context;
    const states = (await keyspace.list<JobState>(KEYS.jobs)).map(([, state]) => state);
    const failed = states.filter(({ result }) => result?.kind === 'failed');
    for (const { job, attempt } of failed.sort((left, right) => left.job - right.job)) {
      const again: JobState = { job, attempt: attempt + 1 };
      keyspace.set(KEYS.job(job), again);
      keyspace.set(KEYS.rerun(this.progress.rerunsQueued++), again);
    }
  }

  async account(task: Address, usage: UsageByTier): Promise<void> {
    const { keyspace } = this.context;
    const known = (await keyspace.get<UsageByTier>(KEYS.spent(task))) ?? {};
    this.progress.usage = addUsage(subtractUsage(this.progress.usage, known), usage);
    keyspace.set(KEYS.spent(task), usage);
  }

  async receiveResult({ tag, outcome }: Finished): Promise<void> {
    const [job = 0, attempt = 1] = tag.split('.').map(Number);
    const result = resultOf(outcome);
    const { address } = coordinatorOf(this.scope, { job, attempt });
    if (outcome.kind === 'replied') await this.account(address, result.usage);
    this.progress.out--;
    this.record({ job, attempt, result });
  }

  async fillWindow(): Promise<void> {
    while (this.progress.out < this.progress.window) {
      const state = await this.takeNextJob();
      if (!state) return;
      this.sendOut(state);
    }
  }

  private get scope(): string {
    return partsOf(this.context.self).scope;
  }

  private async takeNextJob(): Promise<JobState | undefined> {
    const { progress, context } = this;
    if (progress.rerunsSent < progress.rerunsQueued) {
      const key = KEYS.rerun(progress.rerunsSent++);
      const state = await context.keyspace.get<JobState>(key);
      context.keyspace.delete(key);
      return state;
    }
    return progress.nextJob < jobCount(this.plan)
      ? { job: progress.nextJob++, attempt: 1 }
      : undefined;
  }

  private sendOut(state: JobState): void {
    const { question, level, attachment, skip } = trialOf(this.plan, state.job).task;
    if (skip) {
      return this.record({
        ...state,
        result: { kind: 'answered', answer: '', failSafe: false, ...NO_EFFORT },
      });
    }
    const assignment = {
      question,
      level,
      attachment,
      profile: this.plan.profile,
      payer: this.context.self,
    };
    const tag = `${state.job}.${state.attempt}`;
    this.context.tell(tag, coordinatorOf(this.scope, state), assignment, { notify: true });
    this.progress.out++;
  }

  private record(ended: JobState & { result: TaskResult }): void {
    const { job, result } = ended;
    const { task, trial } = trialOf(this.plan, job);
    const isRight = (truth: string): boolean =>
      result.kind === 'answered' && this.isCorrect(result.answer, truth);
    const state = { ...ended, correct: task.truth === null ? null : isRight(task.truth) };
    this.context.keyspace.set(KEYS.job(job), state);

    const described = describeTrial({ task, state, effort: result }, this.progress.prices);
    const progress: TaskProgress = { task_id: task.id, level: task.level, trial, ...described };
    this.context.announce(PROGRESS_TOPIC, progress);
  }
}
