import { LRUCache } from 'lru-cache';
import { scopeOf, splitScope, type Address } from '../../protocol/address.js';
import {
  MEMORY_LIMITS,
  MemoryRefusal,
  UserName,
  type DeleteUserReply,
} from '../../protocol/memory/index.js';
import type { Backend } from '../../runtime/backend.js';
import { ScopeErased } from '../../runtime/errors.js';
import type { Runtime } from '../../runtime/runtime.js';
import { Memory } from './client.js';
import { QUERIES } from '../../protocol/memory/messages.js';
import {
  memoryIn,
  runtimePort,
  USER_SCOPE_PREFIX,
  userScopeName,
  type Locator,
  type MemoryPort,
} from './port.js';

const MAX_KEPT_HANDLES = 10_000;

interface Parts {
  runtime: Runtime;
  backend: Backend;
  /** Hears of maintenance that failed. */
  warn?: (error: unknown) => void;
}

/** The lasting memories of a home or a cluster, each in a shared scope of its own. */
export class UserMemories {
  /** A user's requests share a handle, so that each sees the maintenance of those before it. */
  private readonly handles = new LRUCache<string, { memory: Memory; port: MemoryPort }>({
    max: MAX_KEPT_HANDLES,
  });

  constructor(private readonly parts: Parts) {}

  /** Throws `MemoryRefusal` if the name is empty or too long. */
  memoryOf(user: string): Memory {
    const kept = this.handles.get(checkName(user));
    if (kept) return kept.memory;
    const { runtime, warn } = this.parts;
    const port = runtimePort(runtime, this.locatorOf(user), (error) => {
      if (!(error instanceof ScopeErased)) warn?.(error);
    });
    const memory = new Memory(port);
    this.handles.set(user, { memory, port });
    return memory;
  }

  /** Erases the user's scope, and with it their records, sessions, trace, journal and indexes. */
  async deleteUser(user: string): Promise<DeleteUserReply> {
    const { scopes, journal } = this.parts.backend;
    await this.handles.get(checkName(user))?.port.settled();
    const scope = await scopes.current(userScopeName(user));
    if (scope === undefined) return { deleted: false };
    const address = memoryIn(scope);
    await journal.catchUp(address);
    const deleted = journal.local.bounds(address).last > 0;
    await scopes.renew(scope);
    return { deleted };
  }

  /** Loads the largest of the saved indexes, which would keep its first reader waiting longest. */
  async preload(): Promise<void> {
    const { runtime, backend } = this.parts;
    const sizes = await backend.files.cacheSizes(USER_SCOPE_PREFIX);
    const [largest] = [...sizes].sort(([, left], [, right]) => right - left);
    // Its user may have been deleted since.
    const scope = largest && (await backend.scopes.current(splitScope(largest[0]).name));
    if (scope) await runtime.query(memoryIn(scope), QUERIES.refresh, null);
  }

  /** Of every user who has stored anything. */
  async addresses(): Promise<Address[]> {
    return (await this.parts.backend.scopes.list(USER_SCOPE_PREFIX)).map(memoryIn);
  }

  async settled(): Promise<void> {
    await Promise.all([...this.handles.values()].map(({ port }) => port.settled()));
  }

  private locatorOf(user: string): Locator {
    const { scopes } = this.parts.backend;
    const name = userScopeName(user);
    return {
      // A scope that was never made reads as empty.
      forReading: async () => memoryIn((await scopes.current(name)) ?? scopeOf(name, 1)),
      forCommand: async () => memoryIn(await scopes.share(name)),
    };
  }
}

function checkName(user: string): string {
  if (UserName.safeParse(user).success) return user;
  const message = `A user's name is 1 to ${MEMORY_LIMITS.user} characters, and not only spaces.`;
  throw new MemoryRefusal('invalid', message);
}
