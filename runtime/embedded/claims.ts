import { isShared, scopeOf, splitScope } from '../../protocol/address.js';
import { decode, encode } from '../../protocol/codec.js';
import { isAlive, thisProcess, type ProcessIdentity } from '../store/process-identity.js';
import type { Store, Table } from '../store/store.js';

const KEY = 'erasures';
/** Far more than can be erased between two looks by a process that is running. */
const MAX_KEPT = 1024;

/** The scopes that were erased lately, so that every process can drop what it holds of them. */
class Erasures {
  private readonly meta: Table;
  private seen: number;

  constructor(store: Store) {
    this.meta = store.table('meta');
    this.seen = this.count();
  }

  /** Call it inside a transaction. */
  add(scope: string): void {
    const count = this.count();
    this.meta.putSync([KEY, count % MAX_KEPT], encode(scope));
    this.meta.putSync(KEY, encode(count + 1));
  }

  /** Those since the last call. */
  news(): string[] {
    const count = this.count();
    const scopes: string[] = [];
    for (let index = Math.max(this.seen, count - MAX_KEPT); index < count; index++) {
      const bytes = this.meta.get([KEY, index % MAX_KEPT]);
      if (bytes) scopes.push(decode(bytes) as string);
    }
    this.seen = count;
    return scopes;
  }

  private count(): number {
    const bytes = this.meta.get(KEY);
    return bytes ? Number(decode(bytes)) : 0;
  }
}

interface Claim {
  /** Never lowered or deleted: it is the tombstone of every generation before it. */
  generation: number;
  owner?: ProcessIdentity;
}

export class AlreadyClaimed extends Error {
  override name = 'AlreadyClaimed';

  constructor(
    claimed: string,
    readonly pid: number,
  ) {
    super(`${claimed} is in use by process ${pid}`);
  }
}

/** Which process works on which scope. A claim is taken over only from a dead process. */
export class Claims {
  readonly erasures: Erasures;
  private readonly table: Table;
  /** The generation of each name that this process holds. */
  private readonly held = new Map<string, number>();

  constructor(private readonly store: Store) {
    this.table = store.table('claims');
    this.erasures = new Erasures(store);
  }

  /** Returns the name's current scope. Throws `AlreadyClaimed`. */
  async take(name: string): Promise<string> {
    const generation = await this.store.transact(() => {
      const claim = this.read(name) ?? { generation: 1 };
      if (claim.owner && isAlive(claim.owner)) throw new AlreadyClaimed(name, claim.owner.pid);
      this.write(name, { generation: claim.generation, owner: thisProcess() });
      return claim.generation;
    });
    this.held.set(name, generation);
    return scopeOf(name, generation);
  }

  /** Returns the name's current scope, and leaves it to whoever has it. */
  async share(name: string): Promise<string> {
    this.store.renewView();
    return (
      this.currentScope(name) ??
      this.store.transact(() => {
        if (!this.read(name)) this.write(name, { generation: 1 });
        return scopeOf(name, this.read(name)?.generation ?? 1);
      })
    );
  }

  /** Takes a shared scope, unless it is erased or a live process has it. */
  async adopt(scope: string): Promise<boolean> {
    const { name, generation } = splitScope(scope);
    const isTaken = await this.store.transact(() => {
      if (this.isErased(scope) || this.isInUse(name)) return false;
      this.write(name, { generation, owner: thisProcess() });
      return true;
    });
    if (isTaken) this.held.set(name, generation);
    return isTaken;
  }

  /** Ends a held or shared scope for good, removes its entries, and returns the next one. */
  async renew(scope: string): Promise<string> {
    const { name, generation } = splitScope(scope);
    const owner = isShared(name) ? undefined : thisProcess();
    if (owner && !this.holds(scope)) throw new Error(`This process has not claimed ${scope}`);
    await this.store.transact(() => {
      if (this.isErased(scope)) return;
      this.write(name, { generation: generation + 1, owner });
      this.store.removeScope(scope);
      this.erasures.add(scope);
    });
    if (owner) this.held.set(name, generation + 1);
    return this.share(name);
  }

  /** `isIdle` is asked while no other process writes. */
  async release(scope: string, isIdle: () => boolean = () => true): Promise<void> {
    const { name, generation } = splitScope(scope);
    const isReleased = await this.store.transact(() => {
      if (!this.holds(scope) || !isIdle()) return false;
      // Another process may have renewed a shared scope.
      if (!this.isErased(scope)) this.write(name, { generation });
      return true;
    });
    if (isReleased && this.holds(scope)) this.held.delete(name);
  }

  async releaseAll(isIdle: (scope: string) => boolean = () => true): Promise<void> {
    const scopes = [...this.held].map(([name, generation]) => scopeOf(name, generation));
    await Promise.all(
      scopes.filter(isIdle).map((scope) => this.release(scope, () => isIdle(scope))),
    );
  }

  /** For a copy of the store, on which no process works. */
  forgetOwners(): Promise<void> {
    return this.store.transact(() => {
      for (const { name, generation } of this.scopes('').map(splitScope)) {
        if (this.read(name)?.owner) this.write(name, { generation });
      }
    });
  }

  holds(scope: string): boolean {
    const { name, generation } = splitScope(scope);
    return this.held.get(name) === generation;
  }

  isErased(scope: string): boolean {
    const { name, generation } = splitScope(scope);
    return generation < (this.read(name)?.generation ?? 1);
  }

  /** Undefined if the name was never claimed. */
  currentScope(name: string): string | undefined {
    const claim = this.read(name);
    return claim && scopeOf(name, claim.generation);
  }

  scopes(prefix: string): string[] {
    const names = [...this.table.getKeys({ start: prefix, end: `${prefix}\u007f` })] as string[];
    return names.flatMap((name) => this.currentScope(name) ?? []);
  }

  /** Whether a living process, this one or another, works on the name. */
  isInUse(name: string): boolean {
    return this.ownerOf(name) !== undefined;
  }

  ownerOf(name: string): ProcessIdentity | undefined {
    const owner = this.read(name)?.owner;
    return owner && isAlive(owner) ? owner : undefined;
  }

  private read(name: string): Claim | undefined {
    const bytes = this.table.get(name);
    return bytes && (decode(bytes) as Claim);
  }

  private write(name: string, claim: Claim): void {
    this.table.putSync(name, encode(claim));
  }
}
