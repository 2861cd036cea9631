// The main thread's side of the runtime: it takes messages from inboxes to threads, and is the
// only writer of journals.
import type { Address } from '../../protocol/address.js';
import type { Announcement, Letter } from '../../protocol/envelope.js';
import type { Backend } from '../backend.js';
import type { Suspended, Suspension } from '../errors.js';
import type { ThreadPool } from '../threads/pool.js';
import type { Sender } from './sender.js';
import type { RestartPolicy } from './restarts.js';
import type { Slots } from './slots.js';

export type RuntimeEvent =
  | ({ kind: 'suspended'; address: Address } & Suspension)
  | { kind: 'restarted'; address: Address; cause: string };

/** What the parts of the main thread share. */
export interface Router {
  backend: Backend;
  pool: ThreadPool;
  sender: Sender;
  slots: Slots;
  restarts: RestartPolicy;
  /** Why this process may not handle the message now, if it may not. */
  whyNotNow(letter: Letter): Suspended | undefined;
  /** Whether any live process could handle the message. */
  isServed(letter: Letter): boolean;
  announce(from: Address, announcement: Announcement): Promise<void>;
  emit(event: RuntimeEvent): void;
}
