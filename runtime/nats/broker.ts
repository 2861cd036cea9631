import { setMaxListeners } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import {
  deadline,
  type JetStreamClient,
  type JetStreamManager,
  type MsgRequest,
  type NatsConnection,
  type StoredMsg,
  type Subscription,
} from 'nats';
import { API_ERROR, apiErrorOf, brokerFailure, isPassing } from './errors.js';

const REQUEST_TIMEOUT_MS = 3000;
const COURTESY_MS = 1000;
const FIRST_RETRY_MS = 20;
const MAX_RETRY_MS = 500;

/** JetStream's requests, each tried until it is answered. Every read goes to a stream's leader. */
export class Broker {
  readonly js: JetStreamClient;
  private readonly patience = new AbortController();
  private lastMaxPayload: number;

  private constructor(
    readonly connection: NatsConnection,
    readonly manager: JetStreamManager,
  ) {
    this.js = connection.jetstream({ timeout: REQUEST_TIMEOUT_MS });
    this.lastMaxPayload = connection.info?.max_payload ?? 0;
    setMaxListeners(0, this.patience.signal);
  }

  static async over(connection: NatsConnection): Promise<Broker> {
    return new Broker(
      connection,
      await connection.jetstreamManager({ timeout: REQUEST_TIMEOUT_MS, checkAPI: false }),
    );
  }

  /** While it reconnects, the client forgets what the server said. */
  get maxPayload(): number {
    return (this.lastMaxPayload = this.connection.info?.max_payload ?? this.lastMaxPayload);
  }

  /** From now on a request that fails is not tried again, so that the process can end. */
  giveUp(): void {
    this.patience.abort();
  }

  async persist<Result>(
    request: () => Promise<Result>,
    isWorthRetrying = isPassing,
  ): Promise<Result> {
    const { signal } = this.patience;
    for (let waitMs = FIRST_RETRY_MS; ; waitMs = Math.min(2 * waitMs, MAX_RETRY_MS)) {
      try {
        return await request();
      } catch (error) {
        if (!isWorthRetrying(error)) throw error;
        if (signal.aborted) throw brokerFailure(error);
      }
      await delay(waitMs, undefined, { signal }).catch(() => {});
    }
  }

  /** Waits for a courtesy, such as a flush before closing, but not for a server that is away. */
  async unlessStalled(courtesy: Promise<unknown>): Promise<void> {
    await deadline(courtesy, COURTESY_MS).catch(() => {});
  }

  /** Returns the message's sequence in its stream. A retry may store it twice. */
  async store(subject: string, bytes: Uint8Array): Promise<number> {
    return (await this.persist(() => this.js.publish(subject, bytes))).seq;
  }

  /** Stores the message only if the subject's last one is `expected`; otherwise gives undefined. */
  async storeAfter(
    expected: number,
    subject: string,
    bytes: Uint8Array,
  ): Promise<number | undefined> {
    try {
      // No message id: a rival that used the same one would be told that its write was stored.
      const expect = { lastSubjectSequence: expected };
      return (await this.persist(() => this.js.publish(subject, bytes, { expect }))).seq;
    } catch (error) {
      if (apiErrorOf(error) === API_ERROR.wrongLastSequence) return undefined;
      throw brokerFailure(error);
    }
  }

  last(stream: string, subject: string): Promise<StoredMsg | undefined> {
    return this.read(stream, { last_by_subj: subject });
  }

  next(stream: string, subject: string, after: number): Promise<StoredMsg | undefined> {
    // The client's types leave out this form of the request.
    return this.read(stream, { seq: after + 1, next_by_subj: subject } as MsgRequest);
  }

  async has(stream: string, sequence: number): Promise<boolean> {
    return (await this.read(stream, { seq: sequence })) !== undefined;
  }

  async remove(stream: string, sequence: number): Promise<void> {
    try {
      await this.persist(() => this.manager.streams.deleteMessage(stream, sequence, false));
    } catch (error) {
      const isGone =
        apiErrorOf(error) === API_ERROR.deleteFailed ||
        apiErrorOf(error) === API_ERROR.sequenceNotFound;
      if (!isGone) throw error;
    }
  }

  async purge(stream: string, filter: string, before?: number): Promise<void> {
    await this.persist(() => this.manager.streams.purge(stream, { filter, seq: before }));
  }

  /** The subjects that match and hold a message. */
  async subjects(stream: string, filter: string): Promise<string[]> {
    const { state } = await this.persist(() =>
      this.manager.streams.info(stream, { subjects_filter: filter }),
    );
    return Object.keys(state.subjects ?? {});
  }

  /** Reaches only those who listen now. */
  signal(subject: string, bytes?: Uint8Array): void {
    if (!this.connection.isClosed()) this.connection.publish(subject, bytes);
  }

  /** A message that `listener` cannot read is passed over. */
  listen(subject: string, listener: (bytes: Uint8Array, subject: string) => void): Subscription {
    return this.connection.subscribe(subject, {
      callback(error, message) {
        try {
          if (!error) listener(message.data, message.subject);
        } catch {
          // Anyone who may connect may publish.
        }
      },
    });
  }

  private async read(stream: string, query: MsgRequest): Promise<StoredMsg | undefined> {
    try {
      return await this.persist(() => this.manager.streams.getMessage(stream, query));
    } catch (error) {
      if (apiErrorOf(error) === API_ERROR.noMessage) return undefined;
      throw error;
    }
  }
}
