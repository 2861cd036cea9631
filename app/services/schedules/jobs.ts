import { clip } from '../../../agent/text/clip.js';
import { lazy } from '../../../agent/tools/lazy.js';
import { refTo } from '../../../protocol/contract.js';
import { InputError, messageOf } from '../../../protocol/errors.js';
import type { Job } from '../../../protocol/organiser/records.js';
import { skillContract, type Catalogue, type SkillResult } from '../../../protocol/skills.js';
import type { EmbeddedBackend } from '../../../runtime/embedded/backend.js';
import { AlreadyClaimed } from '../../../runtime/embedded/claims.js';
import { AskFailed, Suspended } from '../../../runtime/errors.js';
import type { Assistant } from '../assistant/assistant.js';
import { jobScopeName, type Agendas, type UserAgenda } from './agendas.js';
import type { Agents } from './agents.js';
import type { OrganiserWriter } from './organiser.js';

/** Each has a thread, since each folder may have its own settings. */
const MAX_JOBS_AT_ONCE = 20;
const RETRY_MS = { first: 30_000, longest: 3_600_000 };
const MAX_RESULT_CHARS = 19_000;

type Ending = Pick<SkillResult, 'isDone' | 'text'>;

interface Setting {
  assistant: Assistant;
  /** Claimed by that assistant. */
  scope: string;
  catalogue: Catalogue;
  signal: AbortSignal;
}

/** Begins or resumes a job, or returns its stored result. Throws `Suspended` if it must wait. */
async function runJob(job: Job, setting: Setting): Promise<Ending> {
  const { assistant, scope, catalogue, signal } = setting;
  const { user, folder, writeScope, config, task } = job;
  const origin = { kind: job.kind, id: String(job.id) };
  const place = { user, folder, writeScope, config, catalogue, origin };
  const jobContext = await assistant.contextIn(scope, { ...place, unapproved: 'wait' });
  // Nobody has just said this, so it may add no further schedule or preference unasked.
  const call = { site: jobContext, task, skill: catalogue.root, followsToolOutput: true };
  const to = refTo(skillContract, scope, `run-${job.run}`);
  try {
    return await assistant.askSkill(to, call, signal);
  } catch (error) {
    // A journal that no longer fits the code will not fit it later either.
    const isHopeless = error instanceof Suspended && error.reason === 'replay';
    if (!(error instanceof AskFailed || isHopeless)) throw error;
    // A cancellation has to reach every sub-agent before their journals go.
    if (signal.aborted) await assistant.runtime.idle();
    return { isDone: false, text: error.message };
  }
}

interface Parts {
  backend: EmbeddedBackend;
  agendas: Agendas;
  writer: OrganiserWriter;
  maxJobs?: number;
  agentsOf(job: Job): Promise<Agents>;
  now(): number;
  warn(warning: string): void;
  /** Runs while a job still counts as the cause of what it did. */
  beforeEnd(job: Job): Promise<void>;
}

/** A job, the scope of its organiser, and the name of its own scope. */
interface Assignment {
  job: Job;
  organiser: string;
  name: string;
}

/** A job that is suspended can be resumed, and one that is cancelled cannot. */
interface Controls {
  cancel: AbortController;
  putAside: AbortController;
}

/** Takes stored jobs to their end. A job's claim keeps every other server from it. */
export class Jobs {
  private readonly active = new Map<string, Controls & { done: Promise<void> }>();
  private readonly retries = new Map<string, { at: number; pause: number }>();
  private isClosed = false;

  constructor(private readonly parts: Parts) {}

  /**
   * Starts what nobody works on, and cancels what is no longer wanted. It waits for no job.
   * The jobs named in `waiting` wait for an approval, so they give way to any that can work.
   */
  review(agendas: UserAgenda[], waiting: Set<string>): void {
    const { maxJobs = MAX_JOBS_AT_ONCE } = this.parts;
    const assignments = agendas.flatMap(({ scope, jobs }) =>
      jobs.map((job) => ({ job, organiser: scope, name: jobScopeName(scope, job.id) })),
    );
    const wanted = new Set(assignments.filter(({ job }) => isOpen(job)).map(({ name }) => name));
    for (const [name, { cancel }] of this.active) if (!wanted.has(name)) cancel.abort();
    for (const name of this.retries.keys()) if (!wanted.has(name)) this.retries.delete(name);

    let lacksRoom = false;
    for (const assignment of assignments.filter(({ name }) => this.isFree(name))) {
      if (!isOpen(assignment.job)) this.start(assignment);
      else if (waiting.has(assignment.name)) continue;
      else if (this.active.size < maxJobs) this.start(assignment);
      else lacksRoom = true;
    }
    if (lacksRoom) for (const name of waiting) this.active.get(name)?.putAside.abort();
  }

  /** Jobs are suspended, and the next server resumes them. */
  async close(): Promise<void> {
    this.isClosed = true;
    const active = [...this.active.values()];
    for (const { putAside } of active) putAside.abort();
    await Promise.all(active.map(({ done }) => done));
  }

  private isFree(name: string): boolean {
    if (this.isClosed || this.active.has(name)) return false;
    if ((this.retries.get(name)?.at ?? 0) > this.parts.now()) return false;
    return !this.parts.backend.claims.isInUse(name);
  }

  private start(assignment: Assignment): void {
    const controls = { cancel: new AbortController(), putAside: new AbortController() };
    const done = this.work(assignment, controls)
      .catch(async (error: unknown) => {
        if (!controls.putAside.signal.aborted) await this.putOff(assignment, error);
      })
      .catch((error: unknown) => this.parts.warn(messageOf(error)))
      .finally(() => this.active.delete(assignment.name));
    this.active.set(assignment.name, { ...controls, done });
  }

  private async work(assignment: Assignment, controls: Controls): Promise<void> {
    try {
      if (isOpen(assignment.job)) await this.run(assignment, controls);
    } catch (error) {
      if (error instanceof InputError) {
        await this.end(assignment, { isDone: false, text: error.message });
      } else if (!controls.cancel.signal.aborted) {
        throw error;
      }
    }
    await this.clear(assignment);
  }

  private async run(assignment: Assignment, { cancel, putAside }: Controls): Promise<void> {
    const { job, name } = assignment;
    const { user, catalogue } = await this.parts.agentsOf(job);
    const { Assistant } = await import('../assistant/assistant.js');
    const assistant = await Assistant.open(user, { warn: (text) => this.parts.warn(text) });
    const close = lazy(() => assistant.close());
    try {
      const scope = await assistant.backend.scopes.claim(name);
      // Another server may have finished it before the claim was won.
      const stored = await this.stored(assignment);
      if (putAside.signal.aborted || stored?.run !== job.run || !isOpen(stored)) return;
      // A failure to close is thrown below.
      putAside.signal.addEventListener('abort', () => void close().catch(() => {}));
      const ending = await runJob(job, { assistant, scope, catalogue, signal: cancel.signal });
      if (!cancel.signal.aborted) await this.end(assignment, ending);
    } finally {
      await close();
    }
  }

  private async end({ job, organiser }: Assignment, { isDone, text }: Ending): Promise<void> {
    const { agendas, writer } = this.parts;
    await this.parts.beforeEnd(job);
    const { nextAfter } = await import('../../../actors/organiser/time/timing.js');
    const trigger = (await agendas.of(organiser)).triggers.find(({ id }) => id === job.id);
    if (!trigger) return;
    const { when } = trigger;
    const next = when.kind === 'event' ? undefined : nextAfter(when, this.parts.now());
    const result = { isDone, text: clip(text, MAX_RESULT_CHARS), next };
    await writer.change(organiser, { type: 'job-ended', id: job.id, run: job.run, ...result });
  }

  /** Erases the journal of a job that has ended, and then the job. */
  private async clear(assignment: Assignment): Promise<void> {
    const { job, organiser, name } = assignment;
    const { backend } = this.parts;
    const { approvals } = this.parts.writer;
    let scope = await backend.scopes.claim(name);
    try {
      const stored = await this.stored(assignment);
      if (stored && (stored.run !== job.run || isOpen(stored))) return;
      const waits = (await approvals.pending()).some((approval) => approval.scope === scope);
      if (waits) await approvals.withdraw(scope);
      scope = await backend.scopes.renew(scope);
      if (!stored) return;
      await this.parts.writer.change(organiser, { type: 'job-cleared', id: job.id, run: job.run });
    } finally {
      await backend.claims.release(scope);
    }
  }

  private async putOff({ job, organiser, name }: Assignment, error: unknown): Promise<void> {
    if (error instanceof AlreadyClaimed) return;
    const last = this.retries.get(name)?.pause;
    const pause = last ? Math.min(2 * last, RETRY_MS.longest) : RETRY_MS.first;
    this.retries.set(name, { at: this.parts.now() + pause, pause });
    const cause = clip(messageOf(error), MAX_RESULT_CHARS);
    await this.parts.writer.change(organiser, {
      type: 'job-delayed',
      id: job.id,
      run: job.run,
      cause,
    });
  }

  private async stored({ job, organiser }: Assignment): Promise<Job | undefined> {
    return (await this.parts.agendas.of(organiser)).jobs.find(({ id }) => id === job.id);
  }
}

function isOpen({ state }: Job): boolean {
  return state !== 'ended';
}
