import { usedUntilFailure } from '../../../agent/loop/paid.js';
import { partsOf, type Address } from '../../../protocol/address.js';
import { refTo, type ActorRef } from '../../../protocol/contract.js';
import type { Finished, Outcome } from '../../../protocol/envelope.js';
import {
  libraryOf,
  Reflection,
  reflectionContract,
  type Lesson,
  type Proposal,
  type ReflectionRequest,
} from '../../../protocol/heuristics.js';
import { addUsage, type UsageByTier } from '../../../protocol/usage.js';
import type { ActorContext } from '../../../runtime/actor.js';
import { lessonOf, withoutLeaks, type AnsweredTask } from './lessons.js';
import type { Course, LearningState } from './state.js';
import { Timer } from './timer.js';

/** Starts each tag and key of the learning's own. */
const OWN = 'learning/';
const OPEN = `${OWN}open/`;

/** Past this backlog a task teaches nothing, so that a dead memory node's queue stays short. */
const MAX_OPEN = 1000;
const LESSONS_PER_MESSAGE = 200;

/** How long a run's end waits for the next reflection, and then for the library. */
const PATIENCE_SECONDS = { least: 10, most: 120, timesSlowest: 2, library: 5 };

const TOO_LATE = 'No reflection came in time. Is the cheap model or the memory role down?';

interface OpenReflection {
  job: number;
  messageId: string;
  lesson: Lesson;
}

/** What the learning needs of its run. */
interface Learner {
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
    private readonly course: Course,
    private readonly state: LearningState,
    private readonly run: Learner,
  ) {
    this.timer = new Timer(context, `${OWN}timer`, state.timer);
  }

  static owns({ tag }: Finished): boolean {
    return tag.startsWith(OWN);
  }

  reflectOn(answered: AnsweredTask): void {
    const { job, task, coordinator, correct, seconds } = answered;
    const { context, course, state } = this;
    if (state.open >= MAX_OPEN) return this.miss(`${MAX_OPEN} reflections were already waiting.`);
    const request = { task: coordinator, question: task.question, correct, payer: context.self };
    const messageId = context.tell(`${OWN}reflection/${job}`, this.reflector(job), request, {
      notify: true,
      needs: course.needs,
    });
    const lesson = lessonOf(answered, course);
    context.keyspace.set(OPEN + job, { job, messageId, lesson } satisfies OpenReflection);
    state.open++;
    state.slowestSeconds = Math.max(state.slowestSeconds, seconds);
  }

  async receive({ tag, outcome }: Finished): Promise<void> {
    const { state } = this;
    const [kind, text] = tag.slice(OWN.length).split('/');
    const number = Number(text);
    if (kind === 'reflection') await this.receiveReflection(number, outcome);
    if (kind === 'library') state.settled = Math.max(state.settled, number);
    if (kind === 'timer' && this.timer.hasRung(number)) await this.runOutOfPatience();
  }

  /** Call it whenever nothing else keeps the run from ending. It bounds the wait that it asks for. */
  isDone(): boolean {
    const { state } = this;
    if (state.open > 0) {
      const { least, most, timesSlowest } = PATIENCE_SECONDS;
      if (!this.timer.isSet) state.reflectedBeforeTimer = state.reflected;
      this.timer.set(Math.min(Math.max(least, timesSlowest * state.slowestSeconds), most));
      return false;
    }
    if (state.settled === state.told) {
      this.timer.clear();
      return true;
    }
    if (state.asked < state.told) this.askLibrary();
    this.timer.set(PATIENCE_SECONDS.library);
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
    this.teach([{ ...open.lesson, proposals }]);
  }

  private async withoutAnswers(job: number, proposals: Proposal[]): Promise<Proposal[]> {
    if (proposals.length === 0) return [];
    const kept = withoutLeaks(proposals, await this.run.answersOf(job));
    this.state.proposed += proposals.length;
    this.state.refused += proposals.length - kept.length;
    return kept.map((proposal) => ({ ...proposal, isRepeat: this.run.hasRuleLike(proposal.rule) }));
  }

  private async runOutOfPatience(): Promise<void> {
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
    while (lessons.length > 0) this.teach(lessons.splice(0, LESSONS_PER_MESSAGE));
  }

  private miss(cause: string): void {
    this.state.missed++;
    this.state.lastError = cause;
  }

  private teach(all: Lesson[]): void {
    const lessons = all.filter(
      ({ correct, proposals }) => correct !== null || proposals.length > 0,
    );
    if (lessons.length === 0) return;
    const name = `${OWN}lessons/${++this.state.told}`;
    this.context.tell(name, libraryOf(this.course.library), { type: 'learn', lessons });
  }

  /** The library works in order, so when it has handled this it has handled all before. */
  private askLibrary(): void {
    const { context, course, state } = this;
    this.timer.clear();
    state.asked = state.told;
    const nothing = { type: 'learn' as const, lessons: [] };
    context.tell(`${OWN}library/${state.told}`, libraryOf(course.library), nothing, {
      notify: true,
    });
  }

  private reflector(job: number): ActorRef<ReflectionRequest> {
    return refTo(reflectionContract, partsOf(this.context.self).scope, String(job));
  }
}
