import { z } from 'zod';
import { partsOf } from '../../protocol/address.js';
import { fingerprint } from '../../protocol/codec.js';
import { refTo, type ActorRef } from '../../protocol/contract.js';
import {
  cancellationOf,
  checkSize,
  ENVELOPE_VERSION,
  MAX_DEPTH,
  type Announcement,
  type Envelope,
  type Letter,
  type Outcome,
} from '../../protocol/envelope.js';
import type { JournalRecord } from '../../protocol/journal.js';
import type { Actor, ActorContext, AskOptions, Files } from '../actor.js';
import { Cancelled, FENCED, replyIn, Suspended } from '../errors.js';
import {
  bareConclusion,
  type CallMain,
  type Conclusion,
  type Interruption,
} from '../threads/calls.js';
import { DraftKeyspace } from './keyspace.js';
import { Steps } from './steps.js';

const HANDLER_ENDED = new Cancelled('The handler has ended');

export function filesOf(main: CallMain): Files {
  return {
    put: (bytes) => main('putFile', bytes),
    pathOf: (hash) => main('filePath', hash),
    temporary: {
      put: (owner, bytes) => main('putTemporary', owner, bytes),
      read: (owner, hash) => main('readTemporary', owner, hash),
      erase: (owner) => main('eraseTemporary', owner),
    },
  };
}

/** One run of an actor's handler on one message. */
export class Execution {
  private readonly steps: Steps;
  private readonly keyspace: DraftKeyspace;
  private readonly sends: Envelope[] = [];
  private readonly announcements: Announcement[] = [];

  constructor(
    private readonly letter: Letter,
    records: JournalRecord[],
    private readonly main: CallMain,
  ) {
    this.steps = new Steps(records, main);
    this.keyspace = new DraftKeyspace(main, 'message');
  }

  async run(actor: Actor): Promise<Conclusion> {
    const body = actor.accepts.safeParse(this.letter.body);
    if (!body.success) {
      const cause = `${actor.role} does not accept this message: ${z.prettifyError(body.error)}`;
      return bareConclusion({ kind: 'failed', cause });
    }
    try {
      const value = actor.replies.parse(await this.receive(actor, body.data));
      checkSize(value);
      return {
        outcome: { kind: 'replied', value },
        changes: this.keyspace.changes(),
        sends: this.sends,
        announcements: this.announcements,
        longLived: actor.longLived ?? false,
        mayCleanUp: actor.cleanUp !== undefined,
        erases: actor.erases?.(body.data),
      };
    } catch (error) {
      if (error instanceof Cancelled) return bareConclusion({ kind: 'cancelled' });
      throw error;
    }
  }

  interrupt(interruption: Interruption): void {
    if (interruption.kind === 'cancel') {
      this.steps.halt(new Cancelled('The message was cancelled'), ['read', 'write']);
    } else if (interruption.reason === FENCED) {
      this.steps.halt(Suspended.from(interruption), ['read', 'write']);
    } else {
      // A write may finish: cut off, its outcome would be unknown for good.
      this.steps.halt(Suspended.from(interruption), ['read']);
    }
  }

  private async receive(actor: Actor, body: unknown): Promise<unknown> {
    const { steps } = this;
    try {
      const reply = await Promise.race([actor.receive(body, this.context()), steps.halted]);
      // A handler that swallowed its suspension must not turn it into a reply.
      if (steps.haltReason) throw steps.haltReason;
      await steps.finish(HANDLER_ENDED, ['read']);
      return reply;
    } catch (error) {
      const reason = steps.haltReason ?? error;
      // What is in flight may be paid for already, so it finishes and is stored.
      await steps.finish(HANDLER_ENDED, []);
      throw reason;
    }
  }

  private context(): ActorContext {
    const { letter, steps, main } = this;
    return {
      self: letter.to,
      sender: letter.from,
      messageId: letter.id,
      traceParent: letter.traceParent,
      keyspace: this.keyspace,
      files: filesOf(main),
      cacheFolder: () => main('cacheFolder'),
      step: (name, effect, action, options) => steps.run(name, effect, action, options),
      child: (name, contract) => refTo(contract, partsOf(letter.to).scope, this.idFor(name)),
      ask: (name, to, body, options) => this.ask(name, to, body, options),
      tell: (name, to, body, options) => {
        steps.reserve(name);
        const notify = options?.notify ? name : undefined;
        const sent = this.letterTo(name, to, body);
        this.sends.push({ kind: 'tell', depth: 0, notify, needs: options?.needs, ...sent });
        return sent.id;
      },
      cancel: (to, id) => void this.sends.push(cancellationOf({ to, id })),
      query: async (to, query, body) =>
        query.replies.parse(await main('query', to, query.name, body)),
      journalOf: (actor) => main('journalOf', actor),
      announce: (topic, body) => void this.announcements.push({ topic, body }),
    };
  }

  private async ask<Input, Output>(
    name: string,
    to: ActorRef<Input, Output>,
    body: Input,
    { needs, derived, timeoutSeconds, prepare, traceParent }: AskOptions = {},
  ): Promise<Output> {
    const depth = this.letter.depth + 1;
    if (depth > MAX_DEPTH) throw new Error(`Asks may wait on one another only ${MAX_DEPTH} deep`);
    if (to.address === this.letter.to) throw new Error('An actor that asks itself waits for ever');
    const send = (): Promise<Outcome> => {
      const letter: Letter = {
        kind: 'ask',
        depth,
        needs,
        derived,
        ...(traceParent && { traceParent }),
        ...this.letterTo(name, to, body),
      };
      return Promise.race([
        this.main('ask', name, letter, timeoutSeconds ?? null),
        this.steps.halted,
      ]);
    };
    return replyIn(await this.steps.run(name, 'read', send, { prepare }), to);
  }

  private letterTo(name: string, to: ActorRef, body: unknown): Omit<Letter, 'kind' | 'depth'> {
    checkSize(body);
    const id = this.idFor(name);
    return { version: ENVELOPE_VERSION, id, from: this.letter.to, to: to.address, body };
  }

  private idFor(name: string): string {
    return fingerprint(this.letter.to, this.letter.id, name);
  }
}
