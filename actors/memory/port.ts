import { setTimeout as delay } from 'node:timers/promises';
import { addressOf, splitScope, type Address } from '../../protocol/address.js';
import { fingerprint } from '../../protocol/codec.js';
import type { Query } from '../../protocol/contract.js';
import type { ActorContext } from '../../runtime/actor.js';
import type { Runtime } from '../../runtime/runtime.js';
import { memoryContract, type Command, type Verdict } from '../../protocol/memory/messages.js';

/** Maintenance slows reads, so it waits a while for a pause in them. */
const PAUSE_MS = 100;
const MAX_PAUSES = 30;

export const USER_SCOPE_PREFIX = 'shared.memory.';

/** How a `Memory` reaches one user's actor. */
export interface MemoryPort {
  /** Maintenance goes to the address that its read came from, so it cannot revive a deleted user. */
  ask(command: Command, address?: Address): Promise<Verdict>;
  query<Input, Output>(query: Query<Input, Output>, body: Input): Promise<Output>;
  /** Maintenance that no reply depends on. A port may return before it is done. */
  later(work: () => Promise<unknown>): Promise<void>;
  /** Resolves when the maintenance that has begun is done. */
  settled(): Promise<void>;
}

/** A user's memory within a scope. `names` is the user, after whatever else sets it apart. */
export function memoryAddress(scope: string, ...names: string[]): Address {
  return addressOf({ role: memoryContract.role, scope, id: fingerprint(...names) });
}

/** The name of the scope that holds a user's lasting memory, and nothing else. */
export function userScopeName(user: string): string {
  return USER_SCOPE_PREFIX + fingerprint(user);
}

/** The one memory in a user's scope. */
export function memoryIn(userScope: string): Address {
  const id = splitScope(userScope).name.slice(USER_SCOPE_PREFIX.length);
  return addressOf({ role: memoryContract.role, scope: userScope, id });
}

/** For an actor whose scope is made by its first message, and may be erased at any time. */
export interface Locator {
  forReading(): Promise<Address>;
  forCommand(): Promise<Address>;
}

/** For the main thread. Maintenance goes on in the background, and `warn` hears if it fails. */
export function runtimePort(
  runtime: Pick<Runtime, 'ask' | 'query'>,
  place: Address | Locator,
  warn: (error: unknown) => void = () => {},
): MemoryPort {
  const maintenance = new Set<Promise<unknown>>();
  let hurry = new AbortController();
  let reads = 0;
  async function pauseInReads(signal: AbortSignal): Promise<void> {
    for (let pauses = 0; pauses < MAX_PAUSES; pauses++) {
      const readsBefore = reads;
      await delay(PAUSE_MS, undefined, { signal });
      if (reads === readsBefore) return;
    }
  }
  return {
    async ask(command, given) {
      const address = given ?? (typeof place === 'string' ? place : await place.forCommand());
      return runtime.ask({ address, contract: memoryContract }, command);
    },
    async query(query, body) {
      reads++;
      const address = typeof place === 'string' ? place : await place.forReading();
      return runtime.query(address, query, body);
    },
    later(work) {
      const running = pauseInReads(hurry.signal)
        .then(work, work)
        .catch(warn)
        .finally(() => maintenance.delete(running));
      maintenance.add(running);
      return Promise.resolve();
    },
    async settled() {
      if (maintenance.size === 0) return;
      hurry.abort();
      hurry = new AbortController();
      await Promise.all(maintenance);
    },
  };
}

/**
 * For a handler. Each ask and query is a step whose name starts with `prefix`, so a replay must
 * make its calls of each kind in the same order. Give calls that run in parallel a port each.
 */
export function actorPort(
  context: Pick<ActorContext, 'ask' | 'query' | 'step'>,
  address: Address,
  prefix: string,
): MemoryPort {
  const counts = new Map<string, number>();
  function stepName(kind: string): string {
    const count = (counts.get(kind) ?? 0) + 1;
    counts.set(kind, count);
    return `${prefix}/${kind}-${count}`;
  }
  return {
    ask: (command) =>
      context.ask(stepName(command.name), { address, contract: memoryContract }, command),
    query: (query, body) =>
      context.step(stepName(query.name), 'read', () => context.query(address, query, body)),
    later: async (work) => void (await work()),
    settled: () => Promise.resolve(),
  };
}
