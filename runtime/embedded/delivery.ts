import { isShared, partsOf, type Address } from '../../protocol/address.js';
import type { Envelope } from '../../protocol/envelope.js';
import { REPLY_EXPIRED } from '../backend.js';
import type { Answer, Consumer, Delivery, Lease, Mail, JournalReader } from '../backend.js';
import type { Suspension } from '../errors.js';
import type { Claims } from './claims.js';
import type { Inboxes } from './inboxes.js';
import { Sharing } from './sharing.js';

/** How often to look for what other processes have left in the store. */
const POLL_MS = 50;

class EmbeddedLease implements Lease {
  private position = 0;
  private hasNewMail = true;
  private listener: (() => void) | undefined;

  constructor(
    readonly address: Address,
    private readonly inboxes: Inboxes,
    private readonly onRelease: (hasNewMail: boolean, isSuspended: boolean) => void,
  ) {}

  notify(): void {
    this.hasNewMail = true;
    this.listener?.();
  }

  collect(): Promise<Mail[]> {
    const mail = this.hasNewMail ? this.inboxes.after(this.address, this.position) : [];
    this.hasNewMail = false;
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

  release(suspension?: Suspension): Promise<void> {
    this.onRelease(this.hasNewMail, suspension !== undefined);
    return Promise.resolve();
  }
}

/** Leases out the actors of the scopes that this process has claimed, or has taken on demand. */
export class EmbeddedDelivery implements Delivery {
  private readonly leases = new Map<Address, EmbeddedLease>();
  /** Asks that another process may handle or erase, by their message ids. */
  private readonly openAsks = new Map<string, { address: Address; position: number }>();
  /** Mail for shared scopes that is being stored, and has not yet woken its actor. */
  private readonly arriving = new Set<Envelope>();
  private readonly sharing: Sharing;
  private looking: Promise<void> | undefined;
  private consumer: Consumer | undefined;
  private isStopped = false;
  private poll: NodeJS.Timeout | undefined;

  constructor(
    private readonly inboxes: Inboxes,
    private readonly claims: Claims,
    private readonly journals: JournalReader,
  ) {
    this.sharing = new Sharing(claims, inboxes, {
      recover: (scope) => this.recover(scope),
      isBusy: (scope) => this.isBusy(scope),
    });
  }

  serve(consumer: Consumer): void {
    this.consumer = consumer;
    this.poll = setInterval(() => {
      // A poll that cannot write leaves the signal set for the next one.
      this.looking ??= this.look(consumer)
        .catch(() => {})
        .finally(() => (this.looking = undefined));
    }, POLL_MS);
  }

  async send(envelope: Envelope): Promise<void> {
    const { id, kind, to } = envelope;
    const isToShared = isShared(partsOf(to).scope);
    if (isToShared) this.arriving.add(envelope);
    try {
      const position = await this.inboxes.add(envelope);
      const mayGoElsewhere = kind === 'ask' && (isToShared || !this.serves(to));
      if (mayGoElsewhere) this.openAsks.set(id, { address: to, position });
      if (isToShared && this.consumer && !this.isStopped) await this.sharing.demand(to);
      this.wake(to);
    } finally {
      this.arriving.delete(envelope);
    }
  }

  answer(messageId: string, answer: Answer): void {
    this.openAsks.delete(messageId);
    this.consumer?.onAnswer(messageId, answer);
  }

  withMail(scope: string): Promise<Set<Address>> {
    return Promise.resolve(this.inboxes.withMail(scope));
  }

  recover(scope: string): Promise<void> {
    for (const address of this.inboxes.withMail(scope)) this.wake(address);
    return Promise.resolve();
  }

  async stop(): Promise<void> {
    clearInterval(this.poll);
    this.isStopped = true;
    await this.looking;
  }

  /** A scope that was released under arriving mail would leave that mail with nobody to wake for it. */
  private isBusy(scope: string): boolean {
    const addresses = [...this.leases.keys(), ...[...this.arriving].map(({ to }) => to)];
    return addresses.some((address) => partsOf(address).scope === scope);
  }

  private serves(address: Address): boolean {
    return this.claims.holds(partsOf(address).scope);
  }

  private wake(address: Address): void {
    if (!this.consumer || this.isStopped || !this.serves(address)) return;
    const current = this.leases.get(address);
    if (current) return current.notify();
    const lease = new EmbeddedLease(address, this.inboxes, (hasNewMail, isSuspended) => {
      const { scope } = partsOf(address);
      this.leases.delete(address);
      if (isSuspended && isShared(scope)) this.sharing.noteSuspended(scope);
      if (hasNewMail) this.wake(address);
    });
    this.leases.set(address, lease);
    this.consumer.take(lease);
  }

  private async look(consumer: Consumer): Promise<void> {
    this.collectAnswers();
    for (const scope of this.claims.erasures.news()) consumer.forget(scope);
    // First, or a steady flow of mail would keep a stuck scope looking busy.
    await this.sharing.review();
    for (const address of await this.inboxes.takeNewMailMarks()) this.wake(address);
  }

  private collectAnswers(): void {
    for (const [id, { address, position }] of this.openAsks) {
      if (this.claims.isErased(partsOf(address).scope)) {
        this.answer(id, { kind: 'failed', cause: `${address} has been erased` });
      } else if (!this.leases.has(address)) {
        const receipt = this.journals.receipt(address, id);
        if (receipt) this.answer(id, receipt.outcome);
        else if (!this.inboxes.has(address, position)) this.answer(id, REPLY_EXPIRED);
      }
    }
  }
}
