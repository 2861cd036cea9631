import { partsOf, type Address } from '../../protocol/address.js';
import type { Envelope } from '../../protocol/envelope.js';
import type { Answer, Consumer, Delivery, Lease, Mail } from '../backend.js';
import type { JournalReader } from '../store/journals.js';
import type { Claims } from './claims.js';
import type { Inboxes } from './inboxes.js';

/** How often to look for what other processes have left in the store. */
const POLL_MS = 200;

class EmbeddedLease implements Lease {
  private position = 0;
  private hasNews = true;
  private listener: (() => void) | undefined;

  constructor(
    readonly address: Address,
    private readonly inboxes: Inboxes,
    private readonly onRelease: (hasNews: boolean) => void,
  ) {}

  ring(): void {
    this.hasNews = true;
    this.listener?.();
  }

  collect(): Promise<Mail[]> {
    const mail = this.hasNews ? this.inboxes.after(this.address, this.position) : [];
    this.hasNews = false;
    this.position = mail.at(-1)?.position ?? this.position;
    return Promise.resolve(mail);
  }

  onMail(listener: () => void): void {
    this.listener = listener;
  }

  /** A claim is taken over only from a process that is dead. */
  onLost(): void {}

  discard(mail: Mail): Promise<void> {
    return this.inboxes.remove(this.address, mail.position);
  }

  release(): Promise<void> {
    this.onRelease(this.hasNews);
    return Promise.resolve();
  }
}

/** Leases out the actors of the scopes that this process has claimed. */
export class EmbeddedDelivery implements Delivery {
  private readonly leases = new Map<Address, EmbeddedLease>();
  /** Asks that another process will handle, by their message ids. */
  private readonly askedElsewhere = new Map<string, Address>();
  private consumer: Consumer | undefined;
  private isStopped = false;
  private poll: NodeJS.Timeout | undefined;

  constructor(
    private readonly inboxes: Inboxes,
    private readonly claims: Claims,
    private readonly journals: JournalReader,
  ) {}

  serve(consumer: Consumer): void {
    this.consumer = consumer;
    this.poll = setInterval(() => {
      this.collectAnswers();
      // A poll that cannot write leaves the doorbell ringing for the next one.
      this.answerDoorbells().catch(() => {});
    }, POLL_MS);
  }

  async send(envelope: Envelope): Promise<void> {
    await this.inboxes.add(envelope);
    if (this.serves(envelope.to)) this.wake(envelope.to);
    else if (envelope.kind === 'ask') this.askedElsewhere.set(envelope.id, envelope.to);
  }

  answer(messageId: string, answer: Answer): void {
    this.consumer?.hear(messageId, answer);
  }

  recover(scope: string): Promise<void> {
    for (const address of this.inboxes.withMail(scope)) this.wake(address);
    return Promise.resolve();
  }

  stop(): Promise<void> {
    clearInterval(this.poll);
    this.isStopped = true;
    return Promise.resolve();
  }

  private serves(address: Address): boolean {
    return this.claims.holds(partsOf(address).scope);
  }

  private wake(address: Address): void {
    if (!this.consumer || this.isStopped || !this.serves(address)) return;
    const current = this.leases.get(address);
    if (current) return current.ring();
    const lease = new EmbeddedLease(address, this.inboxes, (hasNews) => {
      this.leases.delete(address);
      if (hasNews) this.wake(address);
    });
    this.leases.set(address, lease);
    this.consumer.take(lease);
  }

  private collectAnswers(): void {
    for (const [id, address] of this.askedElsewhere) {
      const receipt = this.journals.receipt(address, id);
      if (!receipt) continue;
      this.askedElsewhere.delete(id);
      this.answer(id, receipt.outcome);
    }
  }

  private async answerDoorbells(): Promise<void> {
    for (const scope of this.claims.heldScopes()) {
      for (const address of await this.inboxes.answerDoorbells(scope)) this.wake(address);
    }
  }
}
