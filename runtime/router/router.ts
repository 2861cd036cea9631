import type { Address } from '../../protocol/address.js';
import type { Backend } from '../backend.js';
import type { Suspended, Suspension } from '../errors.js';
import type { Announcement } from '../threads/calls.js';
import type { ThreadPool } from '../threads/pool.js';
import type { Post } from './post.js';
import type { RestartPolicy } from './restarts.js';
import type { Slots } from './slots.js';

export type RuntimeEvent =
  | ({ kind: 'announced'; address: Address } & Announcement)
  | ({ kind: 'suspended'; address: Address } & Suspension)
  | { kind: 'restarted'; address: Address; cause: string };

/** What the parts of the main thread share. */
export interface Router {
  backend: Backend;
  pool: ThreadPool;
  post: Post;
  slots: Slots;
  restarts: RestartPolicy;
  /** Why messages to this role may not run now, if they may not. */
  pauseOf(role: string): Suspended | undefined;
  emit(event: RuntimeEvent): void;
}
