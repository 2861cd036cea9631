import { usedUntilFailure } from '../../agent/loop/paid.js';
import { partsOf, type Address } from '../../protocol/address.js';
import { refTo, type ActorRef } from '../../protocol/contract.js';
import type { Finished, Outcome } from '../../protocol/envelope.js';
import {
  libraryOf,
  Reflection,
  reflectionContract,
  timerContract,
  type Lesson,
  type Proposal,
  type ReflectionRequest,
} from '../../protocol/heuristics.js';
import { addUsage, type UsageByTier } from '../../protocol/usage.js';
import type { ActorContext } from '../../runtime/actor.js';
import { lessonOf, withoutLeaks, type AnsweredTask } from './lessons.js';
import type { LearningTarget } from './messages.js';

/** The prefix of this file's message tags and keys. */
const PREFIX = 'learning/';
const OPEN = `${PREFIX}open/`;

/** Past this backlog tasks are not reflected on, so that a dead memory node's queue stays short. */
const MAX_OPEN = 1000;
const LESSONS_PER_MESSAGE = 200;

/** How long a run's end waits for the next reflection, and then for the library. */
const WAIT_SECONDS = { least: 10, most: 120, timesSlowest: 2, library: 5 };

const TOO_LATE = 'No reflection came in time. Is the cheap model or the memory role down?';

/** What a run's learning keeps between two of its driver's messages. */
export interface LearningState {
  /** Reflections that are out. */
  open: number;
  reflected: number;
  /** Answered tasks on which no model reflected, and the latest cause. */
  missed: number;
  lastError: string | null;
  proposed: number;
  refused: number;
  usage: UsageByTier;
  /** The longest that a task or a reflection has taken. */
  slowestSeconds: number;
  /** Of the messages to the library: those sent, asked about, and no longer waited for. */
  told: number;
  asked: number;
  settled: number;
  timer: TimerState;
  reflectedBeforeTimer: number;
}

export function newLearningState(): LearningState {
  return {
    open: 0,
    reflected: 0,
    missed: 0,
    lastError: null,
    proposed: 0,
    refused: 0,
    usage: {},
    slowestSeconds: 0,
    told: 0,
    asked: 0,
    settled: 0,
    timer: { count: 0, messageId: null },
    reflectedBeforeTimer: 0,
  };
}

export interface TimerState {
  /** Counts how often it was set, so that a late message from an earlier timer is ignored. */
  count: number;
  messageId: string | null;
}

interface OpenReflection {
  job: number;
  messageId: string;
  lesson: Lesson;
}

/** What `Learning` needs from the run. */
interface RunAccess {
  /** The true answer, if there is one, and the given answer. They never leave the driver. */
  answersOf(job: number): Promise<string[]>;
  /** Whether the run's set has a rule that says the same. */
  hasRuleLike(text: string): boolean;
  account(spender: Address, usage: UsageByTier): Promise<void>;
}

/** Has each answered task reflected on, and hands its lesson to the library. It never waits. */
export class Learning {
  private readonly timer: Timer;

  constructor(
    private readonly context: ActorContext,
    private readonly target: LearningTarget,
    private readonly state: LearningState,
    private readonly run: RunAccess,
  ) {
    this.timer = new Timer(context, `${PREFIX}timer`, state.timer);
  }

  static owns({ tag }: Finished): boolean {
    return tag.startsWith(PREFIX);
  }

  reflectOn(answered: AnsweredTask): void {
    const { job, task, coordinator, correct, seconds } = answered;
    const { context, target, state } = this;
    if (state.open >= MAX_OPEN) return this.miss(`${MAX_OPEN} reflections were already waiting.`);
    const request = { task: coordinator, question: task.question, correct, payer: context.self };
    const messageId = context.tell(`${PREFIX}reflection/${job}`, this.reflector(job), request, {
      notify: true,
      needs: target.needs,
    });
    const lesson = lessonOf(answered, target);
    context.keyspace.set(OPEN + job, { job, messageId, lesson } satisfies OpenReflection);
    state.open++;
    state.slowestSeconds = Math.max(state.slowestSeconds, seconds);
  }

  async receive({ tag, outcome }: Finished): Promise<void> {
    const { state } = this;
    const [kind, text] = tag.slice(PREFIX.length).split('/');
    const number = Number(text);
    if (kind === 'reflection') await this.receiveReflection(number, outcome);
    if (kind === 'library') state.settled = Math.max(state.settled, number);
    if (kind === 'timer' && this.timer.hasFired(number)) await this.stopWaiting();
  }

  /** Call it when nothing else keeps the run from ending. If not done, it sets a timeout. */
  isDone(): boolean {
    const { state } = this;
    if (state.open > 0) {
      const { least, most, timesSlowest } = WAIT_SECONDS;
      if (!this.timer.isSet) state.reflectedBeforeTimer = state.reflected;
      this.timer.set(Math.min(Math.max(least, timesSlowest * state.slowestSeconds), most));
      return false;
    }
    if (state.settled === state.told) {
      this.timer.clear();
      return true;
    }
    if (state.asked < state.told) this.askLibrary();
    this.timer.set(WAIT_SECONDS.library);
    return false;
  }

  /** Waits for nothing more. The tasks' outcomes are still counted, once the library is served. */
  async abandon(): Promise<void> {
    await this.dropReflections('The run was cancelled.');
    this.state.settled = this.state.told;
  }

  /** A new start gives the run more to do, so the wait for its end is over. */
  restart(): void {
    this.timer.clear();
  }

  private async receiveReflection(job: number, outcome: Outcome): Promise<void> {
    const { context, state } = this;
    const reflection = outcome.kind === 'replied' ? Reflection.parse(outcome.value) : undefined;
    const { address } = this.reflector(job);
    const { usage } = reflection ?? (await usedUntilFailure(context, 'reflection', address));
    state.usage = addUsage(state.usage, usage);
    await this.run.account(address, usage);
    const open = await context.keyspace.get<OpenReflection>(OPEN + job);
    if (!open) return;
    context.keyspace.delete(OPEN + job);
    state.open--;

    if (reflection && reflection.error === undefined) {
      state.reflected++;
      state.slowestSeconds = Math.max(state.slowestSeconds, reflection.seconds);
    } else {
      this.miss(reflection?.error ?? (outcome.kind === 'failed' ? outcome.cause : 'Cancelled.'));
    }
    const proposals = await this.withoutAnswers(job, reflection?.proposals ?? []);
    this.sendLessons([{ ...open.lesson, proposals }]);
  }

  private async withoutAnswers(job: number, proposals: Proposal[]): Promise<Proposal[]> {
    if (proposals.length === 0) return [];
    const kept = withoutLeaks(proposals, await this.run.answersOf(job));
    this.state.proposed += proposals.length;
    this.state.refused += proposals.length - kept.length;
    return kept.map((proposal) => ({ ...proposal, isRepeat: this.run.hasRuleLike(proposal.rule) }));
  }

  private async stopWaiting(): Promise<void> {
    const { state } = this;
    if (state.open === 0) state.settled = state.told;
    else if (state.reflected === state.reflectedBeforeTimer) await this.dropReflections(TOO_LATE);
  }

  private async dropReflections(cause: string): Promise<void> {
    const { keyspace, cancel } = this.context;
    const lessons: Lesson[] = [];
    for (const [key, { job, messageId, lesson }] of await keyspace.list<OpenReflection>(OPEN)) {
      cancel(this.reflector(job).address, messageId);
      keyspace.delete(key);
      lessons.push(lesson);
      this.miss(cause);
    }
    this.state.open = 0;
    while (lessons.length > 0) this.sendLessons(lessons.splice(0, LESSONS_PER_MESSAGE));
  }

  private miss(cause: string): void {
    this.state.missed++;
    this.state.lastError = cause;
  }

  private sendLessons(all: Lesson[]): void {
    const lessons = all.filter(
      ({ correct, proposals }) => correct !== null || proposals.length > 0,
    );
    if (lessons.length === 0) return;
    const name = `${PREFIX}lessons/${++this.state.told}`;
    this.context.tell(name, libraryOf(this.target.library), { type: 'learn', lessons });
  }

  /** The library works in order, so when it has handled this it has handled all before. */
  private askLibrary(): void {
    const { context, target, state } = this;
    this.timer.clear();
    state.asked = state.told;
    const nothing = { type: 'learn' as const, lessons: [] };
    context.tell(`${PREFIX}library/${state.told}`, libraryOf(target.library), nothing, {
      notify: true,
    });
  }

  private reflector(job: number): ActorRef<ReflectionRequest> {
    return refTo(reflectionContract, partsOf(this.context.self).scope, String(job));
  }
}

/** Has a `Finished` message with the tag `<tag>/<number>` sent to this actor after a while. */
class Timer {
  constructor(
    private readonly context: ActorContext,
    private readonly tag: string,
    private readonly state: TimerState,
  ) {}

  get isSet(): boolean {
    return this.state.messageId !== null;
  }

  /** Leaves a running timer as it is. */
  set(seconds: number): void {
    if (this.isSet) return;
    const name = `${this.tag}/${++this.state.count}`;
    this.state.messageId = this.context.tell(name, this.actor(), seconds, { notify: true });
  }

  clear(): void {
    const { messageId } = this.state;
    if (messageId !== null) this.context.cancel(this.actor().address, messageId);
    this.state.messageId = null;
  }

  /** Whether the message with this number ends the running timer. */
  hasFired(number: number): boolean {
    if (!this.isSet || number !== this.state.count) return false;
    this.state.messageId = null;
    return true;
  }

  private actor(): ActorRef<number> {
    return refTo(timerContract, partsOf(this.context.self).scope, 'run');
  }
}
