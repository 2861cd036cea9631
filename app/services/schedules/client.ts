import { organiserIn, organiserScopeName } from '../../../actors/organiser/address.js';
import { scopeOf, splitScope } from '../../../protocol/address.js';
import type { Query } from '../../../protocol/contract.js';
import { InputError } from '../../../protocol/errors.js';
import {
  organiserContract,
  QUERIES,
  type Change,
  type Reply,
} from '../../../protocol/organiser/messages.js';
import type { Notification } from '../../../protocol/organiser/records.js';
import type { Host } from '../../host/host.js';

/** It must have the role `organiser`, and use the home's own store. */
export type OrganiserHost = Pick<Host, 'runtime' | 'backend'>;

/** One user's organiser, for the main thread. */
export class Organiser {
  constructor(
    private readonly host: OrganiserHost,
    private readonly scope: string,
  ) {}

  /** Stores nothing for a user who has no organiser. Their lists read as empty. */
  static async of(host: OrganiserHost, user: string): Promise<Organiser> {
    const name = organiserScopeName(user);
    const scope = await host.backend.scopes.current(name);
    return new Organiser(host, scope ?? scopeOf(name, 1));
  }

  read<Input, Output>(query: Query<Input, Output>, body: Input): Promise<Output> {
    return this.host.runtime.query(organiserIn(this.scope), query, body);
  }

  /** Throws `InputError` if it is refused. */
  async change(change: Change, now = Date.now()): Promise<Reply> {
    await this.host.backend.scopes.share(splitScope(this.scope).name);
    const to = { address: organiserIn(this.scope), contract: organiserContract };
    const reply = await this.host.runtime.ask(to, { change, now });
    if (reply.refusal) throw new InputError(reply.refusal);
    return reply;
  }

  /** Returns them as they were, oldest first, and marks them as read. */
  async takeNotifications(which: 'all' | 'unread'): Promise<Notification[]> {
    const notifications = await this.read(QUERIES.notifications, which);
    const ids = notifications.filter(({ isRead }) => !isRead).map(({ id }) => id);
    if (ids.length > 0) await this.change({ type: 'mark-read', ids });
    return notifications;
  }
}
