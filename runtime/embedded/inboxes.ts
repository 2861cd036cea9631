import type { Key } from 'lmdb';
import { addressOf, partsOf, type Address } from '../../protocol/address.js';
import { decode, encode } from '../../protocol/codec.js';
import { Envelope } from '../../protocol/envelope.js';
import type { Mail } from '../backend.js';
import { InboxFull, ScopeErased } from '../errors.js';
import { actorKey, lastPartOf, under, type Store, type Table } from '../store/store.js';
import type { Claims } from './claims.js';

/** The stored mail of every actor. Any process on the same home may add to it. */
export class Inboxes {
  private readonly mail: Table;
  /** The last position that each inbox gave out. */
  private readonly positions: Table;
  /** Marks the inboxes that got mail from a process other than their owner. */
  private readonly newMail: Table;

  constructor(
    private readonly store: Store,
    private readonly claims: Claims,
    private readonly capacity: number,
  ) {
    this.mail = store.table('inboxes');
    this.positions = store.table('positions');
    this.newMail = store.table('doorbells');
  }

  /** Resolves with the mail's position. */
  add(envelope: Envelope): Promise<number> {
    const { scope } = partsOf(envelope.to);
    const actor = actorKey(envelope.to);
    const bytes = encode(envelope);
    return this.store.transact(() => {
      if (this.claims.isErased(scope)) throw new ScopeErased(`${envelope.to} has been erased`);
      const last = this.positions.get(actor);
      const position = (last ? Number(decode(last)) : 0) + 1;
      // A cancellation must get through, since it may be what frees the inbox.
      if (envelope.kind !== 'cancel' && this.countBefore(actor, position) >= this.capacity) {
        throw new InboxFull(`The inbox of ${envelope.to} is full, at ${this.capacity} messages`);
      }
      this.positions.putSync(actor, encode(position));
      this.mail.putSync([...actor, position], bytes);
      if (!this.claims.holds(scope)) this.newMail.putSync(actor, encode(true));
      return position;
    });
  }

  after(address: Address, position: number): Mail[] {
    const actor = actorKey(address);
    const range = this.mail.getRange({ start: [...actor, position + 1], end: under(actor).end });
    return Array.from(range, ({ key, value }) => ({
      position: Number(lastPartOf(key)),
      envelope: Envelope.parse(decode(value)),
    }));
  }

  has(address: Address, position: number): boolean {
    return this.mail.doesExist([...actorKey(address), position]);
  }

  async remove(address: Address, position: number): Promise<void> {
    await this.store.commit(() => this.mail.remove([...actorKey(address), position]));
  }

  withMail(scope: string): Set<Address> {
    return new Set(this.mail.getKeys(under([scope])).map(addressAt));
  }

  hasMail(scope: string): boolean {
    return [...this.mail.getKeys({ ...under([scope]), limit: 1 })].length > 0;
  }

  /** Clears the marks in the scopes that this process holds, and returns the marked actors. */
  async takeNewMailMarks(): Promise<Address[]> {
    const isOurs = (key: Key): boolean => this.claims.holds(partsOf(addressAt(key)).scope);
    const marked = [...this.newMail.getKeys().filter(isOurs)];
    await Promise.all(marked.map((key) => this.store.commit(() => this.newMail.remove(key))));
    return marked.map(addressAt);
  }

  /** Mail leaves in the order that it came, so the oldest position gives the count. */
  private countBefore(actor: Key[], position: number): number {
    if (position <= this.capacity) return 0;
    const [oldest] = this.mail.getKeys({ ...under(actor), limit: 1 });
    return oldest ? position - Number(lastPartOf(oldest)) : 0;
  }
}

function addressAt(key: Key): Address {
  const [scope = '', role = '', id = ''] = key as string[];
  return addressOf({ role, scope, id });
}
