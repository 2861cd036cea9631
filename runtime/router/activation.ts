import { partsOf, type Address } from '../../protocol/address.js';
import { decode } from '../../protocol/codec.js';
import { noticesOf, type Letter } from '../../protocol/envelope.js';
import { messageOf } from '../../protocol/errors.js';
import type { Change, Expiry, JournalRecord, Receipt } from '../../protocol/journal.js';
import type { Delivery, Lease, Mail } from '../backend.js';
import { FENCED, Suspended, type Suspension } from '../errors.js';
import { pageDamaged } from '../store/damage.js';
import type { Conclusion } from '../threads/calls.js';
import { JournalWriter } from './journal-writer.js';
import { MessageRun } from './message-run.js';
import { runCleanUp } from './queries.js';
import type { Router } from './router.js';

/** These cover a send that is tried again, and an asker that is slow to pick up its reply. */
const KEPT_LATEST = 1000;
const KEPT_MS = 30_000;
/** How far handling may run ahead of storing and sending what it concluded. */
const MAX_UNSETTLED = 256;

/** Undefined if the letter's id was chosen by a caller, who may send it again at any time. */
function expiryOf({ from, hasRandomId }: Letter): Expiry | undefined {
  if (from) return { endedAt: Date.now(), sender: from };
  return hasRandomId ? { endedAt: Date.now() } : undefined;
}

/** The ids of the messages that nobody will send again. A copy may still be in the inbox. */
async function expiredIn(receipts: Change[], delivery: Delivery): Promise<Set<string>> {
  const oldEnough = Date.now() - KEPT_MS;
  const old = receipts
    .flatMap(([id, bytes]) => {
      const { expiry, sequence } = decode(bytes as Uint8Array) as Receipt;
      return expiry ? { id, sequence, ...expiry } : [];
    })
    .sort((left, right) => right.sequence - left.sequence)
    .slice(KEPT_LATEST)
    .filter(({ endedAt }) => endedAt < oldEnough);

  // An actor sends again only while the message that made it send is in its inbox.
  const scopes = new Set(old.flatMap(({ sender }) => (sender ? partsOf(sender).scope : [])));
  const busy = new Set<Address | undefined>();
  for (const scope of scopes) {
    for (const address of await delivery.withMail(scope)) busy.add(address);
  }
  return new Set(old.filter(({ sender }) => !busy.has(sender)).map(({ id }) => id));
}

type Results = Pick<Conclusion, 'outcome' | 'sends' | 'announcements' | 'mayCleanUp'>;

/** Works through one actor's inbox, in order, for as long as its lease lasts. */
export class Activation {
  /** By position. A message stays here until it is concluded. */
  private readonly waiting = new Map<number, Mail>();
  private readonly cancelled = new Set<string>();
  private unsettled: Promise<void>[] = [];
  private collected: Promise<void> = Promise.resolve();
  private current: MessageRun | undefined;

  constructor(
    private readonly router: Router,
    readonly lease: Lease,
  ) {}

  async run(): Promise<void> {
    let suspension: Suspension | undefined;
    try {
      await this.drain();
    } catch (error) {
      await Promise.allSettled(this.unsettled);
      suspension = suspensionOf(error);
      this.suspendMail(suspension);
    }
    await this.lease.release(suspension);
  }

  suspend(suspension: Suspension): void {
    this.current?.interrupt({ kind: 'suspend', ...suspension });
  }

  private async drain(): Promise<void> {
    const { address } = this.lease;
    const { journal } = this.router.backend;
    await journal.catchUp(address);
    const writer = new JournalWriter(journal, address);
    let unfinished = journal.local.unfinished(address);
    this.lease.onLost((reason) => this.suspend(reason));
    this.lease.onMail(() => this.lookForCancellation());

    await this.collect();
    for (const mail of this.waiting.values()) {
      const { envelope } = mail;
      const receipt = await writer.receipt(envelope.id);
      if (envelope.kind === 'cancel') {
        this.track(
          mail,
          writer.flushed.then(() => this.lease.discard(mail)),
        );
      } else if (receipt) {
        this.track(mail, this.settle(mail, this.leftOver(mail, receipt)));
      } else {
        await this.handle(mail, envelope, writer, unfinished);
        unfinished = [];
      }
      this.waiting.delete(mail.position);
      if (this.unsettled.length >= MAX_UNSETTLED) await this.settled();
      await this.collect();
    }
    await this.settled();
  }

  private async handle(
    mail: Mail,
    letter: Letter,
    writer: JournalWriter,
    records: JournalRecord[],
  ): Promise<void> {
    const run = new MessageRun(this.router, writer, letter, records);
    if (this.cancelled.has(letter.id)) run.interrupt({ kind: 'cancel' });
    this.current = run;
    this.lookForCancellation();
    const conclusion = await run.conclude().finally(() => (this.current = undefined));

    const { outcome, changes, announcements } = conclusion;
    const sends = [...conclusion.sends, ...run.cancellations(), ...noticesOf(letter, outcome)];
    const { position } = mail;
    const end = {
      type: 'end',
      id: letter.id,
      position,
      outcome,
      changes,
      sends,
      announcements,
      ...(conclusion.longLived && { expiry: expiryOf(letter) }),
    } as const;
    this.track(
      mail,
      writer.write(end).then(() => this.settle(mail, { ...conclusion, sends })),
    );

    if (conclusion.longLived && (conclusion.erases || writer.isSnapshotDue())) {
      await this.snapshot(writer);
    }
  }

  /** Replaces the actor's records, and drops the receipts of messages that cannot come again. */
  private async snapshot(writer: JournalWriter): Promise<void> {
    const { journal, delivery } = this.router.backend;
    // The records that a snapshot replaces hold the only copy of what is still unsent.
    await this.settled();
    const snapshot = journal.local.snapshot(this.lease.address);
    const expired = await expiredIn(snapshot.receipts, delivery);
    if (expired.size > 0) await this.collectAll();
    for (const { envelope } of this.waiting.values()) expired.delete(envelope.id);
    const receipts = snapshot.receipts.filter(([id]) => !expired.has(id));
    await writer.write({ ...snapshot, receipts });
  }

  /** A handled message leaves its inbox last, so that a crash repeats its sends and loses none. */
  private async settle(mail: Mail, results: Results): Promise<void> {
    const { outcome, sends, announcements, mayCleanUp = true } = results;
    const { router } = this;
    const { envelope } = mail;
    await Promise.all([
      ...sends.map((send) => router.sender.forward(send)),
      ...announcements.map((announcement) => router.announce(envelope.to, announcement)),
    ]);
    // After the sends, which cancel the children that may still use its files.
    if (mayCleanUp) await runCleanUp(router, envelope.to);
    if (envelope.kind === 'ask') router.backend.delivery.answer(envelope.id, outcome);
    await this.lease.discard(mail);
  }

  /** A second copy of a message sends nothing. The first, if it is still here, may not have. */
  private leftOver(mail: Mail, { outcome, position, sequence }: Receipt): Results {
    const { local } = this.router.backend.journal;
    const end = position === mail.position ? local.record(this.lease.address, sequence) : undefined;
    return end?.type === 'end' ? end : { outcome, sends: [], announcements: [], mayCleanUp: false };
  }

  private track(mail: Mail, settling: Promise<void>): void {
    this.unsettled.push(settling);
    settling.catch((error: unknown) => this.tellAsker(mail, suspensionOf(error)));
  }

  private async settled(): Promise<void> {
    await Promise.all(this.unsettled);
    this.unsettled = [];
  }

  /** Between messages the loop collects for itself, and it is there that a failure shows. */
  private lookForCancellation(): void {
    if (this.current) this.collect().catch(() => {});
  }

  private collect(): Promise<void> {
    this.collected = this.collected.then(async () => {
      for (const mail of await this.lease.collect()) this.admit(mail);
    });
    return this.collected;
  }

  private async collectAll(): Promise<void> {
    this.lease.notify();
    for (let before = -1; this.waiting.size > before; await this.collect()) {
      before = this.waiting.size;
    }
  }

  private admit(mail: Mail): void {
    const { envelope } = mail;
    this.waiting.set(mail.position, mail);
    if (envelope.kind !== 'cancel') return;
    this.cancelled.add(envelope.target);
    if (this.current?.letter.id === envelope.target) this.current.interrupt({ kind: 'cancel' });
  }

  /** The mail stays in the inbox. Whoever waits for any of it is suspended too. */
  private suspendMail(suspension: Suspension): void {
    for (const mail of this.waiting.values()) this.tellAsker(mail, suspension);
    this.router.emit({ kind: 'suspended', address: this.lease.address, ...suspension });
  }

  private tellAsker({ envelope }: Mail, suspension: Suspension): void {
    // After a takeover, the answer is the new owner's to give.
    if (envelope.kind !== 'ask' || suspension.reason === FENCED) return;
    this.router.backend.delivery.answer(envelope.id, { kind: 'suspended', ...suspension });
  }
}

function suspensionOf(error: unknown): Suspension {
  if (error instanceof Suspended) return error.suspension;
  return pageDamaged(error)?.suspension ?? { reason: 'store', message: messageOf(error) };
}
