import { createInbox, nanos, type Msg, type Subscription } from 'nats';
import type { Broker } from './broker.js';

const PULL_MS = 1000;
/** A pull that a server lost, as in an election, never gets even its "nothing came" reply. */
const LOST_PULL_MS = PULL_MS + 500;
const AFTER_REFUSAL_MS = 200;
const EXPIRED = 408;
const BEATS_PER_LEASE = 4;
/** An ack's subject has a domain and an account before the stream, or else is this short. */
const SHORT_ACK_TOKENS = 9;
/** Where its numbers start. */
const DELIVERY_TOKEN = { short: 4, long: 6 };
const NANOS_PER_MS = 1e6;

/** One delivery of a message from a work queue. */
export class Pulled {
  readonly subject: string;
  readonly data: Uint8Array;
  /** Counts from 1. */
  readonly delivery: number;
  readonly sequence: number;
  readonly storedAt: Date;
  private readonly ackSubject: string;
  private readonly heartbeat: NodeJS.Timeout;

  /** Until it is settled one way or another, it keeps telling the server that it is in progress. */
  constructor(
    private readonly broker: Broker,
    message: Msg,
    leaseMs: number,
  ) {
    this.subject = message.subject;
    this.data = message.data;
    this.ackSubject = message.reply ?? '';
    const tokens = this.ackSubject.split('.');
    const first = DELIVERY_TOKEN[tokens.length === SHORT_ACK_TOKENS ? 'short' : 'long'];
    const [delivery = 0, sequence = 0, , time = 0] = tokens.slice(first).map(Number);
    this.delivery = delivery;
    this.sequence = sequence;
    this.storedAt = new Date(time / NANOS_PER_MS);
    this.heartbeat = setInterval(() => this.reply('+WPI'), leaseMs / BEATS_PER_LEASE);
  }

  /** Deletes the message, even if it has since been delivered to another node. */
  ack(): void {
    this.drop();
    this.reply('+ACK');
  }

  retryIn(delayMs: number): void {
    this.drop();
    this.reply(delayMs > 0 ? `-NAK ${JSON.stringify({ delay: nanos(delayMs) })}` : '-NAK');
  }

  /** Says nothing more about it. */
  drop(): void {
    clearInterval(this.heartbeat);
  }

  private reply(text: string): void {
    this.broker.signal(this.ackSubject, Buffer.from(text));
  }
}

interface PullOptions {
  stream: string;
  consumer: string;
  leaseMs(): number;
  /** After this has been false, call `pull` when it may have changed. */
  hasRoom(): boolean;
  take(pulled: Pulled): void;
}

/** Takes a consumer's messages one at a time, so that no node hoards what another could run. */
export class Puller {
  private readonly inbox = createInbox();
  private readonly subscription: Subscription;
  /** Set while a pull is out. */
  private waiting: NodeJS.Timeout | undefined;
  private isStopped = false;

  constructor(
    private readonly broker: Broker,
    private readonly options: PullOptions,
  ) {
    const callback = (error: Error | null, message: Msg): void =>
      void (error ?? this.receive(message));
    this.subscription = broker.connection.subscribe(this.inbox, { callback });
    this.pull();
  }

  pull(): void {
    const { connection } = this.broker;
    if (this.waiting || this.isStopped || connection.isClosed() || !this.options.hasRoom()) return;
    const { stream, consumer } = this.options;
    const request = JSON.stringify({ batch: 1, expires: nanos(PULL_MS) });
    connection.publish(`$JS.API.CONSUMER.MSG.NEXT.${stream}.${consumer}`, request, {
      reply: this.inbox,
    });
    this.pullAgainIn(LOST_PULL_MS);
  }

  /** What was already on its way is handed back. */
  async stop(): Promise<void> {
    this.isStopped = true;
    clearTimeout(this.waiting);
    await this.broker.unlessStalled(this.subscription.drain());
  }

  private receive(message: Msg): void {
    const status = message.headers?.code ?? 0;
    if (status !== 0 && status !== EXPIRED) return this.pullAgainIn(AFTER_REFUSAL_MS);
    if (status === 0) {
      const pulled = new Pulled(this.broker, message, this.options.leaseMs());
      if (this.isStopped) pulled.retryIn(0);
      else this.options.take(pulled);
    }
    this.pullAgain();
  }

  private pullAgainIn(delayMs: number): void {
    clearTimeout(this.waiting);
    if (!this.isStopped) this.waiting = setTimeout(() => this.pullAgain(), delayMs);
  }

  private pullAgain(): void {
    clearTimeout(this.waiting);
    this.waiting = undefined;
    this.pull();
  }
}
