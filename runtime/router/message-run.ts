import { setTimeout as delay } from 'node:timers/promises';
import { partsOf } from '../../protocol/address.js';
import {
  cancellationOf,
  type Envelope,
  type Letter,
  type Outcome,
} from '../../protocol/envelope.js';
import { messageOf } from '../../protocol/errors.js';
import type { JournalRecord, RecordOf } from '../../protocol/journal.js';
import { readHistory } from '../backend.js';
import { FENCED, Suspended } from '../errors.js';
import { pageDamaged } from '../store/damage.js';
import {
  bareConclusion,
  type Conclusion,
  type Interruption,
  type JobServices,
} from '../threads/calls.js';
import type { Handling, Thread } from '../threads/thread.js';
import type { JournalWriter } from './journal-writer.js';
import { runQuery, storedDataOf } from './queries.js';
import { Restarts } from './restarts.js';
import type { Router } from './router.js';

const CHECK_MS = 1000;

/** Long enough for a node to restart, or for another to stand in. */
const MAX_UNSERVED_SECONDS = 15;
const MAX_CAUSE_CHARS = 4000;

/** Calls `giveUp` with the cause if an ask is not worth waiting for. Returns what ends the watch. */
function watchAsk(
  ask: { role: string; timeoutSeconds: number; isServed(): boolean },
  giveUp: (cause: string) => void,
): () => void {
  const { role, timeoutSeconds } = ask;
  let lastServedAt = performance.now();

  const deadline = setTimeout(() => {
    end(`The ${role} gave no reply within ${timeoutSeconds} s.`);
  }, timeoutSeconds * 1000);

  const check = setInterval(() => {
    if (ask.isServed()) lastServedAt = performance.now();
    if (performance.now() - lastServedAt < MAX_UNSERVED_SECONDS * 1000) return;
    end(`No live node serves the role ${role} with what this run needs.`);
  }, CHECK_MS);

  function end(cause?: string): void {
    clearTimeout(deadline);
    clearInterval(check);
    if (cause !== undefined) giveUp(cause);
  }
  return () => end();
}

/** Takes one message to its conclusion, through as many restarts as the policy allows. */
export class MessageRun {
  private readonly role: string;
  /** Asks with no reply yet, by step name. */
  private readonly openAsks = new Map<string, RecordOf<'asked'>>();
  /** What ends the watch on each ask that has a timeout. */
  private readonly watches = new Set<() => void>();
  private handling: Handling | undefined;
  private isCancelled = false;
  private lostLease: Suspended | undefined;
  private hasBegun: boolean;
  private appended = 0;

  constructor(
    private readonly router: Router,
    private readonly writer: JournalWriter,
    readonly letter: Letter,
    private records: JournalRecord[],
  ) {
    this.role = partsOf(letter.to).role;
    this.hasBegun = records.length > 0;
    for (const record of records) {
      if (record.type === 'asked') this.openAsks.set(record.name, record);
      if (record.type === 'step') this.openAsks.delete(record.name);
    }
  }

  /** Throws `Suspended` if the message is suspended. */
  async conclude(): Promise<Conclusion> {
    const slot = this.router.slots.forRole(this.role, this.letter.depth);
    const conclusion = await (this.isCancelled ? this.attempts() : slot(() => this.attempts()));
    // A message that took no step begins and ends in one flush.
    void this.begin();
    return conclusion;
  }

  interrupt(interruption: Interruption): void {
    if (interruption.kind === 'cancel') this.isCancelled = true;
    else if (interruption.reason === FENCED) this.lostLease = Suspended.from(interruption);
    this.handling?.interrupt(interruption);
  }

  /** Cancels the children that nobody waits for any more. */
  cancellations(): Envelope[] {
    return [...this.openAsks.values()].map(cancellationOf);
  }

  private async attempts(): Promise<Conclusion> {
    const restarts = new Restarts(this.router.restarts);
    for (;;) {
      const appendedBefore = this.appended;
      try {
        return await (restarts.isSuspect
          ? this.attemptAlone()
          : this.attempt(() => this.router.pool.sharedThread()));
      } catch (error) {
        await this.writer.flushed;
        if (this.isCancelled) return bareConclusion({ kind: 'cancelled' });
        const suspended = error instanceof Suspended ? error : pageDamaged(error);
        if (suspended) throw suspended;
        const cause = messageOf(error).slice(0, MAX_CAUSE_CHARS);
        const waitMs = restarts.afterCrash(error, this.appended > appendedBefore);
        if (waitMs === undefined) return this.giveUp(cause);
        this.router.emit({ kind: 'restarted', address: this.letter.to, cause });
        await delay(waitMs);
        const { journal } = this.router.backend;
        await journal.catchUp(this.letter.to);
        this.records = journal.local.unfinished(this.letter.to);
      }
    }
  }

  private giveUp(cause: string): Conclusion {
    if (!this.letter.vital) return bareConclusion({ kind: 'failed', cause });
    throw new Suspended('crash', `${this.letter.to} keeps crashing: ${cause}`);
  }

  private attemptAlone(): Promise<Conclusion> {
    return this.router.slots.alone(this.letter.depth)(async () => {
      let thread: Thread | undefined;
      try {
        return await this.attempt(() => (thread = this.router.pool.ownThread()));
      } finally {
        thread?.close();
      }
    });
  }

  private async attempt(thread: () => Thread): Promise<Conclusion> {
    if (this.isCancelled) return bareConclusion({ kind: 'cancelled' });
    const obstacle = this.lostLease ?? this.router.whyNotNow(this.letter);
    if (obstacle) throw obstacle;
    this.handling = thread().handle(this.letter, this.records, this.services());
    this.records = [];
    try {
      return await this.handling.conclusion;
    } finally {
      this.handling = undefined;
      for (const endWatch of this.watches) endWatch();
      this.watches.clear();
    }
  }

  private services(): JobServices {
    const { router, writer } = this;
    const stored = storedDataOf(router.backend, this.letter.to);
    return {
      ...stored,
      get: (keys) => keys.map((key) => writer.value(key)),
      list: (prefix, range) => writer.flushedUnder(prefix).then(() => stored.list(prefix, range)),
      begin: () => this.begin(),
      append: (bytes) => {
        this.appended++;
        return writer.writeEntry({ bytes });
      },
      ask: (name, letter, timeoutSeconds) => this.ask(name, letter, timeoutSeconds),
      query: (address, query, body) => runQuery(router, address, query, body),
      journalOf: async (actor) => {
        const { journal } = router.backend;
        if (partsOf(actor).scope !== partsOf(this.letter.to).scope) return [];
        return readHistory(journal, actor);
      },
    };
  }

  private async ask(name: string, letter: Letter, timeoutSeconds: number | null): Promise<Outcome> {
    if (!this.openAsks.has(name)) {
      const asked = { type: 'asked', name, to: letter.to, id: letter.id } as const;
      this.openAsks.set(name, asked);
      await this.writer.write(asked);
    }
    const endWatch = timeoutSeconds === null ? undefined : this.watch(letter, timeoutSeconds);
    const outcome = await this.router.sender.ask(letter).finally(endWatch);
    this.openAsks.delete(name);
    return outcome;
  }

  private watch(letter: Letter, timeoutSeconds: number): () => void {
    const { router } = this;
    const { role } = partsOf(letter.to);
    const isServed = (): boolean => router.isServed(letter);
    const endWatch = watchAsk({ role, timeoutSeconds, isServed }, (cause) => {
      router.sender.onAnswer(letter.id, { kind: 'failed', cause });
      // If this is lost, the message is handled and nobody reads its reply.
      router.sender.forward(cancellationOf(letter)).catch(() => {});
    });
    this.watches.add(endWatch);
    return endWatch;
  }

  private begin(): Promise<void> {
    if (this.hasBegun) return this.writer.flushed;
    this.hasBegun = true;
    const letter = this.letter.derived ? { ...this.letter, body: undefined } : this.letter;
    return this.writer.write({ type: 'begin', letter });
  }
}
